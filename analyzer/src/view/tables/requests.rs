//! The tables of `profile`, `slow`, `why` and `threads`.

use crate::Time;
use crate::analysis::profile::Row;
use crate::analysis::slow::RequestRow;
use crate::analysis::threads::ThreadRow;
use crate::analysis::why::Difference;
use crate::format::{MISSING, about, estimate, grouped, number, or_missing};
use crate::view::explanation::outcome;
use crate::view::{Cell, Table};

pub fn categories<'a, C: Cell>(
    rows: impl IntoIterator<Item = &'a Row>,
    is_estimate: bool,
) -> Table<&'a Row, C> {
    let all = |row: &Row, time| about(is_estimate, estimate(time, row.transaction_uncertainty_ns));
    let each = |row: &Row, time: Option<Time>| {
        let time = time.map(|time| estimate(time, row.transaction_uncertainty_ns / row.count));
        about(is_estimate, or_missing(time))
    };
    Table::of(rows)
        .when(C::IS_HTML, |table| table.label("category", |it| it.category.clone()))
        .when(!C::IS_HTML, |table| table.name("category", |it| C::code(&it.category)))
        .figure("count", |it| about(is_estimate, number(it.count)))
        .figure("CPU each", |it| each(it, it.cpu_ns))
        .figure("wall each", |it| each(it, it.wall_ns))
        .figure("CPU", |it| all(it, it.transaction_cpu_ns))
        .figure("wall", |it| all(it, it.transaction_wall_ns))
}

pub fn slowest<'a, C: Cell>(all: &[&'a RequestRow]) -> Table<&'a RequestRow, C> {
    Table::of(all.iter().copied())
        .figure(C::either("id", "request"), |it| it.id.0)
        .figure("at", |it| or_missing(it.start_ns))
        .figure("wall", |it| it.wall_ns)
        .figure("CPU", |it| or_missing(it.cpu_ns))
        .when(!C::IS_HTML || all.iter().any(|it| it.split.is_some()), |table| {
            table.label("mostly", |it| or_missing(it.mostly()))
        })
        .name("status", |it| or_missing(outcome(it)).into())
        .subject("transaction", |it| C::transaction(&it.transaction))
        .when(all.iter().any(|it| it.trace_id.is_some()), |table| {
            table.label("traceparent", |it| or_missing(it.trace_id.as_ref()))
        })
        .when(all.iter().any(|it| it.trace != all[0].trace), |table| {
            table.label("trace", |it| it.trace.clone())
        })
}

pub fn differences<C: Cell>(
    all: &[Difference],
    name: impl Fn(&Difference) -> C,
) -> Table<&Difference, C> {
    Table::of(all)
        .figure("self wall", |it| it.self_wall_ns)
        .figure("typical", |it| or_missing(it.typical_self_wall_ns))
        .figure("calls", |it| grouped(it.calls))
        .figure("typical", |it| or_missing(it.typical_calls.map(number)))
        .subject("the calls that differ most", |it| name(it))
}

pub fn threads<C: Cell>(all: &[ThreadRow]) -> Table<&ThreadRow, C> {
    Table::of(all)
        .name("thread", |it| it.name.clone().into())
        .figure("CPU", |it| or_missing(it.total.cpu_ns))
        .figure("run queue", |it| or_missing(it.total.run_queue_ns))
        .figure(C::either("segments", "segments of requests"), |it| grouped(it.segments))
        .figure(C::either("in them", "time in them"), |it| {
            it.total.in_requests_ns.values().copied().sum::<Time>()
        })
        .when(all.iter().any(|it| it.busiest_method.is_some()), |table| {
            table.name("busiest method", |it| {
                C::short(it.busiest_method.as_deref().unwrap_or(MISSING))
            })
        })
}
