//! The recordings that are exported, and what `tree` makes of them.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use serde_json::Value;
use tempfile::TempDir;
use tracecast_tests::{Jdk, QUICK, Trace, number, scratch};

/// Each is one `/buy` and one `/refund`.
pub const ROUNDS: u64 = 4 + 7;

/// By path, the calls, the wall time and the CPU time, without callees.
pub type Paths = BTreeMap<String, [u64; 3]>;

/// The traces of two JVMs in one folder.
pub struct Fleet {
    pub traces: Trace,
    pub folder: TempDir,
}

pub fn record(rounds: u64, options: &str) -> Vec<u8> {
    let kiosk = Jdk::newest().jvm(["Kiosk", &rounds.to_string()]).class_path(crate::class_path());
    // The tests know each path of calls, and samples would add others by chance.
    let options = format!("{options},interval=off");
    fs::read(kiosk.unchecked().flags(QUICK).agent(&options).run().trace().path()).unwrap()
}

impl Fleet {
    pub fn new() -> Self {
        // The second selects more, so the two give their methods different ids.
        static TRACES: LazyLock<[Vec<u8>; 2]> = LazyLock::new(|| {
            [record(4, "exact,include=Kiosk*"), record(7, "exact,include=Kiosk*;org.h2.Driver")]
        });
        Self::of(&*TRACES)
    }

    pub fn of(traces: &[Vec<u8>]) -> Self {
        let folder = scratch();
        for (index, bytes) in traces.iter().enumerate() {
            fs::write(folder.path().join(format!("{index}.tct")), bytes).unwrap();
        }
        Self { traces: Trace::at(folder.path()), folder }
    }

    pub fn export(&self, name: &str, flags: &[&str]) -> PathBuf {
        let path = self.folder.path().join(name);
        self.traces
            .command(&[&["export", "-o", path.to_str().unwrap()], flags].concat())
            .assert_success();
        path
    }

    pub fn nodes(&self, flags: &[&str]) -> Vec<Value> {
        self.traces.list(&[&["tree"], flags].concat(), "nodes")
    }

    pub fn paths(&self, flags: &[&str]) -> Paths {
        let (nodes, mut sums) = (self.nodes(flags), Paths::new());
        for (node, path) in nodes.iter().zip(paths(&nodes, "id", "parent")) {
            add(
                &mut sums,
                path,
                ["calls", "self_wall_ns", "self_cpu_ns"].map(|key| number(node, key)),
            );
        }
        let calls_of = |end: &str| -> u64 {
            sums.iter().filter(|(path, _)| path.ends_with(end)).map(|(_, it)| it[0]).sum()
        };
        assert_eq!(calls_of("Kiosk::print;Kiosk$Ticket::<init>"), ROUNDS, "{sums:#?}");
        assert_eq!(calls_of("Kiosk::fibonacci"), ROUNDS * (1 + 3 + 5 + 67 + 15));
        sums
    }
}

pub fn add(sums: &mut Paths, path: String, figures: [u64; 3]) {
    let sum = sums.entry(path).or_default();
    *sum = [0, 1, 2].map(|index| sum[index] + figures[index]);
}

/// Each row's path, as in folded stacks. Parents come first.
pub fn paths(rows: &[Value], id: &str, parent: &str) -> Vec<String> {
    let mut known: BTreeMap<String, String> = BTreeMap::new();
    let path = |row: &Value| {
        let transaction = row["transaction"].as_str().unwrap();
        let key = |column: &str| format!("{transaction} {}", row[column]);
        let above = if row[parent].is_null() { transaction } else { &known[&key(parent)] };
        let thread = if row["handed_off"] == true { ";(other thread)" } else { "" };
        let path = format!("{above}{thread};{}", row["method"].as_str().unwrap());
        known.insert(key(id), path.clone());
        path
    };
    rows.iter().map(path).collect()
}
