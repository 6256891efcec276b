//! Sends the same requests to a server with and without the agent.

use std::collections::BTreeMap;

use tracecast_tests::{Jdk, Server};

use crate::client::{Call, Response};
use crate::harness::java;
use crate::recording::{Fate, Recording, list, tally};

/// A server's threads and objects serve many requests, so each is sent more than once.
pub const ROUNDS: usize = 3;
pub const ILLEGAL_STATE: &str = "java.lang.IllegalStateException";

/// A request, and all that the trace must show for it.
pub struct Visit {
    call: Call,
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
    /// It causes this request too.
    pub fn and(mut self, name: &str, status: u16) -> Self {
        self.fates.push((name.into(), Some(status), None));
        self
    }
}

pub fn compare(jdk: &Jdk, module: &str, visits: &[Visit]) -> Recording {
    let all = || visits.iter().cycle().take(visits.len() * ROUNDS);
    let serve = |recording: Option<&Recording>| -> Vec<Response> {
        let server = Server::start(&mut java(jdk, module, recording));
        let responses = all().map(|visit| visit.call.send(server.port)).collect();
        server.stop();
        responses
    };
    let recording = Recording::with_no_settings();
    let (traced, plain) = (serve(Some(&recording)), serve(None));
    let summary = recording.summary();
    for ((visit, traced), plain) in all().zip(traced).zip(plain) {
        if let Some((_, status @ Some(_), _)) = visit.fates.first() {
            assert_eq!(plain.status, *status, "{}", visit.call.target);
        }
        assert_eq!(traced, plain, "{}", visit.call.target);
    }
    let fates = || all().flat_map(|visit| visit.fates.clone());
    let (shown, expected) = (recording.fates(), tally(fates()));
    let only_in = |one: &BTreeMap<Fate, usize>, other: &BTreeMap<Fate, usize>| {
        Vec::from_iter(
            one.clone().into_iter().filter(|(fate, count)| other.get(fate) != Some(count)),
        )
    };
    assert_eq!(only_in(&shown, &expected), only_in(&expected, &shown), "shown, and expected");
    for shown in list(&summary["transactions"]) {
        let failed = fates().filter(|(name, status, exception)| {
            shown["name"] == **name && (exception.is_some() || *status >= Some(500))
        });
        assert_eq!(shown["errors"], failed.count(), "{shown}");
    }
    recording
}
