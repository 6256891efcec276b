//! Compiles the probe class, which the library carries.

use std::path::PathBuf;
use std::process::{Command, ExitCode};
use std::{env, io};

const SOURCES: [&str; 2] = ["java/java/lang/TracecastProbe.java", "java/tracecast/Unsafe.java"];

fn main() -> ExitCode {
    println!("cargo::rerun-if-changed=java");
    // HotSpot unloads a library whose attach failed, even if a thread of it is running.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    let javac = env::var_os("JAVA_HOME")
        .map(|home| PathBuf::from(home).join("bin/javac"))
        .filter(|javac| javac.is_file())
        .unwrap_or_else(|| "javac".into());
    // Java 8 has no modules, so at that level a class may be compiled into java.lang.
    let status = Command::new(&javac)
        .args(["-source", "8", "-target", "8", "-g:none", "-Xlint:all,-options", "-Werror", "-d"])
        .arg(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"))
        .args(SOURCES)
        .env_remove("JAVA_TOOL_OPTIONS")
        .status();
    match status {
        Ok(status) if status.success() => return ExitCode::SUCCESS,
        Ok(status) => eprintln!("{} failed on the probe class: {status}", javac.display()),
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            eprintln!("javac is missing: install a JDK (8 or later), or set JAVA_HOME to one");
        }
        Err(error) => eprintln!("cannot run {}: {error}", javac.display()),
    }
    ExitCode::FAILURE
}
