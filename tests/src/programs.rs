//! Compiles `java-harness/programs`. Its folder `javaN` holds the programs that need Java N.

use std::collections::BTreeMap;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Mutex, PoisonError};

use crate::{Jdk, repository, run, scratch, target};

const RELEASES: [u32; 3] = [8, 17, 21];

/// The class path of all programs that run on Java `version`.
pub(crate) fn classes(version: u32) -> Vec<PathBuf> {
    static COMPILED: Mutex<BTreeMap<u32, PathBuf>> = Mutex::new(BTreeMap::new());
    let mut compiled = COMPILED.lock().unwrap_or_else(PoisonError::into_inner);
    let mut path = Vec::new();
    for release in RELEASES.into_iter().filter(|&release| release <= version) {
        let folder = compiled.entry(release).or_insert_with(|| compile(release, &path));
        path.push(folder.clone());
    }
    path
}

/// The result is named by a hash of its inputs and appears by a rename, so runs can share it.
fn compile(release: u32, older: &[PathBuf]) -> PathBuf {
    let folder = repository().join(format!("java-harness/programs/java{release}"));
    let entries = fs::read_dir(folder).into_iter().flatten();
    let mut sources: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    sources.sort();
    let (jdk, mut hasher) = (Jdk::newest(), DefaultHasher::new());
    (&jdk.home, older).hash(&mut hasher);
    sources.iter().for_each(|source| fs::read(source).unwrap().hash(&mut hasher));
    let classes = target().join(format!("programs/java{release}-{:016x}", hasher.finish()));
    if classes.is_dir() || sources.is_empty() {
        return classes;
    }
    let draft = scratch();
    let mut javac = Command::new(jdk.tool("javac"));
    javac.args([
        "-J-XX:TieredStopAtLevel=1",
        "-Xlint:all,-options",
        "-Werror",
        "-encoding",
        "UTF-8",
    ]);
    if jdk.version > release {
        javac.args(["--release", &release.to_string()]);
    }
    javac.arg("-cp").arg(std::env::join_paths(older).unwrap());
    run(javac.arg("-d").arg(draft.path()).args(sources)).assert_success();
    fs::create_dir_all(classes.parent().unwrap()).unwrap();
    let renamed = fs::rename(draft.path(), &classes);
    assert!(classes.is_dir(), "cannot make {classes:?}: {renamed:?}");
    classes
}
