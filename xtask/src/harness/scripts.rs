//! The functions of `scripts/lib`, which CI and the tests call too.

use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};

pub fn root() -> &'static Utf8Path {
    Utf8Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the crate is in a workspace")
}

/// A path in `java-harness/`.
pub fn harness(path: &str) -> Utf8PathBuf {
    root().join("java-harness").join(path)
}

pub fn jar(module: &str) -> Utf8PathBuf {
    harness(&format!("{module}/target/{module}.jar"))
}

/// Builds those of the Maven modules that are out of date.
pub fn build_harness(modules: &[&str]) -> Result<()> {
    call("build_harness", modules).map(drop)
}

/// Returns what the function prints. It explains its own failure, on stderr.
pub fn call(function: &str, arguments: &[&str]) -> Result<String> {
    let script = r#"source "$0/harness.sh" && source "$0/product.sh" && "$@""#;
    let mut bash = Command::new("bash");
    bash.args(["-c", script, root().join("scripts/lib").as_str(), function]).args(arguments);
    let output = bash.stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "{function} failed: see above");
    Ok(String::from_utf8(output.stdout)?.trim_end().to_owned())
}
