//! Parquet, read by DuckDB with the queries of the manual.

use std::collections::BTreeMap;

use serde_json::Value;
use tracecast_tests::repository;

use crate::consumers::python;
use crate::fleet::{Fleet, paths, record};

#[track_caller]
fn assert_near(found: &Value, expected: &Value, key: &str, leeway: f64) {
    let [a, b] =
        [found, expected].map(|row| row[key].as_f64().unwrap_or_else(|| panic!("{key} in {row}")));
    assert!((a - b).abs() <= leeway, "{key} of {found} is not that of {expected}");
}

/// Checks the summary's query, and gives the rows of those on `trees` and on `calls`.
fn query(fleet: &Fleet, flags: &[&str]) -> Option<[Vec<Value>; 2]> {
    let read = python("read_parquet.py", "duckdb")?;
    fleet.export("tables", &[&["--format", "parquet", "--overwrite"], flags].concat());
    let results = read(&repository().join("docs/reference/fleet.md"), fleet.folder.path());
    let [summary, tree, calls] = [0, 1, 2].map(|index| results[index].as_array().unwrap());

    let expected = fleet.traces.list(&[&["summary"], flags].concat(), "transactions");
    assert_eq!((summary.len(), expected.len()), (2, 2));
    for expected in &expected {
        let found = summary.iter().find(|row| row["name"] == expected["name"]).unwrap();
        for key in ["requests", "errors", "statements_per_request"] {
            assert_near(found, expected, key, 1e-9);
        }
        for key in ["mean_wall_ns", "mean_cpu_ns", "max_wall_ns"] {
            assert_near(found, expected, key, 1.0);
        }
        let is_first = |row: &&Value| row["transaction"] == expected["name"] && row["level"] == 0;
        let calls = tree.iter().filter(is_first).map(|row| row["calls"].as_f64().unwrap());
        assert_eq!(Some(calls.sum()), expected["requests"].as_f64());
    }
    Some([tree.clone(), calls.clone()])
}

/// `tree` raises a node's time to zero where the probes' cost was overestimated. Unless the query
/// `is_exact`, it has done so trace by trace, or not at all.
fn check(fleet: &Fleet, flags: &[&str], tree: &[Value], is_exact: bool) {
    let nodes = fleet.nodes(flags);
    let found = BTreeMap::from_iter(paths(tree, "path_id", "parent_path_id").into_iter().zip(tree));
    assert_eq!((found.len(), tree.len()), (nodes.len(), nodes.len()));
    for (node, path) in nodes.iter().zip(paths(&nodes, "id", "parent")) {
        for key in ["level", "calls", "exceptions"] {
            assert_near(found[&path], node, key, 0.0);
        }
        for key in ["self_wall_ns", "self_cpu_ns", "wall_ns", "cpu_ns"] {
            let (rounding, doubt) = match key.starts_with("self") {
                true => (2.0, &node["self_uncertainty_ns"]),
                false => (2.0 * nodes.len() as f64, &node["uncertainty_ns"]),
            };
            let floor = if is_exact { 0.0 } else { 2.0 * doubt.as_f64().unwrap() };
            assert_near(found[&path], node, key, rounding + floor);
        }
    }
}

#[test]
fn the_documented_queries_rebuild_the_summary_and_the_tree() {
    let fleet = Fleet::new();
    for flags in [&[][..], &["--raw"]] {
        for tree in query(&fleet, flags).into_iter().flatten() {
            check(&fleet, flags, &tree, !flags.is_empty());
        }
    }
}

#[test]
fn of_a_sample_they_give_the_same_estimates() {
    let fleet = Fleet::of(&[record(60, "include=Kiosk*,sample=4")]);
    assert!(fleet.nodes(&[]).iter().any(|node| node["estimated"] == true));
    let Some([tree, _]) = query(&fleet, &[]) else { return };
    check(&fleet, &[], &tree, true);
}
