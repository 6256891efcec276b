//! The columns of the tables.
//!
//! A row's times are less the cost of tracing, and are neither rounded nor kept from going below
//! zero. Either would bias their sums, which are what the tables are for.

use anyhow::Result;
use tracecast_control::hook::Role;
use tracecast_trace::Outcome;

use super::table::Cell::{Flag, Moment, Number, Text, Whole};
use super::table::{Cell, Table};
use crate::Time;
use crate::collect::calls::{Call, Cost, Frame, NodeId};
use crate::collect::{Doing, Request, Scale, State};
use crate::format::hex;
use crate::input::digest::Digest;
use crate::input::fleet::Launch;
use crate::input::names::{MethodRef, Names, Symbol};
use crate::view::explanation::label;

pub struct Rows<'a> {
    pub names: &'a Names,
    pub launch: &'a Launch,
    pub request: &'a Request<'a>,
    pub scale: Scale,
}

/// What a call's row needs of its callers and its callees.
#[derive(Clone, Copy)]
struct Place {
    path: Digest,
    depth: i64,
    wall: Time,
    cpu: Time,
}

/// The same in every JVM.
pub fn path_of(names: &Names, above: Digest, frame: Frame) -> Digest {
    let method = &names.methods[frame.method];
    above.text(&method.full_name).text(&method.descriptor).number(frame.handed_off.into())
}

