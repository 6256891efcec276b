//! The tables of `native` and `phases`.

use crate::analysis::metrics::Values;
use crate::analysis::native::{NativeMethod, Upcall};
use crate::analysis::phases::{Anova, Phases, Usage, Variation};
use crate::format::{MISSING, estimate, grouped, number, or_missing, percent};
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

fn measure(it: &Variation) -> String {
    if &*it.measure == "cpu_ns" { "CPU a call".to_owned() } else { metric_heading(&it.measure) }
}

fn varied(phases: &Phases) -> impl Iterator<Item = &Variation> {
    phases.variation.iter().filter(|it| it.within_cov.or(it.between_cov).is_some())
}

/// A row of [`variation`].
pub enum Varying<'a> {
    Phase(&'a str, &'a Values),
    Within,
    Between,
}

/// It has no rows if nothing varies.
pub fn variation<C: Cell>(phases: &Phases) -> Table<Varying<'_>, C> {
    let own = phases.phases.iter().map(|it| Varying::Phase(&it.method, &it.cov));
    let rows = own.chain([Varying::Within, Varying::Between]);
    Table::of(rows.filter(|_| varied(phases).next().is_some()))
        .name("coefficient of variation", |row| match row {
            Varying::Phase(method, _) => C::short(method),
            Varying::Within => "(within phases)".to_owned().into(),
            Varying::Between => "(between phases)".to_owned().into(),
        })
        .each(varied(phases), |table, it| {
            table.figure(&measure(it), |row| {
                let coefficient = match row {
                    Varying::Phase(_, own) => own.get(&it.measure),
                    Varying::Within => it.within_cov,
                    Varying::Between => it.between_cov,
                };
                or_missing(coefficient.map(percent))
            })
        })
}

pub fn analysis_of_variance<C: Cell>(phases: &Phases) -> Table<(&Variation, Anova), C> {
    Table::of(varied(phases).filter_map(|it| Some((it, it.anova?))))
        .name("analysis of variance", |(it, _)| measure(it).into())
        .figure("F", |(_, it)| it.f.map_or_else(|| MISSING.to_owned(), number))
        .figure("degrees", |(_, it)| {
            format!("{}, {}", grouped(it.between_degrees), grouped(it.within_degrees))
        })
        .figure(
            "p",
            |(_, it)| if it.p < 0.001 { "<0.001".to_owned() } else { format!("{:.3}", it.p) },
        )
        .figure("eta squared", |(_, it)| percent(it.eta_squared))
        .figure("omega squared", |(_, it)| percent(it.omega_squared))
}
