//! The JDKs that the tests run on.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, thread};

use crate::{Jvm, programs, run};

const SUPPORTED: [u32; 5] = [8, 11, 17, 21, 25];

#[derive(Debug)]
pub struct Jdk {
    pub home: PathBuf,
    pub version: u32,
}

/// The homes in `TRACECAST_TEST_JDKS`, or else the default JDK, oldest first.
static FOUND: LazyLock<Vec<Jdk>> = LazyLock::new(|| {
    let variables = ["TRACECAST_TEST_JDKS", "JAVA_HOME"].into_iter().filter_map(env::var_os);
    let homes = variables.into_iter().find(|homes| !homes.is_empty());
    let mut found = homes.map_or_else(
        || vec![Jdk::ask(Path::new("java"))],
        |homes| env::split_paths(&homes).map(|home| Jdk::ask(&home.join("bin/java"))).collect(),
    );
    found.sort_by_key(|jdk| jdk.version);
    found
});

/// Runs `test` on every JDK from version `least` on, and says which supported ones are missing.
pub fn on_each_jdk(least: u32, mut test: impl FnMut(&'static Jdk)) {
    for version in SUPPORTED.into_iter().filter(|&version| version >= least) {
        if FOUND.iter().all(|jdk| jdk.version != version) {
            skip(&format!("TRACECAST_TEST_JDKS names no JDK {version}"));
        }
    }
    for jdk in FOUND.iter().filter(|jdk| jdk.version >= least) {
        println!("on JDK {}", jdk.version);
        test(jdk);
    }
}

/// For a test that does not depend on the JDK, provided that it is of version `least` or later.
pub fn on_newest_jdk(least: u32, test: impl FnOnce(&'static Jdk)) {
    match Jdk::newest() {
        jdk if jdk.version >= least => test(jdk),
        _ => skip(&format!("TRACECAST_TEST_JDKS names no JDK {least} or later")),
    }
}

/// Says that the running test leaves something out, where the test runner does not hide it.
pub fn skip(why: &str) {
    let line = format!("SKIPPED: {}: {why}\n", thread::current().name().unwrap_or("a test"));
    io::stderr().write_all(line.as_bytes()).unwrap();
}

impl Jdk {
    fn ask(java: &Path) -> Self {
        let output = run(Command::new(java).args(["-XshowSettings:properties", "-version"]));
        let property = |name: &str| {
            let mut pairs = output.stderr.lines().filter_map(|line| line.split_once(" = "));
            let found = pairs.find(|(key, _)| key.trim() == name);
            found.unwrap_or_else(|| panic!("no {name} in {output}")).1
        };
        let home = property("java.home");
        let version = property("java.specification.version").rsplit('.').next().unwrap();
        Self {
            home: home.strip_suffix("/jre").unwrap_or(home).into(),
            version: version.parse().unwrap(),
        }
    }

    pub fn newest() -> &'static Self {
        FOUND.last().unwrap()
    }

    /// For a test of what many changes of classes leave behind, which is the most on Java 17.
    pub fn seventeen_or_newest() -> &'static Self {
        FOUND.iter().find(|jdk| jdk.version == 17).unwrap_or_else(Self::newest)
    }

    /// `java`, `javac`, `jar` and the like.
    pub fn tool(&self, name: &str) -> PathBuf {
        self.home.join("bin").join(name)
    }

    /// A JVM that is given `arguments` after its flags, such as `-jar` and a path.
    pub fn jvm<S: Into<String>>(&'static self, arguments: impl IntoIterator<Item = S>) -> Jvm {
        Jvm::new(self).args(arguments)
    }

    /// A JVM that runs a class under `java-harness/programs`.
    pub fn program(&'static self, class: &str) -> Jvm {
        self.jvm([class]).class_path(programs::classes(self.version))
    }
}
