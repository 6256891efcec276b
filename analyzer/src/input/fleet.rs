//! Tells apart the JVMs whose traces are read as one.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use rustc_hash::FxHashMap;
use serde::Serialize;
use tracecast_trace::{Nanos, Ticks};

use crate::Traces;
use crate::input::TraceFile;
use crate::input::names::NoMatch;

/// One run of one JVM. The files that it rotated through share it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Launch {
    pub node: String,
    pub pid: u32,
    pub started: Nanos,
}

impl Launch {
    pub fn of(trace: &TraceFile) -> Self {
        let host = trace.machine.as_ref().map(|machine| machine.host.as_str());
        Self {
            node: host.filter(|host| !host.is_empty()).unwrap_or("unknown").to_owned(),
            pid: trace.recording.pid,
            started: trace.recording.started,
        }
    }

    /// A moment of its traces, since 1970.
    pub fn date(&self, moment: Ticks) -> Nanos {
        self.started + moment.nanos()
    }
}

/// A copy would count each request twice. The files of a rotated trace begin at different moments.
pub(crate) fn refuse_copies<'a>(files: impl IntoIterator<Item = &'a TraceFile>) -> Result<()> {
    let mut seen = FxHashMap::default();
    for file in files {
        let launch = Launch::of(file);
        if let Some(first) = seen.insert((launch.date(file.start()), launch), &file.path) {
            let (first, second) = (first.display(), file.path.display());
            bail!("{first} and {second} hold the same recording; give only one");
        }
    }
    Ok(())
}

/// Safe as a part of a file's name. It is how Hive writes a partition's value.
pub(crate) fn in_file_name(value: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    utf8_percent_encode(value, ESCAPED).to_string()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum By {
    /// Each host name
    Node,
    /// Each process on each host
    Jvm,
}

/// The traces of one node, or of one JVM on it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Group {
    pub node: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pid: Option<u32>,
}

impl Group {
    pub fn of(trace: &TraceFile, by: By) -> Self {
        let Launch { node, pid, .. } = Launch::of(trace);
        Self { node, pid: (by == By::Jvm).then_some(pid) }
    }

    /// `web-1`, or `web-1/4711`.
    pub fn name(&self) -> String {
        self.pid.map_or_else(|| self.node.clone(), |pid| format!("{}/{pid}", self.node))
    }

    /// `web-1`, or `web-1-4711`.
    pub fn file_name(&self) -> String {
        in_file_name(&self.node) + &self.pid.map(|pid| format!("-{pid}")).unwrap_or_default()
    }

    /// A message that is about this group alone.
    pub fn says(&self, message: &str) -> String {
        format!("{}: {message}", self.name())
    }
}

impl Traces {
    /// Analyses each group alone, under the rules of all. A group that lacks the transaction which
    /// `analyse` asks for is left out, unless all do.
    pub fn each_group<T>(
        mut self,
        by: By,
        mut analyse: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<(Group, T)>> {
        matching(self.take_groups(by).into_iter().map(|(group, files)| {
            self.files = files;
            Ok((group, analyse(&mut self)?))
        }))
    }

    /// The same for each node that both sides have.
    pub fn each_pair<T>(
        mut sides: [Self; 2],
        mut analyse: impl FnMut([&mut Self; 2]) -> Result<T>,
    ) -> Result<Paired<T>> {
        let [mut first, mut second] = sides.each_mut().map(|side| side.take_groups(By::Node));
        let pairs = first.extract_if(.., |group, _| second.contains_key(group));
        let results = matching(Vec::from_iter(pairs).into_iter().map(|(group, files)| {
            (sides[0].files, sides[1].files) = (files, second.remove(&group).unwrap_or_default());
            Ok((group, analyse(sides.each_mut())?))
        }))?;
        Ok(Paired { results, unpaired: [first, second].map(|rest| rest.into_keys().collect()) })
    }

    fn take_groups(&mut self, by: By) -> BTreeMap<Group, Vec<TraceFile>> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for file in std::mem::take(&mut self.files) {
            groups.entry(Group::of(&file, by)).or_default().push(file);
        }
        groups
    }
}

pub struct Paired<T> {
    pub results: Vec<(Group, T)>,
    /// For each side, the nodes that the other lacks.
    pub unpaired: [Vec<Group>; 2],
}

/// Passes over each [`NoMatch`], unless there is nothing else.
fn matching<T>(outcomes: impl Iterator<Item = Result<T>>) -> Result<Vec<T>> {
    let (mut results, mut no_match) = (Vec::new(), None);
    for outcome in outcomes {
        match outcome {
            Ok(result) => results.push(result),
            Err(error) if error.is::<NoMatch>() => no_match = no_match.or(Some(error)),
            Err(error) => return Err(error),
        }
    }
    no_match.filter(|_| results.is_empty()).map_or(Ok(results), Err)
}
