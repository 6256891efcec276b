//! Compiles `java-harness/programs`. Its folder `javaN` holds the programs that need Java N, and
//! `libraries` those that need the jars in its POM.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, PoisonError};

use crate::{Jdk, repository, run, scratch, target};

const RELEASES: [u32; 4] = [8, 17, 21, 25];

/// The class path of all programs that run on Java `version`.
pub(crate) fn classes(version: u32) -> Vec<PathBuf> {
    let mut path = Vec::new();
    for release in RELEASES.into_iter().filter(|&release| release <= version) {
        path.push(compile(&sources(&format!("java{release}")), release, &path));
    }
    path
}

/// The Java files in a folder of programs.
pub fn sources(folder: &str) -> Vec<PathBuf> {
    java_files(&programs().join(folder))
}

pub(crate) fn java_files(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap_or_else(|error| panic!("{folder:?}: {error}"));
    let mut files: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    files.retain(|file| file.extension().is_some_and(|extension| extension == "java"));
    files.sort();
    files
}

/// Gives the folder of the classes.
pub fn compile(sources: &[PathBuf], release: u32, class_path: &[PathBuf]) -> PathBuf {
    compile_with(&[], sources, release, class_path)
}

/// As [`compile`], with more options for `javac`.
pub(crate) fn compile_with(
    options: &[&str],
    sources: &[PathBuf],
    release: u32,
    class_path: &[PathBuf],
) -> PathBuf {
    let jdk = Jdk::newest();
    let texts: Vec<_> = sources.iter().map(|source| fs::read(source).unwrap()).collect();
    cached((&jdk.home, options, release, class_path, texts), |out| {
        let mut javac = Command::new(jdk.tool("javac"));
        javac.args(["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC"]);
        javac.args(["-Xlint:all,-options", "-Werror"]);
        javac.args(["-parameters", "-encoding", "UTF-8"]).args(options);
        if jdk.version > release {
            javac.args(["--release", &release.to_string()]);
        }
        javac.arg("-cp").arg(std::env::join_paths(class_path).unwrap());
        run(javac.arg("-d").arg(out).args(sources)).assert_success();
    })
}

/// The jar of an artifact in the POM of `libraries`, by its name without the version.
pub fn library(artifact: &str) -> PathBuf {
    let pom = programs().join("libraries/pom.xml");
    let jars = cached(fs::read(&pom).unwrap(), |out| {
        let mut maven = Command::new("mvn");
        maven.args(["-q", "-B", "dependency:copy-dependencies", "-Dmdep.stripVersion", "-f"]);
        run(maven.arg(&pom).arg(format!("-DoutputDirectory={}", out.display()))).assert_success();
    });
    jars.join(format!("{artifact}.jar"))
}

fn programs() -> PathBuf {
    repository().join("java-harness/programs")
}

/// Where [`cached`] keeps what it makes of these inputs.
pub(crate) fn cache_folder(inputs: impl Hash) -> PathBuf {
    let mut hasher = DefaultHasher::new();
    inputs.hash(&mut hasher);
    target().join(format!("programs/{:016x}", hasher.finish()))
}

/// A folder that is named by a hash of its inputs and appears by a rename, so runs can share it.
pub(crate) fn cached(inputs: impl Hash, fill: impl FnOnce(&Path)) -> PathBuf {
    static FILLING: Mutex<()> = Mutex::new(());
    let folder = cache_folder(inputs);
    let _turn = (!folder.is_dir()).then(|| FILLING.lock().unwrap_or_else(PoisonError::into_inner));
    if !folder.is_dir() {
        let draft = scratch();
        fill(draft.path());
        fs::create_dir_all(folder.parent().unwrap()).unwrap();
        let renamed = fs::rename(draft.path(), &folder);
        assert!(folder.is_dir(), "cannot make {folder:?}: {renamed:?}");
    }
    folder
}
