//! Where spans are posted, and with which headers.

use anyhow::{Context, Result, anyhow, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
use ureq::http::header::AUTHORIZATION;
use ureq::http::{HeaderMap, HeaderName, HeaderValue, Uri};

use super::environment::{self, Variable};

const TRACES: &str = "/v1/traces";

pub struct Endpoint {
    /// Without a user and a password, which are in `headers`.
    pub url: String,
    /// Also without the query, which may hold a key.
    pub shown: String,
    pub is_tls: bool,
    pub headers: HeaderMap,
}

impl Endpoint {
    /// By the flags, and else by the environment. `None` if neither names one.
    pub fn find(flag: Option<&str>, headers: &[String]) -> Result<Option<Self>> {
        let mut endpoint = match (flag, Variable::get("ENDPOINT")) {
            (Some(url), _) => Self::parse("--endpoint", url, |path| {
                (if path == "/" { TRACES } else { path }).into()
            })?,
            (None, Some(url)) => {
                environment::check_protocol()?;
                Self::parse(&url.to_string(), &url.value, |path| match url.is_for_traces {
                    true => path.to_owned(),
                    false => format!("{}{TRACES}", path.trim_end_matches('/')),
                })?
            }
            (None, None) => return Ok(None),
        };
        let flagged = |text: &String| {
            text.split_once('=').map(|(name, value)| (name.trim().into(), value.trim().into()))
        };
        let flagged = headers.iter().map(flagged).collect::<Option<Vec<(String, Vec<u8>)>>>();
        let flagged = flagged.context("write each --header as NAME=VALUE")?;
        for (source, list) in [("the environment", environment::headers()?), ("--header", flagged)]
        {
            let mut map = HeaderMap::new();
            for (name, value) in list {
                let header = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
                let (name, value) = header.with_context(|| {
                    format!("a header of {source} is none; write it as NAME=VALUE, on one line")
                })?;
                map.append(name, value);
            }
            endpoint.headers.extend(map);
        }
        Ok(Some(endpoint))
    }

    /// `path_for` gives the path to post to, from that of `url`.
    fn parse(source: &str, url: &str, path_for: impl Fn(&str) -> String) -> Result<Self> {
        let form = "write the collector's address as http://HOST:4318, or with https://";
        let uri: Uri = url.parse().map_err(|_| anyhow!("{source} is no URL; {form}"))?;
        let (Some(scheme @ ("http" | "https")), Some(authority)) =
            (uri.scheme_str(), uri.authority())
        else {
            bail!("{source} does not start with http:// or https://; {form}");
        };
        ensure!(!authority.host().is_empty(), "{source} names no host; {form}");
        let (user, host) = authority.as_str().rsplit_once('@').unwrap_or(("", authority.as_str()));
        let port = host[authority.host().len()..].trim_start_matches(':');
        ensure!(
            port.is_empty() || authority.port_u16().is_some(),
            "{source} has no valid port; in a password, write / ? and # as %2F %3F and %23"
        );
        let mut headers = HeaderMap::new();
        if !user.is_empty() {
            let (name, password) = user.split_once(':').unwrap_or((user, ""));
            let pair = Vec::from_iter(percent_decode_str(&format!("{name}:{password}")));
            headers.insert(
                AUTHORIZATION,
                format!("Basic {}", BASE64_STANDARD.encode(pair)).try_into()?,
            );
        }
        let shown = format!("{scheme}://{host}{}", path_for(uri.path()));
        let url = uri.query().map_or_else(|| shown.clone(), |query| format!("{shown}?{query}"));
        Ok(Self { url, shown, is_tls: scheme == "https", headers })
    }
}
