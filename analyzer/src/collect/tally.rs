//! How many requests there were, and what a reader must know before trusting the figures.

use std::sync::Arc;

use serde::Serialize;
use tracecast_trace::Level;

use super::{Request, State};
use crate::Traces;
use crate::collect::MAX_TRANSACTIONS;
use crate::format::{grouped, quantity};
use crate::input::{TraceFile, limits, unavailable_counters};

/// Requests by how much of each the traces hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Counts {
    /// All of which anything was recorded, the following included.
    pub requests: u64,
    pub unfinished_requests: u64,
    pub expired_requests: u64,
    pub incomplete_requests: u64,
    pub disturbed_requests: u64,
    /// Those whose calls are a fair sample. If that is not all, figures of calls are estimates.
    pub sampled_requests: u64,
    /// Those that are runs of periodic jobs, which no client sent.
    #[serde(skip)]
    pub job_runs: u64,
}

impl Counts {
    pub fn count(&mut self, request: &Request<'_>) {
        self.requests += 1;
        self.job_runs += u64::from(request.is_periodic());
        self.sampled_requests += u64::from(request.weight() > 0);
        match request.state {
            State::Whole => {}
            State::Disturbed => self.disturbed_requests += 1,
            State::Unfinished => self.unfinished_requests += 1,
            State::Expired => self.expired_requests += 1,
            State::Incomplete => self.incomplete_requests += 1,
        }
    }

    pub fn whole(&self) -> u64 {
        let partial = self.unfinished_requests + self.expired_requests + self.incomplete_requests;
        self.requests - partial - self.disturbed_requests
    }

    pub fn is_sampled(&self) -> bool {
        self.sampled_requests < self.requests
    }

    /// Such as `1,200 requests (2 unfinished, 1 incomplete)`.
    pub fn describe(&self) -> String {
        let partial = [
            (self.job_runs, "by jobs"),
            (self.unfinished_requests, "unfinished"),
            (self.expired_requests, "expired"),
            (self.incomplete_requests, "incomplete"),
            (self.disturbed_requests, "disturbed"),
        ];
        let sample = || format!("calls estimated from {}", grouped(self.sampled_requests));
        let partial: Vec<String> = (partial.iter().filter(|(count, _)| *count > 0))
            .map(|(count, state)| format!("{} {state}", grouped(*count)))
            .chain(self.is_sampled().then(sample))
            .collect();
        let all = quantity(self.requests, "request");
        if partial.is_empty() { all } else { format!("{all} ({})", partial.join(", ")) }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct LeftOut {
    pub ignored: u64,
    pub outside_window: u64,
}

/// The outcome of a replay. Every report starts with it.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Tally {
    #[serde(flatten)]
    pub counts: Counts,
    /// Those that the agent lost in whole or in part, at any time. The partly lost are incomplete.
    pub dropped_requests: u64,
    /// Those that a rule leaves out.
    pub ignored_requests: u64,
    /// Some trace did not end in good order.
    pub truncated: bool,
    pub damaged_chunks: u64,
    /// The probes' cost is left in.
    pub raw: bool,
    /// Present if most of the CPU time was outside requests, whichever were asked for.
    pub unexplained: Option<super::Unexplained>,
    pub warnings: Vec<String>,
    /// By trace, whichever requests were asked for.
    #[serde(skip)]
    pub(super) in_requests: Vec<super::outside::ThreadCpu>,
}

impl Tally {
    pub(super) fn new(
        traces: &Traces,
        counts: Counts,
        left_out: LeftOut,
        damaged: &[u64],
        transactions: usize,
        unsampled: &[Arc<str>],
    ) -> Self {
        let files = || traces.files.iter();
        let mut tally = Self {
            counts,
            dropped_requests: files()
                .map(|file| file.dropped_requests)
                .fold(0, u64::saturating_add),
            ignored_requests: left_out.ignored,
            truncated: files().any(|file| file.closed.is_none()),
            damaged_chunks: damaged.iter().sum(),
            raw: traces.raw,
            unexplained: None,
            warnings: traces.warnings.clone(),
            in_requests: Vec::new(),
        };
        for (file, &damaged) in files().zip(damaged) {
            tally.warn_of_file(file, damaged);
        }
        tally.warnings.extend(unavailable_counters(traces));
        tally.warn_of_losses(transactions);
        tally.warnings.extend(super::omissions::warnings(traces, &counts, unsampled));
        tally.warnings.extend(super::bytecodes::warnings(traces, counts));
        if counts.requests == 0 && tally.dropped_requests == 0 && transactions == 0 {
            tally.warnings.push(format!("there are no requests: {}", advice(traces, left_out)));
        }
        tally
    }

