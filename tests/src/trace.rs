//! Reads a trace as users do: through the command.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;
use tempfile::TempDir;

use crate::{Output, Tree, run, tracecast};

pub struct Trace {
    path: PathBuf,
    _folder: Option<Arc<TempDir>>,
}

impl Trace {
    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), _folder: None }
    }

    pub(crate) fn inside(folder: &Arc<TempDir>, name: &str) -> Self {
        Self { path: folder.path().join(name), _folder: Some(folder.clone()) }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Runs a subcommand, given with its flags, on the trace.
    pub fn command(&self, words: &[&str]) -> Output {
        run(tracecast().arg(words[0]).arg(&self.path).args(&words[1..]))
    }

    #[track_caller]
    pub fn json(&self, words: &[&str]) -> Value {
        let output = self.command(&[words, &["--format", "json"]].concat());
        serde_json::from_str(&output.assert_success().stdout).unwrap()
    }

    /// The list under `key` in a subcommand's JSON.
    #[track_caller]
    pub fn list(&self, words: &[&str], key: &str) -> Vec<Value> {
        match self.json(words)[key].take() {
            Value::Array(items) => items,
            other => panic!("`{key}` of {words:?} is no list: {other}"),
        }
    }

    #[track_caller]
    pub fn info(&self) -> Value {
        self.json(&["info"])
    }

    /// The reason that `info` gives for skipping a method, or a whole class.
    #[track_caller]
    pub fn why_skipped(&self, name: &str) -> String {
        let skipped = self.list(&["info"], "skipped");
        let is_it = |it: &&Value| it["method"].as_str().or(it["class"].as_str()) == Some(name);
        let found = skipped.iter().find(is_it).and_then(|it| it["reason"].as_str());
        found.unwrap_or_else(|| panic!("{name} is not among the skipped: {skipped:?}")).to_owned()
    }

    #[track_caller]
    pub fn tree(&self) -> Tree {
        self.tree_with(&[])
    }

    /// The calls that probes recorded, with flags of `tracecast tree`, such as `--raw` or `--class`.
    #[track_caller]
    pub fn tree_with(&self, flags: &[&str]) -> Tree {
        Tree::from_json(&self.list(&[&["tree", "--no-samples"], flags].concat(), "nodes"))
    }
}

/// Fails unless `text` has `part` in it.
#[track_caller]
pub fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

/// The whole number under `key`, which must be there.
#[track_caller]
pub fn number(object: &Value, key: &str) -> u64 {
    object[key].as_u64().unwrap_or_else(|| panic!("no number `{key}` in {object}"))
}
