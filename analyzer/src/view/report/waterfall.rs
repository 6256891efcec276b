//! One request over time: its threads, and under each its longest intervals.

use std::collections::BTreeMap;

use tracecast_trace::Level;

use crate::Time;
use crate::collect::calls::sites;
use crate::collect::{Doing, Request, Segment, TimeInterval};
use crate::format::quantity;
use crate::input::StackSample;
use crate::input::names::{MethodRef, Names, Standing, Symbol};
use crate::view::Cell;

use super::Html;
use super::axis::{self, Axis};
use super::lanes::Lanes;
use super::paint::Paint;

const MOST_THREADS: usize = 8;
const MOST_STEPS: usize = 14;
/// An interval with less of the request's length than this gets no row.
const SMALLEST_STEP: f64 = 0.002;
/// A row's label leaves out the parts with less of it than this.
const SMALLEST_PART: f64 = 0.1;
/// A thread's row has this many cells, each in the colour of what took most of it.
const CELLS: usize = 200;

struct Waterfall<'a> {
    names: &'a Names,
    request: &'a Request<'a>,
    length: Time,
    lanes: Lanes,
}

pub fn waterfall(names: &Names, request: &Request<'_>) -> Html {
    let mut segments = Vec::from_iter(request.segments);
    segments.sort_by_key(|it| std::cmp::Reverse(it.end().since(it.header.start)));
    let left_out = segments.drain(MOST_THREADS.min(segments.len())..).count();
    segments.sort_by_key(|it| it.header.start);

    let length = Time::from(request.finish().max(request.last_seen()).since(request.start));
    let intervals = segments.iter().enumerate().flat_map(|(index, segment)| {
        segment.intervals().iter().map(move |interval| (index, interval))
    });
    let mut steps = Vec::from_iter(intervals.filter(|it| span(it.1) > length * SMALLEST_STEP));
    steps.sort_by(|a, b| span(a.1).descending(span(b.1)));
    steps.truncate(MOST_STEPS);
    steps.sort_by_key(|(_, interval)| interval.start);

    let lanes = Lanes::new(Axis::between(0.0, length.0, axis::time));
    let mut waterfall = Waterfall { names, request, length, lanes };
    let sites = sites(names, request.calls);
    for (index, segment) in segments.into_iter().enumerate() {
        waterfall.thread(segment);
        let own = steps.iter().filter(|(owner, _)| *owner == index);
        own.for_each(|(_, interval)| waterfall.step(&sites, segment, interval));
    }
    let chart = html!(r#"<div class="waterfall">{}</div>"#, waterfall.lanes.html());
    match left_out {
        0 => chart,
        _ => html!(
            r#"{}<p class="note">And {}.</p>"#,
            chart,
            quantity(left_out as u64, "shorter task")
        ),
    }
}

fn span(interval: &TimeInterval) -> Time {
    interval.end.since(interval.start).into()
}

fn mostly(interval: &TimeInterval) -> Doing {
    let largest = interval.split.doings().min_by(|a, b| a.1.descending(b.1));
    largest.map_or(Doing::Cpu, |(doing, _)| doing)
}

impl Waterfall<'_> {
    fn period(&self, interval: &TimeInterval) -> (f64, f64) {
        [interval.start, interval.end].map(|at| Time::from(at.since(self.request.start)).0).into()
    }

    fn thread(&mut self, segment: &Segment) {
        let thread = self.request.trace.threads.get(&segment.header.thread);
        let name = thread.map_or("(virtual thread)", |thread| &thread.name);
        let length = Time::from(segment.end().since(segment.header.start));
        self.lanes.lane(html!("<b>{}</b>", name), length);
        let width = self.length.0.max(1.0) / CELLS as f64;
        let mut cells = vec![BTreeMap::<Doing, f64>::new(); CELLS];
        for interval in segment.intervals() {
            let ((from, to), doing) = (self.period(interval), mostly(interval));
            let (from, to) = (from / width, to / width);
            let covered = cells.iter_mut().enumerate().take(to.ceil() as usize).skip(from as usize);
            for (index, cell) in covered {
                *cell.entry(doing).or_default() +=
                    to.min(index as f64 + 1.0) - from.max(index as f64);
            }
        }
        let winners = Vec::from_iter(cells.iter().map(|cell| {
            cell.iter().max_by(|a, b| a.1.total_cmp(b.1)).map(|(&doing, _)| Paint::from(doing))
        }));
        let mut start = 0.0;
        for run in winners.chunk_by(PartialEq::eq) {
            let end = start + run.len() as f64 * width;
            if let Some(paint) = &run[0] {
                self.lanes.span(paint.clone(), (start, end), paint.label.clone());
            }
            start = end;
        }
    }

    /// A row is one long wait, or all that lies between two. Its bar and its label tell each part
    /// of it, and name only what was seen within it.
    fn step(&mut self, sites: &[MethodRef], segment: &Segment, interval: &TimeInterval) {
        let mut parts = Vec::from_iter(interval.split.doings());
        parts.sort_by(|a, b| a.1.descending(b.1));
        let whole: Time = parts.iter().map(|(_, time)| *time).sum();
        let named = Vec::from_iter(parts.iter().filter(|it| it.1 >= whole * SMALLEST_PART));
        let mut labels = named.iter().map(|&&(doing, time)| {
            let mut words = vec![Html::from(Paint::from(doing).label)];
            words.extend((named.len() > 1).then(|| time.into()));
            words.extend(self.place(sites, segment, interval, doing));
            Html::from_iter(words)
        });
        let first = labels.next().unwrap_or_else(|| "tracing".into());
        let label = labels.fold(first, |before, next| html!("{}, {}", before, next));
        self.lanes.lane(html!(r#"<span class="step">{}</span>"#, label), span(interval));
        let (mut from, to) = self.period(interval);
        let length = to - from;
        for (doing, time) in parts {
            let (paint, end) = (Paint::from(doing), from + length * time.0 / whole.0);
            self.lanes.span(paint.clone(), (from, end), format!("{} {time}", paint.label));
            from = end;
        }
    }

    /// Where in the code one part of a row was, as far as that is known.
    fn place(
        &self,
        sites: &[MethodRef],
        segment: &Segment,
        interval: &TimeInterval,
        doing: Doing,
    ) -> Vec<Html> {
        let Self { names, request, .. } = *self;
        let within =
            |method: MethodRef| html!("in {}", Html::method(&names.methods[method].full_name));
        let mut seen = BTreeMap::<MethodRef, u64>::new();
        let is_within = |it: &&StackSample| (interval.start..interval.end).contains(&it.at);
        for sample in segment.samples(request.trace).iter().filter(is_within) {
            let stack = &names.stacks[sample.stack];
            let method = stack.site.filter(|_| doing != Doing::Cpu).unwrap_or(stack.charged());
            let is_alike = match doing {
                Doing::Cpu | Doing::RunQueue => sample.cpu().is_some(),
                _ => Doing::of(sample) == doing,
            };
            *seen.entry(method).or_default() += u64::from(is_alike);
        }
        let all: u64 = seen.values().sum();
        let sampled =
            seen.into_iter().find(|&(_, count)| count * 2 > all).map(|(method, _)| method);
        let Some(episode) = interval.episode.filter(|it| doing == Doing::Waiting(it.cause)) else {
            return Vec::from_iter(sampled.map(within));
        };
        let call = segment.call(episode.node).index();
        let frame = request.calls[call].frame;
        let has_probes = request.has_calls() && request.trace.level == Level::Calls;
        let noted =
            Some(sites[call]).filter(|&it| names.methods[it].standing == Standing::Application);
        let site = noted.filter(|_| has_probes).or(sampled).or(noted);
        let mut words = Vec::from_iter(site.or(has_probes.then_some(sites[call])).map(within));
        let resource = episode.resource.map(|it| names.resource(request.trace, it));
        words.extend(resource.map(|it| html!("for {}", Html::short(&it))));
        let is_jdbc = names.methods[frame.method].role.is_some_and(|role| role.is_jdbc());
        if is_jdbc && frame.text != Symbol::NONE {
            let sql = &names.symbols[frame.text];
            words.push(html!(r#"<code class="aside" title="{}">{}</code>"#, sql, sql));
        }
        words
    }
}
