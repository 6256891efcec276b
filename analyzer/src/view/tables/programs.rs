//! The tables of `native` and `phases`.

use crate::analysis::native::{NativeMethod, Upcall};
use crate::analysis::phases::{Phases, Usage};
use crate::format::{estimate, grouped, number, or_missing, percent};
use crate::view::{Cell, Table, metric_heading};

pub fn native_methods<C: Cell>(
    all: &[NativeMethod],
    name: impl Fn(&NativeMethod) -> C,
) -> Table<&NativeMethod, C> {
    let library = |it: &&NativeMethod| or_missing(it.library.as_ref());
    Table::of(all)
        .when(C::IS_HTML, |table| table.label("library", library))
        .figure("calls", |it| grouped(it.calls))
        .figure("CPU", |it| estimate(it.cpu_ns, it.uncertainty_ns))
        .figure("wall", |it| estimate(it.wall_ns, it.uncertainty_ns))
        .subject(C::either("native method", "method"), |it| name(it))
        .when(!C::IS_HTML, |table| table.label("library", library))
}

pub fn upcalls<C: Cell>(all: &[Upcall], name: impl Fn(&Upcall) -> C) -> Table<&Upcall, C> {
    Table::of(all)
        .figure("calls", |it| grouped(it.calls))
        .figure("CPU", |it| estimate(it.cpu_ns, it.uncertainty_ns))
        .figure("wall", |it| estimate(it.wall_ns, it.uncertainty_ns))
        .subject(C::either("upcall", "method"), |it| name(it))
}

/// A phase, with its calls, or another part of the program.
pub struct Part<'a> {
    pub name: &'a str,
    pub calls: Option<u64>,
    pub usage: &'a Usage,
}

pub fn parts<C: Cell>(phases: &Phases) -> Vec<Part<'_>> {
    let own = phases.phases.iter().map(|it| (&*it.method, Some(it.calls), &it.usage));
    let collector = C::either("(garbage collector)", "the garbage collector");
    let others = [
        (C::either("(outside phases)", "outside phases"), None, &phases.outside),
        (C::either("(program)", "the program"), None, &phases.program),
    ];
    let all = own.chain(phases.collector.iter().map(|it| (collector, None, &it.usage)));
    all.chain(others).map(|(name, calls, usage)| Part { name, calls, usage }).collect()
}

/// `mark` shows a rate, and whether it is clearly above the program's.
pub fn bottlenecks<'a, C: Cell>(
    phases: &'a Phases,
    name: impl Fn(&Part<'a>) -> C,
    mark: impl Fn(String, bool) -> C,
) -> Table<Part<'a>, C> {
    let rates = phases.program.rates.0.iter().filter(|(_, rate)| rate.is_some());
    Table::of(parts::<C>(phases))
        .name("phase", name)
        .figure("calls", |it| it.calls.map_or(C::either("", "-").to_owned(), grouped))
        .figure("CPU", |it| it.usage.cpu_ns)
        .figure("share", |it| or_missing(it.usage.cpu_share.map(percent)))
        .each(rates, |table, (rate, _)| {
            table.marked_figure(
                &(metric_heading(rate) + C::either(" ", "")),
                |Part { usage, .. }| {
                    mark(
                        or_missing(usage.rates.get(rate).map(number)),
                        usage.bottlenecks.contains(rate),
                    )
                },
            )
        })
}
