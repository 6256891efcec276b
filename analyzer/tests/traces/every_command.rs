//! Runs every command that reads on one trace, and lets none panic or hang.

use std::fs::{self, File};
use std::thread;
use std::time::{Duration, Instant};

use crate::script::*;

/// Each takes milliseconds or a few seconds. This only keeps a hang from stopping the other tests.
const HANG: Duration = Duration::from_secs(120);

pub const LINES: [&str; 22] = [
    "info t.tct",
    "summary t.tct",
    "tree t.tct",
    "methods t.tct",
    "profile t.tct",
    "slow t.tct",
    "why t.tct 1",
    "threads t.tct",
    "native t.tct",
    "phases t.tct",
    "memory t.tct",
    "model t.tct",
    "simulate t.tct --requests 200",
    "capacity t.tct --requests 200",
    "validate t.tct t.tct --requests 200",
    "report t.tct --simulate 200",
    "diff t.tct t.tct -o diff.html",
    "export t.tct --overwrite --format folded -o folded",
    "export t.tct --overwrite --format pprof -o pprof",
    "export t.tct --overwrite --format perfetto -o perfetto",
    "export t.tct --overwrite --format otlp -o otlp",
    "export t.tct --overwrite --format parquet -o parquet",
];

/// What the command says on stderr: as an `Err` if it refuses, which it must do with a message.
pub fn survive(saved: &Saved, line: &str) -> Result<String, String> {
    let [out, said] = ["stdout", "stderr"].map(|name| saved.folder().join(name));
    let mut command = saved.command(line);
    command.stdout(File::create(out).unwrap()).stderr(File::create(&said).unwrap());
    let (mut child, began) = (command.spawn().unwrap(), Instant::now());
    while child.try_wait().unwrap().is_none() && began.elapsed() < HANG {
        thread::sleep(Duration::from_millis(1));
    }
    child.kill().unwrap();
    let (status, said) = (child.wait().unwrap(), fs::read_to_string(said).unwrap());
    match status.code() {
        Some(0) => Ok(said),
        Some(1) if said.contains("error: ") && !said.contains("panicked") => Err(said),
        _ => {
            let kept = format!("{}/fatal.tct", env!("CARGO_TARGET_TMPDIR"));
            fs::copy(saved.folder().join("t.tct"), &kept).unwrap();
            panic!("`{line}` ended with {status} after {:?} on {kept}: {said}", began.elapsed())
        }
    }
}

#[test]
fn the_lines_hold_every_command_that_reads() {
    let saved = Saved::of(b"");
    let help = saved.text("--help");
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let listed = listed.take_while(|line| !line.is_empty()).filter(|line| !line.starts_with("   "));
    let names = listed.filter_map(|line| line.split_whitespace().next());
    let reading = names.filter(|name| saved.text(&format!("help {name}")).contains("--raw"));
    let mut covered = Vec::from_iter(LINES.iter().filter_map(|line| line.split(' ').next()));
    covered.dedup();
    assert_eq!(Vec::from_iter(reading), covered);
}