    /// Such as `1,200 requests (2 unfinished), 7 dropped`.
    pub fn describe(&self) -> String {
        let others = [(self.dropped_requests, "dropped"), (self.ignored_requests, "ignored")];
        let others = others.iter().filter(|(count, _)| *count > 0);
        others.fold(self.counts.describe(), |text, (count, fate)| {
            format!("{text}, {} {fate}", grouped(*count))
        })
    }

    fn warn_of_file(&mut self, file: &TraceFile, damaged: u64) {
        let path = file.path.display();
        if file.closed.is_none() {
            self.warnings.push(format!(
                "{path} is truncated: the JVM was killed or still runs, or the file was cut short; \
                 it is read up to its last whole chunk"
            ));
        }
        if damaged > 0 {
            self.warnings.push(format!(
                "{path} is damaged: the requests or names in {} are left out",
                quantity(damaged, "chunk")
            ));
        }
        if file.damaged_signature {
            self.warnings
                .push(format!("{path} is damaged in its first bytes, which costs nothing"));
        }
        if file.shortened_names > 0 {
            self.warnings.push(format!("{path} {}", limits::shortened(file.shortened_names)));
        }
        if file.probe_cost.is_none() && !self.raw && self.counts.requests > 0 {
            self.warnings.push(format!("{path} does not say what a probe costs, so that stays in"));
        }
    }

    fn warn_of_losses(&mut self, transactions: usize) {
        if self.dropped_requests > 0 {
            self.warnings.push(format!(
                "the agent dropped {}, so the counts are too low; record with a larger `buffer`, \
                 or trace fewer methods",
                quantity(self.dropped_requests, "request")
            ));
        }
        if self.counts.incomplete_requests > 0 {
            self.warnings.push(format!(
                "{} lost a fragment: counted as incomplete, and left out of the means",
                quantity(self.counts.incomplete_requests, "request")
            ));
        }
        if transactions > MAX_TRANSACTIONS {
            self.warnings.push(format!(
                "all names but the {MAX_TRANSACTIONS} busiest share the row `(other transactions)`; \
                 group them with [[transaction]] rules and --config"
            ));
        }
    }
}

/// What to try when there is no request to show.
fn advice(traces: &Traces, left_out: LeftOut) -> String {
    let files = || traces.files.iter();
    if left_out.outside_window > 0 {
        let outside = quantity(left_out.outside_window, "request");
        return format!("{outside} started outside --from and --to; widen the window");
    }
    if left_out.ignored > 0 {
        let ignored = quantity(left_out.ignored, "request");
        return format!("the [[transaction]] rules ignore {ignored}; give others with --config");
    }
    let mut advice: Vec<String> = (files().flat_map(|file| &file.unmatched))
        .map(|(setting, pattern)| {
            format!("{setting}={pattern} matched nothing, so check its spelling")
        })
        .collect();
    advice.dedup();
    let skipped = files().map(|file| file.skipped.len() as u64).sum();
    if skipped > 0 {
        let skipped = grouped(skipped);
        advice.push(format!("`tracecast info` lists skipped methods and classes ({skipped})"));
    }
    if files().all(|file| file.level == Level::Stacks && file.listeners.is_empty()) {
        advice.push(
            "at the level `stacks` only those of Tomcat, Jetty, Undertow, Helidon, gRPC and the JDK's \
             HttpServer are counted; record with --level hooks for others"
                .to_owned(),
        );
        return advice.join("; ");
    }
    advice.push(match files().all(|file| file.setting("task") == Some("program")) {
        true if files().all(|file| file.included_methods == 0) => {
            "no method was traced, so name the program's classes, as in --include 'com.shop.*'"
        }
        true => "no traced method ran, so widen --include, or add --exact for trivial methods",
        false => {
            "send the server some requests while it is traced; for a program that is no server, \
             record with --task program; or name where requests start, as in \
             --root com.shop.Job::run"
        }
    }.to_owned());
    advice.join("; ")
}
