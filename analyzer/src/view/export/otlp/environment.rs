//! The standard `OTEL_*` variables.

use std::collections::BTreeMap;
use std::time::Duration;
use std::{env, fmt};

use anyhow::{Context, Result, bail};
use percent_encoding::percent_decode_str;

const USUAL_TIMEOUT: Duration = Duration::from_secs(10);

/// One that is set. It is shown by its name, since its value may be a secret.
pub struct Variable {
    name: String,
    pub value: String,
    /// It is the one for traces alone.
    pub is_for_traces: bool,
}

impl Variable {
    /// That for traces comes before that for all signals. An empty one counts as unset.
    pub fn get(option: &str) -> Option<Self> {
        ["TRACES_", ""].into_iter().find_map(|signal| {
            let variable = Self::named(format!("OTEL_EXPORTER_OTLP_{signal}{option}"))?;
            Some(Self { is_for_traces: !signal.is_empty(), ..variable })
        })
    }

    fn named(name: String) -> Option<Self> {
        let value = env::var_os(&name)?.to_string_lossy().trim().to_owned();
        (!value.is_empty()).then_some(Self { name, value, is_for_traces: false })
    }

    fn is(&self, word: &str) -> bool {
        self.value.eq_ignore_ascii_case(word)
    }
}

impl fmt::Display for Variable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

/// Names and percent-decoded values.
pub fn headers() -> Result<Vec<(String, Vec<u8>)>> {
    pairs(Variable::get("HEADERS"))
}

/// The attributes that the user gives every resource, by their keys.
pub fn resource() -> Result<BTreeMap<String, String>> {
    let listed = pairs(Variable::named("OTEL_RESOURCE_ATTRIBUTES".into()))?.into_iter();
    let listed = listed.map(|(key, value)| (key, String::from_utf8_lossy(&value).into_owned()));
    let service = Variable::named("OTEL_SERVICE_NAME".into());
    Ok(listed.chain(service.map(|it| ("service.name".into(), it.value))).collect())
}

fn pairs(list: Option<Variable>) -> Result<Vec<(String, Vec<u8>)>> {
    let Some(list) = list else { return Ok(Vec::new()) };
    let pair = |text: &str| {
        let (name, value) = text.split_once('=')?;
        Some((name.trim().to_owned(), percent_decode_str(value.trim()).collect()))
    };
    let pairs = list.value.split(',').filter(|text| !text.trim().is_empty()).map(pair);
    pairs.collect::<Option<_>>().with_context(|| {
        format!("write {list} as NAME=VALUE,NAME=VALUE, with %2C for a comma in a value")
    })
}

pub fn wants_gzip() -> Result<bool> {
    match Variable::get("COMPRESSION") {
        Some(kind) if !kind.is("gzip") && !kind.is("none") => {
            bail!("{kind} is `{}`; set it to gzip or none", kind.value)
        }
        kind => Ok(kind.is_some_and(|kind| kind.is("gzip"))),
    }
}

/// For one post. `None` for no limit.
pub fn timeout() -> Result<Option<Duration>> {
    let Some(timeout) = Variable::get("TIMEOUT") else { return Ok(Some(USUAL_TIMEOUT)) };
    let millis: u32 = timeout.value.parse().ok().with_context(|| {
        format!("{timeout} is `{}`; give whole milliseconds, such as 10000", timeout.value)
    })?;
    Ok((millis > 0).then(|| Duration::from_millis(millis.into())))
}

/// For an endpoint of the environment's. One that takes JSON by HTTP takes protobuf too.
pub fn check_protocol() -> Result<()> {
    match Variable::get("PROTOCOL") {
        Some(protocol) if !protocol.is("http/protobuf") && !protocol.is("http/json") => bail!(
            "{protocol} is `{}`, and only http/protobuf is spoken here; give the collector's HTTP \
             address, mostly on port 4318, with --endpoint",
            protocol.value
        ),
        _ => Ok(()),
    }
}
