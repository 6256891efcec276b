//! The JDKs that the tests run on.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

pub struct Jdk {
    pub home: PathBuf,
    pub version: u32,
}

/// The homes in `TRACECAST_TEST_JDKS`, or else the default JDK, oldest first.
pub static JDKS: LazyLock<Vec<Jdk>> = LazyLock::new(|| {
    let listed = ["TRACECAST_TEST_JDKS", "JAVA_HOME"].map(env::var_os);
    let launchers = match listed.into_iter().flatten().find(|homes| !homes.is_empty()) {
        Some(homes) => env::split_paths(&homes).map(|home| home.join("bin/java")).collect(),
        None => vec![PathBuf::from("java")],
    };
    let mut jdks: Vec<_> = launchers.iter().map(|java| Jdk::of(java)).collect();
    jdks.sort_by_key(|jdk| jdk.version);
    jdks
});

impl Jdk {
    fn of(java: &Path) -> Self {
        let output = Command::new(java).args(["-XshowSettings:properties", "-version"]).output();
        let output = output.unwrap_or_else(|error| panic!("cannot run {java:?}: {error}"));
        let settings = String::from_utf8_lossy(&output.stderr);
        let property = |name: &str| {
            let value = |line| str::trim(line).strip_prefix(name)?.strip_prefix(" = ");
            settings.lines().find_map(value).unwrap()
        };
        let version = property("java.specification.version").trim_start_matches("1.");
        let home = property("java.home").trim_end_matches("/jre");
        Self { home: home.into(), version: version.parse().unwrap() }
    }

    pub fn newest() -> &'static Self {
        JDKS.last().unwrap()
    }

    /// A small JVM that verifies every class.
    pub fn java(&self) -> Command {
        let mut java = Command::new(self.home.join("bin/java"));
        java.args(["-Xverify:all", "-Xmx256m", "-XX:+UseSerialGC", "-XX:-UsePerfData"]);
        java
    }

    /// Compiles a folder under `tests/java` for Java 8.
    pub fn compile(&self, folder: &str, flags: &[&str], out: &Path) {
        let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/java").join(folder);
        let mut javac = Command::new(self.home.join("bin/javac"));
        javac.args([
            "-J-XX:TieredStopAtLevel=1",
            "-J-XX:+UseSerialGC",
            "-source",
            "8",
            "-target",
            "8",
        ]);
        javac.args(["-Xlint:all,-options", "-Werror"]).args(flags).arg("-d").arg(out);
        run(javac.args(fs::read_dir(sources).unwrap().map(|entry| entry.unwrap().path())));
    }
}

/// The output of a command, which must succeed.
pub fn run_for_bytes(command: &mut Command) -> Vec<u8> {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let text = String::from_utf8_lossy;
    let (status, stdout, stderr) = (output.status, &output.stdout, &output.stderr);
    assert!(status.success(), "{command:?}: {status}\n{}{}", text(stdout), text(stderr));
    output.stdout
}

pub fn run(command: &mut Command) -> String {
    String::from_utf8_lossy(&run_for_bytes(command)).into_owned()
}

pub fn scratch() -> tempfile::TempDir {
    tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap()
}
