//! Requests with every call placed in time.
//!
//! A replay sums calls by their paths, and forgets when each was made. So it only names and
//! chooses the requests here, and a second pass reads their events again.

mod headings;
mod segment_spans;

use std::collections::BTreeMap;

use anyhow::Result;
use rustc_hash::FxHashMap;
use tracecast_control::Glob;
use tracecast_trace::{Entry, Outcome, RequestEnd, RequestId, SegmentId, Ticks};

pub use segment_spans::{SegmentSpans, Span, What};

use self::headings::{Chooser, Chosen, Heading};
use super::Exported;
use crate::format::{grouped, quantity};
use crate::input::fleet::Launch;
use crate::input::names::Names;
use crate::input::{TraceFile, progress};
use crate::walk::Context;
use crate::{Time, Traces};

/// Viewers and collectors slow down at some millions of spans.
const MANY_SPANS: u64 = 2_000_000;

/// Which requests and calls to keep. The default is all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SpanFilter {
    pub slowest: Option<usize>,
    /// The time of a shorter call stays in its caller's.
    pub shortest_call: Ticks,
}

pub struct Placed<'a> {
    pub names: &'a Names,
    pub trace: &'a TraceFile,
    pub launch: &'a Launch,
    pub id: RequestId,
    pub heading: Heading,
    pub end: Option<&'a RequestEnd>,
    pub segments: BTreeMap<SegmentId, SegmentSpans>,
}

impl Placed<'_> {
    /// The class of the exception that left its entry point.
    pub fn exception(&self) -> Option<&str> {
        match self.end?.outcome {
            Outcome::Threw(class) => Some(self.names.text(self.trace, class)),
            Outcome::Returned | Outcome::Expired => None,
        }
    }
}

/// Shows `visit` the requests of one trace after another, up to its first error.
pub fn each_request(
    traces: &Traces,
    only: Option<&Glob>,
    filter: SpanFilter,
    mut visit: impl FnMut(&Placed<'_>) -> Result<()>,
) -> Result<Exported> {
    let (mut chooser, mut timeless) = (Chooser::new(filter.slowest), 0);
    let tally = traces.replay_only(only, |request| match request.segments {
        [] => timeless += 1,
        _ => chooser.add(request),
    })?;
    let mut chosen = chooser.finish()?;
    let (mut requests, mut spans, mut thinned) = (0, 0, 0);
    let _pass = progress::Pass::begin("Exporting", traces.files.iter().map(|trace| trace.bytes));
    for (index, trace) in traces.files.iter().enumerate() {
        place(Context::new(traces, trace), index, &mut chosen, filter, &mut |request| {
            requests += 1;
            spans += request.segments.values().map(|it| it.spans.len() as u64 + 1).sum::<u64>();
            thinned += u64::from(request.segments.values().any(|segment| segment.is_thinned));
            visit(request)
        })?;
    }
    let mut warnings = tally.warnings;
    if timeless > 0 {
        let timeless = quantity(timeless, "request");
        warnings.push(format!("{timeless} lost every fragment, and so cannot be placed in time"));
    }
    if thinned > 0 {
        warnings.push(format!(
            "{} made over {} calls on one thread; of the later ones, those under {} are left out",
            quantity(thinned, "request"),
            grouped(segment_spans::MAX_SPANS as u64),
            Time::from(segment_spans::SHORTEST_WHEN_FULL)
        ));
    }
    if spans > MANY_SPANS {
        let advice = "keep fewer with --slowest, --min-duration, --transaction or --from and --to";
        warnings.push(format!("so many spans are slow to load; {advice}"));
    }
    let contents = format!("{} in {}", quantity(requests, "request"), quantity(spans, "span"));
    Ok(Exported { contents, warnings })
}

fn place(
    context: Context<'_>,
    index: usize,
    chosen: &mut Chosen,
    filter: SpanFilter,
    visit: &mut dyn FnMut(&Placed<'_>) -> Result<()>,
) -> Result<()> {
    let Context { names, trace, .. } = context;
    let launch = &Launch::of(trace);
    let mut finish = |heading: Heading, end: Option<&RequestEnd>, segments: Option<_>| {
        let mut segments: BTreeMap<SegmentId, SegmentSpans> = segments.unwrap_or_default();
        heading.background.iter().for_each(|segment| _ = segments.remove(segment));
        segments.values_mut().for_each(|segment| segment.finish(context));
        visit(&Placed { names, trace, launch, id: heading.id, heading, end, segments })
    };
    let mut pending: FxHashMap<RequestId, BTreeMap<SegmentId, SegmentSpans>> = FxHashMap::default();
    let mut result = Ok(());
    trace.entries(|entry| match entry {
        _ if result.is_err() => {}
        Entry::Fragment(fragment) => {
            let segment =
                pending.entry(fragment.header.request).or_default().entry(fragment.header.segment);
            let new = || SegmentSpans::new(trace, fragment.header, filter.shortest_call);
            segment.or_insert_with(new).take(context, &fragment);
        }
        Entry::End(end) => {
            let segments = pending.remove(&end.request);
            result = chosen.take(index, Some(end.request)).and_then(|heading| {
                heading.map_or(Ok(()), |heading| finish(heading, Some(&end), segments))
            });
        }
    })?;
    result?;
    while let Some(unended) = chosen.take(index, None)? {
        let segments = pending.remove(&unended.id);
        finish(unended, None, segments)?;
    }
    Ok(())
}
