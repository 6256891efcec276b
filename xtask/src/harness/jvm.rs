//! JDKs, and the command lines of their JVMs.

use std::process::Command;

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};

use super::scripts;

#[derive(Clone)]
pub struct Jdk {
    pub home: Utf8PathBuf,
    pub version: u32,
}

impl Jdk {
    /// That of `JAVA_HOME` or `PATH`.
    pub fn by_default() -> Result<Self> {
        let home = scripts::call("default_jdk", &[])?;
        let version = scripts::call("java_version", &[&home])?.parse();
        let version = version.with_context(|| format!("{home} is no JDK: set JAVA_HOME to one"))?;
        Ok(Self { home: home.into(), version })
    }

    /// It looks in `TRACECAST_TEST_JDKS`, at the default JDK, and among the system's.
    pub fn find(version: u32) -> Option<Self> {
        let home = scripts::call("find_jdk", &[&version.to_string()]).ok()?;
        Some(Self { home: home.into(), version })
    }

    pub fn tool(&self, name: &str) -> Utf8PathBuf {
        self.home.join("bin").join(name)
    }

    pub fn jvm(&self) -> Jvm {
        Jvm { jdk: self.clone(), core: None, flags: Vec::new() }
    }
}

/// A command line, up to the program. Each method gives a changed copy.
#[derive(Clone)]
pub struct Jvm {
    pub jdk: Jdk,
    core: Option<usize>,
    flags: Vec<String>,
}

impl Jvm {
    pub fn flags(&self, flags: impl IntoIterator<Item = impl ToString>) -> Self {
        let mut jvm = self.clone();
        jvm.flags.extend(flags.into_iter().map(|flag| flag.to_string()));
        jvm
    }

    pub fn flag(&self, flag: impl ToString) -> Self {
        self.flags([flag])
    }

    pub fn pinned_to(&self, core: usize) -> Self {
        Self { core: Some(core), ..self.clone() }
    }

    pub fn command(&self) -> Command {
        let mut command = self.on_its_core(&self.jdk.tool("java"));
        command.args(&self.flags);
        command
    }

    /// A script that becomes a JVM, and takes the flags from a variable.
    pub fn script(&self, script: &Utf8Path, variable: &str) -> Command {
        let mut command = self.on_its_core(script);
        command.env("JAVA_HOME", &self.jdk.home).env(variable, self.flags.join(" "));
        command
    }

    fn on_its_core(&self, program: &Utf8Path) -> Command {
        match self.core {
            Some(core) => command!("taskset", "-c", core, program),
            None => command!(program),
        }
    }

    pub fn class(&self, class_path: impl ToString, name: &str) -> Command {
        self.flags(["-cp", &class_path.to_string(), name]).command()
    }

    /// Runs a module of the harness.
    pub fn module(&self, name: &str) -> Command {
        self.flags(["-jar", scripts::jar(name).as_str()]).command()
    }
}
