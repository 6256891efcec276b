//! The slowest requests.

use std::sync::Arc;

use anyhow::Result;
use serde::Serialize;
use tracecast_control::Glob;
use tracecast_trace::{Outcome, RequestId};

use crate::collect::{Breakdown, Request, State, Tally};
use crate::format::{hex, percent, rfc_3339};
use crate::input::names::Names;
use crate::{Time, Traces};

#[derive(Clone, Debug, Serialize)]
pub struct Slowest {
    #[serde(flatten)]
    pub tally: Tally,
    pub slowest: Vec<RequestRow>,
}

#[derive(Clone, Debug, Serialize)]
pub struct RequestRow {
    pub id: RequestId,
    pub trace: String,
    pub transaction: Arc<str>,
    pub state: State,
    /// With its calls, with samples or with a `split`, it can be explained.
    pub has_calls: bool,
    pub samples: usize,
    /// In RFC 3339.
    pub started_at: Option<String>,
    /// From the trace's start.
    pub start_ns: Option<Time>,
    /// For a request that did not end, up to when it was last seen.
    pub wall_ns: Time,
    pub cpu_ns: Option<Time>,
    pub status: Option<u16>,
    /// The class of the exception that left its entry point.
    pub exception: Option<String>,
    /// The ids in its `traceparent` header.
    pub trace_id: Option<String>,
    pub parent_span_id: Option<String>,
    pub split: Option<Breakdown>,
}

impl RequestRow {
    pub fn is_explained(&self) -> bool {
        self.has_calls || self.samples > 0 || self.split.is_some()
    }

    /// Such as `lock 95.2%`.
    pub fn mostly(&self) -> Option<String> {
        let (label, time) = self.split?.largest();
        Some(format!("{label} {}", percent(time.share_of(self.split?.total())?)))
    }

    pub(super) fn of(names: &Names, request: &Request<'_>) -> Self {
        let (split, is_sound) = (request.split(), request.state != State::Incomplete);
        let began = request.trace.recording.started;
        let parent = request.end.and_then(|end| end.trace_parent);
        Self {
            id: request.id,
            trace: request.trace.path.display().to_string(),
            transaction: request.transaction.name.clone(),
            state: request.state,
            has_calls: request.has_calls(),
            samples: request.samples().len(),
            started_at: (!request.segments.is_empty() && began.0 > 0)
                .then(|| rfc_3339(began + request.start.nanos())),
            start_ns: (!request.segments.is_empty())
                .then(|| request.trace.since_start(request.start)),
            wall_ns: split.wall(),
            cpu_ns: is_sound.then(|| request.cost().net().cpu),
            status: request.end.and_then(|end| end.status),
            exception: request.end.and_then(|end| match end.outcome {
                Outcome::Threw(class) => Some(names.text(request.trace, class).to_owned()),
                Outcome::Returned | Outcome::Expired => None,
            }),
            trace_id: parent.map(|parent| hex(&parent.trace)),
            parent_span_id: parent.map(|parent| hex(&parent.span)),
            split: (is_sound && request.is_explained())
                .then(|| split.of_one(request.knows_run_queue())),
        }
    }
}

/// No client waits for a job, so its runs come after all other requests.
pub fn slowest(traces: &Traces, transaction: Option<&Glob>, count: usize) -> Result<Slowest> {
    // Of requests and of jobs. One that took no longer than the floor, tracing included, cannot be
    // among the rows.
    let mut lists = [(); 2].map(|()| (Vec::<RequestRow>::new(), Time(-1.0)));
    let trim = |rows: &mut Vec<RequestRow>| {
        rows.sort_by(|a, b| a.wall_ns.descending(b.wall_ns));
        rows.truncate(count);
    };
    let tally = traces.replay_only(transaction, |request| {
        let (rows, floor) = &mut lists[usize::from(request.is_periodic())];
        if Time::from(request.finish().since(request.start)) > *floor {
            rows.push(RequestRow::of(&traces.names, request));
            if rows.len() / 2 > count {
                trim(rows);
                *floor = rows.last().map_or(*floor, |row| row.wall_ns);
            }
        }
    })?;
    lists.iter_mut().for_each(|(rows, _)| trim(rows));
    let slowest = lists.into_iter().flat_map(|(rows, _)| rows).take(count).collect();
    Ok(Slowest { tally, slowest })
}