impl Rows<'_> {
    /// The columns that every table starts with.
    fn key(&self) -> [(&'static str, Cell<'_>); 6] {
        let request = self.request;
        [
            ("jvm_id", Whole(Some(Digest::of_launch(self.launch).0 as i64))),
            ("request_id", Whole(Some(request.id.0 as i64))),
            ("started", Moment(request.segments.first().map(|_| self.start_micros()))),
            ("transaction", Text(Some(&request.transaction.name))),
            ("state", Text(Some(request.state.name()))),
            ("weight", Whole(Some(request.weight() as i64))),
        ]
    }

    fn start_micros(&self) -> i64 {
        (self.launch.date(self.request.start).0 / 1000) as i64
    }

    pub fn request(&self, table: &mut Table) -> Result<()> {
        let Self { names, request, .. } = *self;
        let (trace, end) = (request.trace, request.end);
        let is_whole = matches!(request.state, State::Whole | State::Disturbed);
        let is_timed = is_whole || request.state == State::Unfinished && end.is_some();
        let has_calls = is_whole && request.has_calls();
        let (split, cost) = (request.split(), request.cost());
        let parts = (is_timed && request.is_explained())
            .then(|| split.breakdown(1, request.knows_run_queue().then_some(&split)));
        let part = |time: Option<Time>| Number(time.map(|time| time.0));
        let exception = end.and_then(|end| match end.outcome {
            Outcome::Threw(class) => Some(names.text(trace, class)),
            Outcome::Returned | Outcome::Expired => None,
        });
        let thread = request.segments.first().and_then(|it| trace.threads.get(&it.header.thread));
        let parent = end.and_then(|end| end.trace_parent);
        let (trace_id, span_id) = parent.map(|it| (hex(&it.trace), hex(&it.span))).unzip();
        let is_statement = |it: &&Call| names.methods[it.frame.method].role == Some(Role::Execute);
        let statements = request.calls.iter().filter(is_statement).map(|call| call.cost.calls);
        let statements = statements.fold(0, u64::saturating_add);
        let file = trace.path.file_name().unwrap_or_default().to_string_lossy();
        let row = [
            ("pid", Whole(Some(self.launch.pid.into()))),
            ("trace", Text(Some(&file))),
            ("thread", Text(thread.map(|thread| &*thread.name))),
            ("failed", Flag(request.failed())),
            ("status", Whole(end.and_then(|end| end.status).map(i64::from))),
            ("exception", Text(exception)),
            ("trace_id", Text(trace_id.as_deref())),
            ("parent_span_id", Text(span_id.as_deref())),
            ("wall_ns", part(is_timed.then(|| split.wall()))),
            ("cpu_ns", part(is_whole.then(|| cost.cpu - cost.tracing()))),
            ("calls", Whole(has_calls.then_some(cost.calls as i64))),
            ("stands_for", Number(Some(self.scale.count))),
            ("statements", Whole(has_calls.then_some(statements as i64))),
            ("allocated_bytes", Whole(end.and_then(|end| end.allocated).map(|it| it as i64))),
            ("run_queue_ns", part(parts.and_then(|it| it.run_queue_ns))),
            ("lock_ns", part(parts.map(|it| it.lock_ns))),
            ("pool_ns", part(parts.map(|it| it.pool_ns))),
            ("database_ns", part(parts.map(|it| it.database_ns))),
            ("replication_ns", part(parts.map(|it| it.replication_ns))),
            ("other_remote_ns", part(parts.map(|it| it.other_remote_ns))),
            ("sleep_ns", part(parts.map(|it| it.sleep_ns))),
            ("gc_pause_ns", part(parts.map(|it| it.gc_pause_ns))),
            ("disk_ns", part(parts.map(|it| it.disk_ns))),
        ];
        table.push(&[&self.key()[..], &row].concat())
    }

    /// Returns how many rows it wrote.
    pub fn calls(&self, table: &mut Table) -> Result<u64> {
        let Self { names, request, .. } = *self;
        if !request.has_calls() {
            return Ok(0);
        }
        let (places, mut row, mut count) = (self.places(), self.key().to_vec(), 0);
        let key_length = row.len();
        for (Call { parent, frame, cost }, place) in request.calls.iter().zip(&places).skip(1) {
            if *cost == Cost::default() {
                continue;
            }
            let method = &names.methods[frame.method];
            let has_sql = frame.text != Symbol::NONE && method.role.is_some_and(Role::is_jdbc);
            let parent = (*parent != NodeId::ROOT).then(|| places[parent.index()].path.0 as i64);
            row.truncate(key_length);
            row.extend([
                ("path_id", Whole(Some(place.path.0 as i64))),
                ("parent_path_id", Whole(parent)),
                ("level", Whole(Some(place.depth - 1))),
                ("method", Text(Some(&method.full_name))),
                ("descriptor", Text(Some(&method.descriptor))),
                ("handed_off", Flag(frame.handed_off)),
                ("sql", Text(has_sql.then(|| &names.symbols[frame.text]))),
                ("calls", Whole(Some(cost.calls as i64))),
                ("exceptions", Whole(Some(cost.exceptions as i64))),
                ("wall_ns", Number(Some(place.wall.0))),
                ("cpu_ns", Number(Some(place.cpu.0))),
                ("self_wall_ns", Number(Some((cost.wall - cost.tracing()).0))),
                ("self_cpu_ns", Number(Some((cost.cpu - cost.tracing()).0))),
            ]);
            table.push(&row)?;
            count += 1;
        }
        Ok(count)
    }

    fn places(&self) -> Vec<Place> {
        let calls = self.request.calls;
        let mut places =
            vec![Place { path: Digest::EMPTY, depth: 0, wall: Time::ZERO, cpu: Time::ZERO }];
        for Call { parent, frame, cost } in calls.iter().skip(1) {
            let above = places[parent.index()];
            places.push(Place {
                path: path_of(self.names, above.path, *frame),
                depth: above.depth + 1,
                wall: cost.wall - cost.tracing(),
                cpu: cost.cpu - cost.tracing(),
            });
        }
        for (index, call) in calls.iter().enumerate().skip(1).rev() {
            let Place { wall, cpu, .. } = places[index];
            let caller = &mut places[call.parent.index()];
            caller.cpu += cpu;
            caller.wall += if call.frame.handed_off { Time::ZERO } else { wall };
        }
        places
    }

    pub fn samples(&self, table: &mut Table) -> Result<()> {
        let Self { names, request, .. } = *self;
        let name = |method: MethodRef| &*names.methods[method].full_name;
        request.samples().iter().try_for_each(|sample| {
            let stack = &names.stacks[sample.stack];
            let frames = Vec::from_iter(names.stacks.frames(sample.stack).into_iter().map(name));
            let (frames, at) = (frames.join(";"), self.launch.date(sample.at).0 / 1000);
            let doing = Doing::of(sample);
            let row = [
                ("sampled", Moment(Some(at as i64))),
                ("doing", Text(Some(label(doing)))),
                ("method", Text(Some(name(stack.charged())))),
                ("library", Text(Some(names.methods[stack.charged()].library()))),
                ("site", Text(stack.site.map(name))),
                ("stack", Text(Some(&frames))),
                ("wall_ns", Number(Some(Time::from(sample.weight).0))),
                ("cpu_ns", Number(Some(Time::from(sample.cpu().unwrap_or_default()).0))),
            ];
            table.push(&[&self.key()[..], &row].concat())
        })
    }

    pub fn metrics(&self, table: &mut Table) -> Result<()> {
        if !self.request.has_amounts() {
            return Ok(());
        }
        self.request.total_amounts().into_iter().try_for_each(|(metric, amount)| {
            let name = &self.names.symbols[metric.name];
            let row = [("metric", Text(Some(name))), ("amount", Number(Some(amount)))];
            table.push(&[&self.key()[..], &row].concat())
        })
    }
}
