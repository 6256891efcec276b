//! Tells apart the JVMs whose traces are read as one.

use anyhow::Result;
use serde::Serialize;
use tracecast_trace::{Nanos, Ticks};

use crate::Traces;
use crate::input::TraceFile;
use crate::names::NoMatch;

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
    fn of(trace: &TraceFile, by: By) -> Self {
        let Launch { node, pid, .. } = Launch::of(trace);
        Self { node, pid: (by == By::Jvm).then_some(pid) }
    }

    /// `web-1`, or `web-1/4711`.
    pub fn name(&self) -> String {
        self.pid.map_or_else(|| self.node.clone(), |pid| format!("{}/{pid}", self.node))
    }
}

impl Traces {
    /// Analyses each group alone, under the rules of all. A group that lacks the transaction which
    /// `analyse` asks for is left out, unless all do.
    pub fn each_group<T>(
        mut self,
        by: By,
        mut analyse: impl FnMut(&Self) -> Result<T>,
    ) -> Result<Vec<(Group, T)>> {
        let mut rest = std::mem::take(&mut self.files);
        let (mut results, mut no_match) = (Vec::new(), None);
        while let Some(group) = rest.iter().map(|trace| Group::of(trace, by)).min() {
            self.files = rest.extract_if(.., |trace| Group::of(trace, by) == group).collect();
            match analyse(&self) {
                Ok(result) => results.push((group, result)),
                Err(error) if error.is::<NoMatch>() => no_match = no_match.or(Some(error)),
                Err(error) => return Err(error),
            }
        }
        no_match.filter(|_| results.is_empty()).map_or(Ok(results), Err)
    }
}
