//! What k6 writes with `--out json` and `--out csv`. A request is a point of `http_req_duration`.

use anyhow::Result;
use serde::Deserialize;

use super::cells::{Numbers, milliseconds, status};
use super::table::Table;
use super::text::{Fault, Text};
use super::{Hints, Moment, SECOND, Sent, Visit};
use crate::Time;

pub const NEEDED: [&str; 3] = ["metric_name", "timestamp", "metric_value"];
const DURATION: &str = "http_req_duration";

#[derive(Deserialize)]
struct Line {
    metric: String,
    #[serde(rename = "type")]
    kind: String,
    data: Data,
}

/// A line that declares a metric has none of these.
#[derive(Deserialize)]
struct Data {
    time: Option<String>,
    value: Option<f64>,
    tags: Option<Tags>,
}

#[derive(Default, Deserialize)]
struct Tags {
    method: Option<String>,
    url: Option<String>,
    name: Option<String>,
    status: Option<String>,
    expected_response: Option<String>,
}

pub fn read_json(text: Text, visit: Visit<'_>) -> Result<Option<usize>> {
    text.each_line(|line| {
        let misshapen = || {
            let why = "this is no line of k6's JSON output; write that with `k6 run --out json=FILE`, \
                       since a summary has no single requests";
            Fault::new(line, why)
        };
        // Nine lines in ten are of other metrics.
        if !line.contains(DURATION) && line.ends_with('}') && line.contains("\"metric\"") {
            return Ok(());
        }
        let Line { metric, kind, data } = serde_json::from_str(line).map_err(|_| misshapen())?;
        if metric == DURATION && kind == "Point" {
            let end = Moment::parse(data.time.as_deref(), None)?;
            let elapsed = data.value.filter(|it| (0.0..1e12).contains(it)).ok_or_else(misshapen)?;
            let Tags { method, url, name, status, expected_response } = data.tags.unwrap_or_default();
            let tags = [&method, &url, &name, &status, &expected_response].map(Option::as_deref);
            visit(&sent(end, Time(elapsed * 1e6), tags));
        }
        Ok(())
    })
}

pub fn read_csv(text: Text, table: Table, hints: Hints, visit: Visit<'_>) -> Result<Option<usize>> {
    let numbers = match table.may_have_decimal_commas() {
        true => Numbers::DecimalPointOrComma,
        false => Numbers::DecimalPoint,
    };
    let [metric, stamp, value] = NEEDED;
    let wanted = [metric, stamp, value, "method", "url", "name", "status", "expected_response"];
    table.each_row(text, wanted, |[metric, stamp, value, tags @ ..]| {
        if metric == Some(DURATION) {
            visit(&sent(Moment::parse(stamp, hints.dates)?, milliseconds(value, numbers)?, tags));
        }
        Ok(())
    })
}

/// A point is stamped when its answer has come.
fn sent(
    end: Moment,
    elapsed: Time,
    [verb, url, name, code, expected]: [Option<&str>; 5],
) -> Sent<'_> {
    // Whole seconds must stay whole, since that is how they are known to be no finer.
    let step = if end.micros % SECOND == 0 { SECOND } else { 1 };
    let micros = end.micros - (elapsed.0 / 1e3 / step as f64).round() as i64 * step;
    let status = status(code);
    Sent {
        at: Moment { micros, ..end },
        verb,
        url: url.or(name),
        label: name.filter(|name| !name.contains("://")),
        status,
        has_failed: expected
            .map_or(status.is_none_or(|it| it >= 400), |it| it.eq_ignore_ascii_case("false")),
        elapsed: Some(elapsed),
        user: None,
    }
}
