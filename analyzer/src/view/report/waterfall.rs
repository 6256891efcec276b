//! One request over time: its threads, and under each its longest stretches.

use std::collections::BTreeMap;

use crate::Time;
use crate::collect::calls::sites;
use crate::collect::{Doing, Request, Segment, Stretch};
use crate::input::names::{MethodRef, Names, Symbol};

use super::Html;
use super::axis::{self, Axis};
use super::lanes::Lanes;
use super::paint::Paint;

const MOST_THREADS: usize = 8;
const MOST_STEPS: usize = 14;
/// A stretch with less of the request's length than this gets no row.
const SMALLEST_STEP: f64 = 0.002;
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
    let stretches = segments.iter().enumerate().flat_map(|(index, segment)| {
        segment.stretches().iter().map(move |stretch| (index, stretch))
    });
    let mut steps = Vec::from_iter(stretches.filter(|it| span(it.1) > length * SMALLEST_STEP));
    steps.sort_by(|a, b| span(a.1).descending(span(b.1)));
    steps.truncate(MOST_STEPS);
    steps.sort_by_key(|(_, stretch)| stretch.start);

    let lanes = Lanes::new(Axis::between(0.0, length.0, axis::time));
    let mut waterfall = Waterfall { names, request, length, lanes };
    let sites = sites(names, request.calls);
    for (index, segment) in segments.into_iter().enumerate() {
        waterfall.thread(segment);
        let own = steps.iter().filter(|(owner, _)| *owner == index);
        own.for_each(|(_, stretch)| waterfall.step(&sites, segment, stretch));
    }
    let chart = html!(r#"<div class="waterfall">{}</div>"#, waterfall.lanes.html());
    match left_out {
        0 => chart,
        _ => html!(r#"{}<p class="note">And {} shorter tasks.</p>"#, chart, left_out),
    }
}

fn span(stretch: &Stretch) -> Time {
    stretch.end.since(stretch.start).into()
}

fn mostly(stretch: &Stretch) -> Doing {
    let largest = stretch.split.doings().min_by(|a, b| a.1.descending(b.1));
    largest.map_or(Doing::Cpu, |(doing, _)| doing)
}

impl Waterfall<'_> {
    fn period(&self, stretch: &Stretch) -> (f64, f64) {
        [stretch.start, stretch.end].map(|at| Time::from(at.since(self.request.start)).0).into()
    }

    fn thread(&mut self, segment: &Segment) {
        let thread = self.request.trace.threads.get(&segment.header.thread);
        let name = thread.map_or("(virtual thread)", |thread| &thread.name);
        let length = Time::from(segment.end().since(segment.header.start));
        self.lanes.lane(html!("<b>{}</b>", name), length);
        let width = self.length.0.max(1.0) / CELLS as f64;
        let mut cells = vec![BTreeMap::<Doing, f64>::new(); CELLS];
        for stretch in segment.stretches() {
            let ((from, to), doing) = (self.period(stretch), mostly(stretch));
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

    fn step(&mut self, sites: &[MethodRef], segment: &Segment, stretch: &Stretch) {
        let (names, paint) = (self.names, Paint::from(mostly(stretch)));
        let mut label = vec![Html::from(&paint.label)];
        if let Some(episode) = stretch.episode {
            let call = segment.call(episode.node).index();
            let frame = self.request.calls[call].frame;
            let is_jdbc = names.methods[frame.method].role.is_some_and(|role| role.is_jdbc());
            let resource = episode.resource.map(|it| names.resource(self.request.trace, it));
            label.push(html!("in {}", Html::short(&names.methods[sites[call]].full_name)));
            label.extend(resource.map(|it| html!("for {}", Html::short(&it))));
            if is_jdbc && frame.text != Symbol::NONE {
                let sql = &names.symbols[frame.text];
                label.push(html!(r#"<code class="aside" title="{}">{}</code>"#, sql, sql));
            }
        }
        self.lanes
            .lane(html!(r#"<span class="step">{}</span>"#, Html::from_iter(label)), span(stretch));
        let mut parts = Vec::from_iter(stretch.split.doings());
        parts.sort_by(|a, b| a.1.descending(b.1));
        let parts = parts.into_iter().map(|(it, time)| format!("{} {time}", Paint::from(it).label));
        self.lanes.span(paint, self.period(stretch), Vec::from_iter(parts).join(", "));
    }
}
