//! Builds the programs and their library, and reads what `tracecast native` says of them.

use std::path::PathBuf;
use std::process::{self, Command};
use std::sync::LazyLock;
use std::{env, fs};

use serde_json::Value;
use tracecast_tests::{
    Jdk, Jvm, Trace, Tree, compile, number, on_each_jdk, repository, run, skip, sources, target,
};

/// `None` on a machine with no C compiler.
static LIBRARY: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    let compiler = env::var("TRACECAST_TEST_CC").unwrap_or("cc".into());
    Command::new(&compiler).arg("--version").output().ok()?;
    let (folder, headers) = (target().join("programs"), Jdk::newest().home.join("include"));
    fs::create_dir_all(&folder).unwrap();
    let (draft, library) =
        (folder.join(process::id().to_string()), folder.join("libtransitions.so"));
    let mut cc = Command::new(&compiler);
    cc.args(["-shared", "-fPIC", "-O1", "-pthread", "-Wall", "-Werror", "forms.c", "ways.c"]);
    cc.arg("-I").arg(&headers).arg("-I").arg(headers.join("linux")).arg("-o").arg(&draft);
    run(cc.current_dir(repository().join("java-harness/programs/native"))).assert_success();
    fs::rename(draft, &library).unwrap();
    Some(library)
});

pub const STUBS: &str = "task=native";
pub const WRAPPERS: &str = "task=native,wrappers";

/// Whether the library is there, and the agent has stubs for it.
pub fn can_run() -> bool {
    let has_stubs = cfg!(any(target_arch = "x86_64", target_arch = "aarch64"));
    if !has_stubs {
        skip("the agent has stubs only for x86-64 and aarch64");
    } else if LIBRARY.is_none() {
        skip("there is no C compiler, `cc`");
    }
    has_stubs && LIBRARY.is_some()
}

pub fn program(jdk: &'static Jdk, arguments: &[&str]) -> Jvm {
    let library = LIBRARY.iter().map(|library| format!("-Dlibrary={}", library.display()));
    let classes = compile(&sources("native"), 8, &[]);
    jdk.jvm(arguments.iter().copied()).flags(library).class_path([classes])
}

/// Gives `test` the program on each JDK from version `least` on.
pub fn on_each(least: u32, arguments: &[&str], mut test: impl FnMut(Jvm)) {
    if can_run() {
        on_each_jdk(least, |jdk| test(program(jdk, arguments)));
    }
}

pub struct Report(pub Value);

impl Report {
    #[track_caller]
    pub fn of(trace: &Trace) -> Self {
        Self(trace.json(&["native"]))
    }

    /// The rows of a list whose `key` is `value`.
    pub fn rows(&self, list: &str, key: &str, value: &str) -> Vec<&Value> {
        self.0[list].as_array().unwrap().iter().filter(|row| row[key] == value).collect()
    }

    #[track_caller]
    pub fn native(&self, method: &str) -> &Value {
        match self.rows("methods", "method", method)[..] {
            [row] => row,
            _ => panic!("{method} is not exactly one row of {:#}", self.0["methods"]),
        }
    }

    /// Of all overloads.
    pub fn calls(&self, method: &str) -> u64 {
        self.rows("methods", "method", method).iter().map(|row| number(row, "calls")).sum()
    }

    pub fn upcalls(&self, method: &str) -> u64 {
        self.rows("upcalls", "method", method).iter().map(|row| number(row, "calls")).sum()
    }
}

/// A row's callers, each with its calls, by name.
pub fn callers(row: &Value) -> Vec<(Option<&str>, u64)> {
    let callers = row["callers"].as_array().unwrap().iter();
    let mut callers: Vec<_> =
        callers.map(|it| (it["caller"].as_str(), number(it, "calls"))).collect();
    callers.sort();
    callers
}

/// The tree with only the methods of `class`. Each JDK loads classes with natives of its own.
pub fn tree_of(trace: &Trace, class: &str) -> Tree {
    let (mut places, mut nodes) = (Vec::new(), Vec::new());
    for mut node in trace.tree().nodes {
        let parent = node.parent.map(|parent| places[parent]);
        let is_kept = node.method.starts_with(class) && parent != Some(None);
        places.push(is_kept.then_some(nodes.len()));
        node.parent = parent.flatten();
        nodes.extend(is_kept.then_some(node));
    }
    Tree { nodes }
}
