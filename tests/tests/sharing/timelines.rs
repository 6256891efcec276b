//! Perfetto and OTLP. Their times are as recorded, so they are compared with `tree --raw`.

use serde_json::Value;

use crate::consumers::python;
use crate::fleet::{Fleet, Paths, ROUNDS};

const SQL: &str = "select x from system_range(?, ?)";

fn paths(read: &Value) -> Paths {
    serde_json::from_value(read["paths"].clone()).unwrap()
}

/// How many spans have all these fields.
fn count(read: &Value, fields: &[(&str, Value)]) -> u64 {
    let spans = read["spans"].as_array().unwrap().iter();
    spans.filter(|span| fields.iter().all(|(key, value)| span[key] == *value)).count() as u64
}

#[test]
fn perfetto_slices_sum_to_the_tree() {
    let Some(read) = python("read_perfetto.py", "perfetto.protos") else { return };
    let fleet = Fleet::new();
    let read = read(&fleet.export("fleet.pftrace", &["--format", "perfetto"]), fleet.folder.path());
    assert_eq!(paths(&read), fleet.paths(&["--raw"]));
    assert_eq!(read["processes"], 2);
    for fields in [
        [("name", "GET /refund".into()), ("status", 500.into())],
        [("name", "Kiosk::refund".into()), ("threw", true.into())],
        [("name", "org.h2.jdbc.JdbcPreparedStatement::executeQuery".into()), ("sql", SQL.into())],
        [("name", "(sleep)".into()), ("thread", "pool-1-thread-1".into())],
    ] {
        assert_eq!(count(&read, &fields), ROUNDS, "{fields:?}");
    }
}

#[test]
fn otlp_spans_sum_to_the_tree_and_join_their_callers_traces() {
    let Some(read) = python("read_otlp.py", "opentelemetry.proto") else { return };
    let fleet = Fleet::new();
    let read = read(&fleet.export("fleet.otlp", &["--format", "otlp"]), fleet.folder.path());
    assert_eq!(paths(&read), fleet.paths(&["--raw"]));
    let services = read["resources"].as_array().unwrap().iter().map(|it| &it["service.name"]);
    assert_eq!(Vec::from_iter(services), ["Kiosk", "Kiosk"]);
    for fields in [
        [("name", "GET /buy".into()), ("parent_span_id", "00f067aa0ba902b7".into())],
        [("name", "GET /refund".into()), ("parent_span_id", "".into())],
        [("http.response.status_code", 500.into()), ("status", "STATUS_CODE_ERROR".into())],
        [("db.query.text", SQL.into()), ("span_kind", "SPAN_KIND_CLIENT".into())],
        [("db.system.name", "h2database".into()), ("span_kind", "SPAN_KIND_CLIENT".into())],
        [("url.scheme", "http".into()), ("error.type", "500".into())],
        [("name", "GET /buy".into()), ("flags", 0x301.into())],
    ] {
        assert_eq!(count(&read, &fields), ROUNDS, "{fields:?}");
    }
    let seventh = [("name", "Kiosk::print".into()), ("trace_id", format!("{:032x}", 7).into())];
    assert_eq!(count(&read, &seventh), 1);
}
