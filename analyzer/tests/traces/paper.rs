//! The figures of Dinker and Schwetman, "Using Java Method Traces to Automatically Characterize
//! and Model J2EE Server Applications", Tables 1 to 3. Times are in microseconds.

use serde_json::Value;

use crate::script::*;

const ACCOUNTS: u32 = 14_828;
const EXTRA_EXECUTES: u32 = 339;

/// Table 1 from row 21 down: level, method, and the inclusive CPU and wall time of one call.
const TABLE_1: [(usize, &str, f64, f64); 11] = [
    (3, "doAccount", 3372.0, 45435.0),
    (4, "postInvoke", 1261.0, 12751.0),
    (5, "save", 1042.0, 12365.0),
    (6, "save", 1037.0, 12355.0),
    (7, "executeUpdate", 730.0, 5074.0),
    (8, "rareExecute", 668.0, 1636.0),
    (8, "execute", 672.0, 4976.0),
    (9, "execute", 668.0, 4970.0),
    (7, "getConnPool", 224.0, 5298.0),
    (8, "execute", 123.0, 1005.0),
    (7, "resourceClosed", 10.0, 1813.0),
];

const RULES: &str = "
    [[transaction]]
    method = 'app.A::doAccount'
    name = 'doAccount'
    [[transaction]]
    method = 'app.A::doAccountUpdate'
    name = 'doAccountUpdate'
    [[category]]
    name = 'lock'
    methods = ['*::getConnPool']
    [[category]]
    name = 'repl-IO'
    methods = ['*::execute', '*::rareExecute']
    [[category]]
    name = 'repl-prep'
    methods = ['*::save', '*::executeUpdate', '*::resourceClosed']";

fn spend(cpu: f64, wall: f64) -> String {
    format!("c{cpu} w{}", wall - cpu)
}

/// One request, each of whose calls takes the mean exclusive time: a difference of totals.
fn request_of_table_1(has_rare_call: bool) -> String {
    let count = |name| f64::from(if name == "rareExecute" { EXTRA_EXECUTES } else { ACCOUNTS });
    let (mut words, mut depth) = ("scenario{ service{ service{".to_owned(), 3);
    for (row, &(level, name, mut cpu, mut wall)) in TABLE_1.iter().enumerate() {
        let below = TABLE_1[row + 1..].iter().take_while(|callee| callee.0 > level);
        for callee in below.filter(|callee| callee.0 == level + 1) {
            cpu -= callee.2 * count(callee.1) / count(name);
            wall -= callee.3 * count(callee.1) / count(name);
        }
        if has_rare_call || name != "rareExecute" {
            words += &format!("{} {name}{{ {}", " }".repeat(depth - level), spend(cpu, wall));
            depth = level + 1;
        }
    }
    words + &" }".repeat(depth)
}

fn category<'a>(profile: &'a Value, name: &str) -> &'a Value {
    profile["categories"].as_array().unwrap().iter().find(|row| row["category"] == name).unwrap()
}

#[test]
fn table_1_gives_its_own_rows_and_three_categories_of_table_2() {
    let mut script = Script::new();
    script.config(RULES);
    let kinds = [request_of_table_1(false), request_of_table_1(true)];
    (0..ACCOUNTS)
        .for_each(|index| script.request("", 0.0, &kinds[usize::from(index < EXTRA_EXECUTES)]));
    let saved = script.save();

    let tree = saved.json("tree t.tct");
    let nodes = tree["nodes"].as_array().unwrap();
    let each = |node: &Value, key: &str| {
        node[key].as_f64().unwrap() / node["calls"].as_f64().unwrap() / 1e3
    };
    for (level, name, cpu, wall) in TABLE_1 {
        let is_row = |node: &&Value| fields(node, "level method") == format!("{level} {name}");
        let matches = |node: &Value| {
            (each(node, "cpu_ns") - cpu).abs() + (each(node, "wall_ns") - wall).abs() < 0.1
        };
        assert!(nodes.iter().filter(is_row).any(matches), "{level} {name}");
    }
    let update = nodes.iter().find(|node| node["method"] == "app.A::executeUpdate").unwrap();
    assert_eq!(format!("{:.1}", each(update, "self_cpu_ns")), "42.7");

    let profile = &saved.json("profile t.tct")["profiles"][0];
    assert_eq!(fields(profile, "name count"), "doAccount 14828");
    assert_near(&profile["own_cpu_ns"], 3_372e3, 1e-4);
    assert_near(&profile["own_wall_ns"], 45_435e3, 1e-4);
    for (name, count, from_table_1, from_table_2) in [
        ("lock", 1.0, [101.0, 4293.0], [101.9, 4238.6]),
        ("repl-io", 2.023, [810.3, 6018.4], [821.5, 6061.0]),
        ("repl-prep", 4.0, [130.7, 2053.6], [128.0, 2156.8]),
    ] {
        let row = category(profile, name);
        assert_near(&row["count"], count, 1e-4);
        for (index, key) in ["transaction_cpu_ns", "transaction_wall_ns"].into_iter().enumerate() {
            assert_near(&row[key], from_table_1[index] * 1e3, 4e-4);
            assert_near(&row[key], from_table_2[index] * 1e3, 0.05);
        }
    }
}

