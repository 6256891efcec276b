//! Reads figures from the commands' JSON.

use serde_json::Value;

pub const KIB: f64 = 1024.0;

/// The first row whose `key` is `name`.
#[track_caller]
pub fn row<'a>(rows: &'a Value, key: &str, name: &str) -> &'a Value {
    let found = rows.as_array().unwrap().iter().find(|row| row[key] == name);
    found.unwrap_or_else(|| panic!("no {key} is {name}: {rows:#}"))
}

/// Prints a figure beside the true one, and demands that it is within `percent` of it.
#[track_caller]
pub fn assert_near(what: &str, shown: &Value, truth: f64, percent: f64) {
    let error = (shown.as_f64().unwrap_or(f64::NAN) / truth - 1.0) * 100.0;
    let line = format!("{what}: {shown} shown, {truth:.0} true, {error:+.1}%");
    println!("{line}");
    assert!(error.abs() <= percent, "{line}");
}

/// The classes and sites in a list of leaks.
pub fn leaks(list: &Value) -> Vec<(&str, &str)> {
    let rows = list.as_array().unwrap().iter();
    rows.map(|row| (row["class"].as_str().unwrap(), row["site"].as_str().unwrap())).collect()
}

#[track_caller]
pub fn assert_warns(report: &Value, words: &str) {
    let mut warnings = report["warnings"].as_array().unwrap().iter();
    assert!(warnings.any(|it| it.as_str().unwrap().contains(words)), "{}", report["warnings"]);
}
