//! The other projects' tools that read the exports.

use std::env;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tracecast_tests::{repository, run, skip};

fn works(command: &mut Command) -> bool {
    command.output().is_ok_and(|output| output.status.success())
}

/// `go tool pprof`, or a skip.
pub fn pprof() -> Option<impl Fn(&[&str], &Path) -> String> {
    if !works(Command::new("go").arg("version")) {
        skip("there is no `go`, whose pprof reads this export");
        return None;
    }
    Some(|flags: &[&str], profile: &Path| {
        let output = run(Command::new("go").args(["tool", "pprof"]).args(flags).arg(profile));
        output.assert_success().stdout.clone()
    })
}

/// A script of `tests/consumers` that needs `module`, or a skip. It is given a file, and runs in
/// a folder.
pub fn python(script: &str, module: &str) -> Option<impl Fn(&Path, &Path) -> Value> {
    let python = env::var_os("TRACECAST_TEST_PYTHON").unwrap_or("python3".into());
    if !works(Command::new(&python).args(["-c", &format!("import {module}")])) {
        skip(&format!(
            "{python:?} lacks {module}; set TRACECAST_TEST_PYTHON to one with the packages of \
             tests/consumers/requirements.txt"
        ));
        return None;
    }
    let script = repository().join("tests/consumers").join(script);
    Some(move |file: &Path, folder: &Path| {
        let output =
            run(Command::new(&python).arg("-B").arg(&script).arg(file).current_dir(folder));
        serde_json::from_str(&output.assert_success().stdout).unwrap()
    })
}
