//! Compiles the probe class and the listeners, which the library carries.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs, io};

const SOURCES: [&str; 3] = [
    "java/java/lang/TracecastProbe.java",
    "java/tracecast/ForceInline.java",
    "java/tracecast/Unsafe.java",
];
const LISTENERS: &str = "tracecast/listener";

fn main() -> ExitCode {
    println!("cargo::rerun-if-changed=java");
    // HotSpot unloads a library whose attach failed, even if a thread of it is running.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    let javac = env::var_os("JAVA_HOME")
        .map(|home| PathBuf::from(home).join("bin/javac"))
        .filter(|javac| javac.is_file())
        .unwrap_or_else(|| "javac".into());
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    // It may hold classes whose source is gone.
    let _ = fs::remove_dir_all(out.join(LISTENERS));
    // Java 8 has no modules, so at that level a class may be compiled into java.lang.
    let status = Command::new(&javac)
        .args(["-source", "8", "-target", "8", "-g:none", "-Xlint:all,-options", "-Werror", "-d"])
        .arg(&out)
        .args(["-sourcepath", "java/stubs", "-implicit:none"])
        .args(SOURCES)
        .args(files(&Path::new("java").join(LISTENERS)))
        .env_remove("JAVA_TOOL_OPTIONS")
        .status();
    match status {
        Ok(status) if status.success() => {
            list_listener_classes(&out);
            return ExitCode::SUCCESS;
        }
        Ok(status) => eprintln!("{} failed on the agent's classes: {status}", javac.display()),
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            eprintln!("javac is missing: install a JDK (8 or later), or set JAVA_HOME to one");
        }
        Err(error) => eprintln!("cannot run {}: {error}", javac.display()),
    }
    ExitCode::FAILURE
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).expect("the folder is there");
    let mut files = Vec::from_iter(entries.map(|entry| entry.expect("it can be read").path()));
    files.sort();
    files
}

/// Only javac knows which nested classes there are.
fn list_listener_classes(out: &Path) {
    let row = |file: PathBuf| {
        format!("({:?}, include_bytes!({file:?})),\n", file.file_stem().unwrap_or_default())
    };
    let rows = String::from_iter(files(&out.join(LISTENERS)).into_iter().map(row));
    fs::write(out.join("listener_classes.rs"), format!("&[\n{rows}]\n"))
        .expect("it can be written");
}
