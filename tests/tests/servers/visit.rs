//! Sends the same requests to a server with and without the agent.

use std::collections::BTreeMap;

use tracecast_tests::{Jdk, Server};

use crate::client::{Call, Response};
use crate::harness::java;
use crate::recording::{Fate, Recording, list, tally};

/// A server's threads and objects serve many requests, so each is sent more than once.
pub const ROUNDS: usize = 3;
pub const NOT_FOUND: &str = "(not found)";
pub const ILLEGAL_STATE: &str = "java.lang.IllegalStateException";

/// A request, and all that the trace must show for it.
pub struct Visit {
    pub call: Call,
    fates: Vec<Fate>,
}

impl Call {
    pub fn gives(self, name: &str, status: u16) -> Visit {
        self.unseen().and(name, status)
    }

    /// `status` is `None` where the container chooses it after the application has been left.
    pub fn throws(self, name: &str, status: Option<u16>, exception: &str) -> Visit {
        Visit { call: self, fates: vec![(name.into(), status, Some(exception.into()))] }
    }

    pub fn unseen(self) -> Visit {
        Visit { call: self, fates: Vec::new() }
    }
}

impl Visit {
    /// As a listener sees it, which is there when the container chooses the status.
    pub fn with_final_status(mut self) -> Self {
        self.fates.iter_mut().for_each(|(_, status, _)| *status = status.or(Some(500)));
        self
    }

    /// It causes this request too.
    pub fn and(mut self, name: &str, status: u16) -> Self {
        self.fates.push((name.into(), Some(status), None));
        self
    }
}

fn rounds(visits: &[Visit]) -> impl Iterator<Item = &Visit> {
    visits.iter().cycle().take(visits.len() * ROUNDS)
}

pub fn send(port: u16, visits: &[Visit]) -> Vec<Response> {
    rounds(visits).map(|visit| visit.call.send(port)).collect()
}

pub fn compare(jdk: &Jdk, module: &str, visits: &[Visit]) -> Recording {
    let serve = |recording: Option<&Recording>| -> Vec<Response> {
        let server = Server::start(&mut java(jdk, module, recording));
        let responses = send(server.port, visits);
        server.stop();
        responses
    };
    let recording = Recording::with_no_settings();
    let (traced, plain) = (serve(Some(&recording)), serve(None));
    assert_same_responses(visits, traced, plain);
    assert_fates(&recording, visits);
    recording
}

/// The same on one running server, before a recording at level `stacks` and during it.
pub fn compare_at_stacks(pid: u32, port: u16, visits: &[Visit]) -> Recording {
    let plain = send(port, visits);
    let recording = Recording::of_stacks(pid, || {
        assert_same_responses(visits, send(port, visits), plain);
    });
    assert_fates(&recording, visits);
    recording
}

fn assert_same_responses(visits: &[Visit], traced: Vec<Response>, plain: Vec<Response>) {
    for ((visit, traced), plain) in rounds(visits).zip(traced).zip(plain) {
        if let Some((_, status @ Some(_), _)) = visit.fates.first() {
            assert_eq!(plain.status, *status, "{}", visit.call.target);
        }
        assert_eq!(traced, plain, "{}", visit.call.target);
    }
}

pub fn assert_fates(recording: &Recording, visits: &[Visit]) {
    let summary = recording.summary();
    let fates = || rounds(visits).flat_map(|visit| visit.fates.clone());
    let (shown, expected) = (recording.fates(), tally(fates()));
    let only_in = |one: &BTreeMap<Fate, usize>, other: &BTreeMap<Fate, usize>| {
        Vec::from_iter(
            one.clone().into_iter().filter(|(fate, count)| other.get(fate) != Some(count)),
        )
    };
    assert_eq!(only_in(&shown, &expected), only_in(&expected, &shown), "shown, and expected");
    for shown in list(&summary["transactions"]) {
        let own = || fates().filter(|(name, ..)| shown["name"] == **name);
        let is_refused = |(_, status, _): &Fate| status.is_some_and(|it| (400..500).contains(&it));
        let failed = own().filter(|it| !is_refused(it) && (it.2.is_some() || it.1 >= Some(500)));
        assert_eq!(shown["errors"], failed.count(), "{shown}");
        assert_eq!(shown["client_errors"], own().filter(is_refused).count(), "{shown}");
    }
}
