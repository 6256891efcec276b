//! The programs that serve requests through the class `Site`.

use std::path::PathBuf;

use tracecast_tests::{Jdk, Jvm, Process, compile, library, sources};

/// The programs' classes come first.
pub fn class_path() -> Vec<PathBuf> {
    vec![compile(&sources("defaults"), 8, &[]), library("h2")]
}

pub fn program(jdk: &'static Jdk, class: &str) -> Jvm {
    jdk.jvm([class]).class_path(class_path()).flags(["-XX:TieredStopAtLevel=1"])
}

/// Returns once they are answered.
pub fn request(site: &mut Process, path: &str, times: u64) {
    site.send_line(&format!("{path} {times}"));
    site.await_line(&format!("done {path} "));
}
