//! What every task starts from.

use std::{fs, process, thread};

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use tempfile::TempDir;

use super::product::Tracecast;
use super::{Execute, Jdk, Jvm, scripts};

/// The command, the default JDK, and a temporary folder for traces, port files and logs.
pub struct Run {
    pub tracecast: Tracecast,
    pub jdk: Jdk,
    pub folder: Utf8PathBuf,
    _removed_when_dropped: TempDir,
}

impl Run {
    /// Builds the command, and these modules of the harness.
    pub fn begin(modules: &[&str]) -> Result<Self> {
        scripts::call("require", &["jdk", "maven"])?;
        let tracecast = Tracecast::build()?;
        scripts::build_harness(modules)?;
        let temporary = TempDir::with_prefix("tracecast-run.")
            .context("cannot make a temporary folder: check TMPDIR")?;
        let folder = Utf8PathBuf::try_from(temporary.path().to_owned())?;
        remove_on_signal(&folder)?;
        Ok(Self { tracecast, jdk: Jdk::by_default()?, folder, _removed_when_dropped: temporary })
    }

    pub fn file(&self, name: &str) -> Utf8PathBuf {
        self.folder.join(name)
    }

    /// A folder that holds nothing, whatever it held.
    pub fn empty_folder(&self, name: &str) -> Result<Utf8PathBuf> {
        let folder = self.file(name);
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        fs::create_dir(&folder)?;
        Ok(folder)
    }

    /// For a database, a relay or a load generator.
    pub fn support(&self) -> Jvm {
        self.jdk.jvm().flags(["-Xmx512m", "-XX:+UseSerialGC"])
    }

    /// Compiles a program of `java-harness/bench` into the run's folder, for Java 8 and later.
    pub fn compile(&self, class: &str) -> Result<()> {
        let [bench, launch] = ["bench", "launch/src/main/java"].map(scripts::harness);
        let mut javac = command!(self.jdk.tool("javac"), "-Xlint:all,-options", "-Werror");
        javac.args(["-source", "8", "-target", "8", "-d", self.folder.as_str(), "-sourcepath"]);
        javac.arg(format!("{bench}:{launch}")).arg(bench.join(format!("{class}.java"))).show()
    }
}

/// The servers and loads need no such care: each stops by itself once this process is gone.
fn remove_on_signal(folder: &Utf8Path) -> Result<()> {
    let (mut signals, folder) = (Signals::new([SIGHUP, SIGINT, SIGTERM])?, folder.to_owned());
    thread::spawn(move || {
        if let Some(signal) = signals.forever().next() {
            if let Err(error) = fs::remove_dir_all(&folder) {
                eprintln!("warning: {folder} was not removed: {error}");
            }
            process::exit(128 + signal);
        }
    });
    Ok(())
}