/// Category, calls in 50 transactions, and the CPU and wall time of one call.
type Table = [(&'static str, u32, f64, f64)];

const TABLE_2: &Table = &[
    ("base", 350, 228.1, 453.1),
    ("lock", 50, 101.9, 4238.6),
    ("bean-mgmt", 150, 122.3, 6220.4),
    ("repl-prep", 200, 32.0, 539.2),
    ("db-prep", 2100, 7.5, 17.1),
    ("repl-io", 101, 406.7, 3000.5),
    ("db-io", 500, 6.2, 966.6),
];
const TABLE_3: &Table = &[
    ("base", 200, 178.9, 265.5),
    ("bean-mgmt", 100, 139.5, 2586.3),
    ("db-prep", 2500, 8.3, 15.0),
    ("db-io", 550, 7.1, 1427.6),
];

/// Run number `run` of 50. The transaction method is itself the first call of `base`. Each time
/// is scaled by `SCALE`, which makes it a whole number of ticks.
fn run_of(name: &str, table: &Table, run: u32, inner: &str) -> String {
    let mut words = String::new();
    for &(category, calls, cpu, wall) in table {
        for _ in 0..calls * (run + 1) / 50 - calls * run / 50 {
            let time = spend(cpu * SCALE, wall * SCALE);
            words += &match words.is_empty() {
                true => format!("{name}{{ {time} "),
                false => format!("m@call/{category}{{ {time} }} "),
            };
        }
    }
    format!("{words} {inner} }}")
}

const SCALE: f64 = 2.0;

#[test]
fn tables_2_and_3_come_out_row_by_row_and_sum_to_the_known_totals() {
    let mut script = Script::new();
    script.config(RULES);
    for run in 0..50 {
        let account = run_of("doAccount", TABLE_2, run, "");
        script.request("", 0.0, &account);
        script.request("", 0.0, &run_of("doAccountUpdate", TABLE_3, run, &account));
    }
    let profiles = &script.save().json("profile t.tct")["profiles"];
    let expected = ["doAccount false 50", "doAccountUpdate false 50", "doAccount true 50"];
    assert_eq!(rows(profiles, "name called count"), expected);
    assert_eq!(rows(&profiles[1]["calls"], "transaction count"), ["doAccount 1.0"]);
    let is = |found: &Value, micros: f64| assert_near(found, micros * SCALE * 1e3, 1e-6);
    for (index, table) in [TABLE_2, TABLE_3, TABLE_2].into_iter().enumerate() {
        for &(name, calls, cpu, wall) in table {
            let row = category(&profiles[index], name);
            assert_near(&row["count"], f64::from(calls) / 50.0, 1e-9);
            is(&row["cpu_ns"], cpu);
            is(&row["wall_ns"], wall);
        }
    }
    for (index, sum, cpu, wall) in [
        (0, "total", 3392.034, 44673.51),
        (1, "own", 1487.7, 22688.2),
        (1, "total", 4879.734, 67361.71),
    ] {
        is(&profiles[index][format!("{sum}_cpu_ns")], cpu);
        is(&profiles[index][format!("{sum}_wall_ns")], wall);
    }
}
