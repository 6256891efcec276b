//! Posts to the collector that the user names, by OTLP over HTTP, and to no other address.

use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use prost::Message;
use ureq::Agent;
use ureq::http::{HeaderName, HeaderValue, Uri};

use super::schema::{Refusal, Response};
use crate::format::quantity;

const PATIENCE: Duration = Duration::from_secs(30);
const ATTEMPTS: u32 = 4;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
/// The answers by which the protocol asks a client to try again.
const BUSY: [u16; 4] = [429, 502, 503, 504];
const LARGEST_ANSWER: u64 = 1 << 20;

pub struct Collector {
    url: String,
    /// The address without a password or a query, which may hold a key.
    shown: String,
    headers: Vec<(HeaderName, HeaderValue)>,
    agent: Agent,
}

impl Collector {
    /// An address without a path gets `/v1/traces`. Each header is `NAME=VALUE`.
    pub fn new(endpoint: &str, headers: &[String]) -> Result<Self> {
        let form = "write the collector's address as http://HOST:4318";
        let uri: Uri = endpoint.parse().map_err(|_| anyhow!("--endpoint is no URL; {form}"))?;
        ensure!(
            uri.scheme_str() != Some("https"),
            "there is no TLS: post to a collector nearby by http://, or write a file with -o"
        );
        let (Some("http"), Some(authority)) = (uri.scheme_str(), uri.authority()) else {
            bail!("--endpoint does not start with http://; {form}");
        };
        ensure!(!authority.host().is_empty(), "--endpoint names no host; {form}");
        let path = if uri.path() == "/" { "/v1/traces" } else { uri.path() };
        let query = uri.query().map(|query| format!("?{query}")).unwrap_or_default();
        let host = authority.as_str().rsplit('@').next().unwrap_or_default();
        let header = |text: &String| {
            let (name, value) = text.split_once('=')?;
            Some((name.trim().parse().ok()?, value.trim().parse().ok()?))
        };
        let headers = headers.iter().map(header).collect::<Option<_>>();
        let config = Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .proxy(None)
            .timeout_global(Some(PATIENCE))
            .user_agent(concat!("tracecast/", env!("CARGO_PKG_VERSION")));
        Ok(Self {
            url: format!("http://{authority}{path}{query}"),
            shown: format!("http://{host}{path}"),
            headers: headers.context("write each --header as NAME=VALUE, on one line")?,
            agent: config.build().into(),
        })
    }

    pub fn address(&self) -> &str {
        &self.shown
    }

    /// Returns what the collector warns of, if it took all the spans.
    pub(super) fn post(&self, body: &[u8]) -> Result<Option<String>> {
        let (shown, mut attempt) = (&self.shown, 0);
        loop {
            let request = self.agent.post(&self.url).content_type("application/x-protobuf");
            let request = self.headers.iter().fold(request, |it, (k, v)| it.header(k, v));
            let mut response = request.send(body).map_err(|error| {
                anyhow!("{shown} does not answer ({error}); OTLP over HTTP is mostly on port 4318")
            })?;
            let status = response.status();
            let asked = response.headers().get("retry-after");
            let asked =
                asked.and_then(|it| it.to_str().ok()?.parse().ok().map(Duration::from_secs));
            let is_page = response.body().mime_type() == Some("text/html");
            let answer = response.body_mut().with_config().limit(LARGEST_ANSWER).read_to_vec();
            let answer = answer.unwrap_or_default();
            attempt += 1;
            if status.is_success() {
                ensure!(!is_page, "{shown} answers with a web page, so it is no OTLP collector");
                return self.accepted(&answer);
            }
            if !BUSY.contains(&status.as_u16()) || attempt == ATTEMPTS {
                let reason = Refusal::decode(&answer[..]).ok().filter(|it| !it.message.is_empty());
                let reason = reason.map(|it| format!(": {}", it.message)).unwrap_or_default();
                bail!("{shown} answers {status}{reason}; check --endpoint and --header");
            }
            thread::sleep(asked.unwrap_or(FIRST_PAUSE * (1 << (attempt - 1))).min(PATIENCE));
        }
    }

    fn accepted(&self, answer: &[u8]) -> Result<Option<String>> {
        let partial = Response::decode(answer).ok().and_then(|it| it.partial_success);
        let Some(partial) = partial else { return Ok(None) };
        let (shown, message) = (&self.shown, partial.error_message);
        if let Ok(rejected @ 1..) = u64::try_from(partial.rejected_spans) {
            bail!("{shown} rejects {}: {message}", quantity(rejected, "span"));
        }
        Ok((!message.is_empty()).then(|| format!("{shown} says: {message}")))
    }
}
