//! Measures how fast one core parses class files and puts probes into every method.
//!
//!     cargo run --release -p tracecast-classfile --example throughput -- FOLDER_OR_JAR...

#[path = "../tests/rewriting/class_files.rs"]
mod class_files;
#[path = "../tests/rewriting/selection.rs"]
mod selection;

use std::hint::black_box;
use std::path::Path;
use std::process::ExitCode;

use rustix::time::{ClockId, clock_gettime};
use selection::Selection;
use tracecast_classfile::ClassFile;

const ROUNDS: usize = 7;

fn main() -> ExitCode {
    let mut classes = Vec::new();
    for path in std::env::args_os().skip(1) {
        match class_files::read(Path::new(&path)) {
            Ok(found) => classes.extend(found),
            Err(error) => {
                eprintln!("error: cannot read {}: {error}", path.display());
                return ExitCode::FAILURE;
            }
        }
    }
    // A class that is given up on early would flatter the result.
    let found = classes.len();
    classes.retain(|bytes| probed_length(bytes, Selection::Everything).is_some());
    if classes.is_empty() {
        eprintln!("error: found no valid class; name folders or jars that hold class files");
        return ExitCode::FAILURE;
    }

    let bytes: usize = classes.iter().map(Vec::len).sum();
    let (megabytes, damaged) = (bytes as f64 / 1e6, found - classes.len());
    println!("{} classes, {megabytes:.1} MB ({damaged} damaged ones left out)", classes.len());
    println!("median of {ROUNDS} rounds, by this thread's CPU time");
    let (seconds, _) =
        measure(&classes, |bytes| black_box(ClassFile::parse(bytes)).ok().map(|_| 0));
    println!("{:<28}{:>6.0} MB/s", "parse", megabytes / seconds);
    for selection in Selection::ALL {
        let (seconds, written) = measure(&classes, |bytes| probed_length(bytes, selection));
        let title = format!("parse + rewrite, {selection:?}");
        let growth = 100.0 * (written as f64 / bytes as f64 - 1.0);
        println!("{title:<28}{:>6.0} MB/s, classes grow {growth:.0}%", megabytes / seconds);
    }
    ExitCode::SUCCESS
}

fn probed_length(bytes: &[u8], selection: Selection) -> Option<usize> {
    let rewritten =
        selection.apply(&ClassFile::parse(bytes).ok()?, "java/lang/Probe", 1_000).ok()?;
    Some(black_box(rewritten.bytes).map_or(bytes.len(), |new| new.len()))
}

/// The median time for all the classes, and the sum of what `work` gives for them.
fn measure(classes: &[Vec<u8>], work: impl Fn(&[u8]) -> Option<usize>) -> (f64, usize) {
    let now = || {
        let time = clock_gettime(ClockId::ThreadCPUTime);
        time.tv_sec as f64 + time.tv_nsec as f64 / 1e9
    };
    let mut rounds = [(); ROUNDS].map(|()| {
        let start = now();
        let sum = classes.iter().filter_map(|bytes| work(bytes)).sum();
        (now() - start, sum)
    });
    rounds.sort_by(|one, other| one.0.total_cmp(&other.0));
    rounds[ROUNDS / 2]
}
