//! Builds the agent library that the `tracecast` binary carries.

use std::error::Error;
use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

/// What the library is built from, relative to the workspace.
const SOURCES: [&str; 7] =
    ["agent", "classfile", "control", "text", "trace", "Cargo.toml", "Cargo.lock"];
const LIBRARY: &str = "libtracecast.so";

/// What the outer build passes down that is not meant for a library loaded into a JVM: clippy as
/// the compiler, and flags for coverage, sanitizers, static linking or `panic=abort`.
const OUTER_ONLY: [&str; 8] = [
    "RUSTC_WORKSPACE_WRAPPER",
    "CLIPPY_ARGS",
    "RUSTFLAGS",
    "CARGO_BUILD_RUSTFLAGS",
    "CARGO_BUILD_TARGET",
    "CARGO_BUILD_BUILD_DIR",
    "CARGO_PROFILE_RELEASE_PANIC",
    "CARGO_TARGET_DIR",
];

fn main() -> Result<(), Box<dyn Error>> {
    let workspace = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("..");
    for source in SOURCES {
        println!("cargo::rerun-if-changed={}", workspace.join(source).display());
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let library = fs::read(build_agent(&workspace, &target_dir(&out))?)?;
    let mut hasher = DefaultHasher::new();
    hasher.write(&library);
    println!("cargo::rustc-env=TRACECAST_AGENT_HASH={:016x}", hasher.finish());
    Ok(fs::write(out.join(LIBRARY), library)?)
}

/// The outer build holds the lock on its own directory, so the agent needs another. One beside the
/// outer profiles serves them all. Cargo keeps `.rustc_info.json` at their root.
fn target_dir(out: &Path) -> PathBuf {
    let is_root = |dir: &&Path| dir.join(".rustc_info.json").is_file();
    out.ancestors().take(7).find(is_root).unwrap_or(out).join("embedded-agent")
}

fn build_agent(workspace: &Path, target_dir: &Path) -> Result<PathBuf, Box<dyn Error>> {
    let target = env::var("TARGET")?;
    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.current_dir(workspace).stdout(io::stderr());
    cargo.args(["build", "--locked", "-p", "tracecast-agent", "--profile", "agent"]);
    // The outer build has checked the same version, unless it was told not to.
    cargo.arg("--ignore-rust-version");
    cargo.args(["--target", &target]).arg("--target-dir").arg(target_dir);
    for name in OUTER_ONLY {
        cargo.env_remove(name);
    }
    // An empty list also overrides the flags in Cargo's configuration files. The jobserver is
    // inherited: this script's own job slot is the one that the inner build starts with.
    cargo.env("CARGO_ENCODED_RUSTFLAGS", "");
    let status = cargo.status()?;
    if !status.success() {
        return Err(format!("building the agent failed ({status}); its errors are above").into());
    }
    Ok(target_dir.join(target).join("agent").join(LIBRARY))
}
