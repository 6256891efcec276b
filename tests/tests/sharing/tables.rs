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

/// Checks the summary's query, and gives the rows of the tree's.
fn query(fleet: &Fleet, flags: &[&str]) -> Option<Vec<Value>> {
    let read = python("read_parquet.py", "duckdb")?;
    fleet.export("tables", &[&["--format", "parquet", "--overwrite"], flags].concat());
    let results = read(&repository().join("docs/fleet.md"), fleet.folder.path());
    let [summary, tree] = [0, 1].map(|index| results[index].as_array().unwrap());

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
    Some(tree.clone())
}

fn check(fleet: &Fleet, flags: &[&str]) {
    let Some(tree) = &query(fleet, flags) else { return };
    let nodes = fleet.nodes(flags);
    let found = BTreeMap::from_iter(paths(tree, "path_id", "parent_path_id").into_iter().zip(tree));
    assert_eq!((found.len(), tree.len()), (nodes.len(), nodes.len()));
    for (node, path) in nodes.iter().zip(paths(&nodes, "id", "parent")) {
        for key in ["level", "calls", "exceptions"] {
            assert_near(found[&path], node, key, 0.0);
        }
        for key in ["self_wall_ns", "self_cpu_ns"] {
            assert_near(found[&path], node, key, 1.0);
        }
        // The tree raises a callee's time to zero where the probes' cost was overestimated.
        let leeway = nodes.len() as f64 + 2.0 * node["uncertainty_ns"].as_f64().unwrap();
        for key in ["wall_ns", "cpu_ns"] {
            assert_near(found[&path], node, key, leeway);
        }
    }
}

#[test]
fn the_documented_queries_rebuild_the_summary_and_the_tree() {
    let fleet = Fleet::new();
    check(&fleet, &[]);
    check(&fleet, &["--raw"]);
}

/// `tree` scales a sample class by class, so only its paths are the same as the query's.
#[test]
fn of_a_sample_they_give_the_summary_and_a_tree_of_all_requests() {
    let fleet = Fleet::of(&[record(60, "include=Kiosk*,sample=4")]);
    let nodes = fleet.nodes(&[]);
    assert!(nodes.iter().all(|node| node["estimated"] == true));
    let Some(tree) = query(&fleet, &[]) else { return };
    let known = paths(&nodes, "id", "parent");
    for path in paths(&tree, "path_id", "parent_path_id") {
        assert!(known.contains(&path), "{path:?}");
    }
}
