//! One list of a report's JSON, as CSV.

use anyhow::{Result, bail};
use serde::Serialize;
use serde_json::{Map, Value};

use crate::format::printable;

type Row = Map<String, Value>;

/// The list under the key `table`. With `outer.inner`, each inner row comes after the fields of
/// its outer one. An empty `table` gives one row of the report's own fields.
pub fn csv(data: &impl Serialize, table: &str) -> Result<String> {
    let report = serde_json::to_value(data)?;
    let mut rows = vec![(Row::new(), &report)];
    for key in table.split('.').filter(|key| !key.is_empty()) {
        let mut inner = Vec::new();
        for (fields, value) in rows {
            let Some(list) = value[key].as_array().filter(|list| is_table(list)) else {
                bail!("there is no table `{table}`; there are: {}", tables(&report).join(", "));
            };
            inner.extend(list.iter().map(|item| (flatten(fields.clone(), "", item), item)));
        }
        rows = inner;
    }
    if table.is_empty() {
        rows[0].0 = flatten(Row::new(), "", &report);
    }
    let mut columns = Row::new();
    for key in rows.iter().flat_map(|(row, _)| row.keys()) {
        if !columns.contains_key(key) {
            columns.insert(key.clone(), key.as_str().into());
        }
    }
    // An object that is null in some rows has columns of its own from the others.
    let keys: Vec<String> = columns.keys().cloned().collect();
    columns.retain(|key, _| !keys.iter().any(|other| other.starts_with(&format!("{key}."))));
    let line = |row: &Row| {
        columns.keys().map(|key| cell(row.get(key))).collect::<Vec<_>>().join(",") + "\n"
    };
    let heading = (!rows.is_empty()).then_some(&columns);
    Ok(heading.into_iter().chain(rows.iter().map(|(row, _)| row)).map(line).collect())
}

fn is_table(list: &[Value]) -> bool {
    list.iter().all(Value::is_object)
}

fn tables(value: &Value) -> Vec<String> {
    let mut names = Vec::new();
    for (key, field) in value.as_object().into_iter().flatten() {
        if let Some(list) = field.as_array().filter(|list| is_table(list) && key != "warnings") {
            names.push(key.clone());
            names
                .extend(list.iter().take(1).flat_map(tables).map(|inner| format!("{key}.{inner}")));
        }
    }
    names
}

/// Adds the fields of `object` that are no lists. A name that is taken gets `inner_` before it.
fn flatten(mut row: Row, prefix: &str, object: &Value) -> Row {
    for (key, value) in object.as_object().into_iter().flatten() {
        let name = format!("{prefix}{key}");
        match value {
            Value::Array(_) => {}
            Value::Object(_) => row = flatten(row, &format!("{name}."), value),
            _ if row.contains_key(&name) => {
                drop(row.insert(format!("inner_{name}"), value.clone()))
            }
            _ => drop(row.insert(name, value.clone())),
        }
    }
    row
}

/// A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
fn cell(value: Option<&Value>) -> String {
    match value {
        None | Some(Value::Null) => String::new(),
        Some(Value::String(text)) => {
            let text = printable(text);
            let guard = if text.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
            if text.contains([',', ';', '"']) {
                format!("\"{guard}{}\"", text.replace('"', "\"\""))
            } else {
                format!("{guard}{text}")
            }
        }
        Some(other) => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::csv;

    #[test]
    fn names_stay_text_and_missing_figures_stay_empty() {
        let report = json!({"rows": [
            {"name": "=cmd()", "split": null, "change": -3},
            {"name": "a,\"b\"\n", "split": {"cpu_ns": 5}, "change": null},
        ]});
        let expected = "name,change,split.cpu_ns\n'=cmd(),-3,\n\"a,\"\"b\"\" \",,5\n";
        assert_eq!(csv(&report, "rows").unwrap(), expected);
    }

    #[test]
    fn inner_rows_repeat_their_outer_fields() {
        let report = json!({"a": [{"n": 1, "b": [{"n": 2}, {"n": 3}]}]});
        assert_eq!(csv(&report, "a.b").unwrap(), "n,inner_n\n1,2\n1,3\n");
        assert!(csv(&report, "c").unwrap_err().to_string().ends_with("there are: a, a.b"));
    }
}
