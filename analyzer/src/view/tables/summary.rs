//! The tables of `summary`.

use crate::Time;
use crate::analysis::resources::{Lock, Pool};
use crate::analysis::statements::{JdbcCalls, Statement};
use crate::analysis::summary::TransactionSummary;
use crate::analysis::thread_pools::{Kind, ThreadPool};
use crate::format::{MISSING, about, estimate, grouped, number, or_missing, percent};
use crate::view::{Cell, MetricCells, Table};

pub fn transactions<C: Cell>(all: &[TransactionSummary]) -> Table<&TransactionSummary, C> {
    let whole = all.iter().map(TransactionSummary::total_wall).sum();
    let mean = |it: &TransactionSummary, mean: Option<Time>| {
        or_missing(mean.map(|mean| estimate(mean, it.uncertainty_ns.unwrap_or_default())))
    };
    Table::of(all)
        .name("transaction", |it| C::transaction(&it.name))
        .when(C::IS_HTML, |table| {
            table.figure("share", |it| or_missing(it.total_wall().share_of(whole).map(percent)))
        })
        .figure("requests", |it| grouped(it.counts.requests))
        .when(all.iter().any(|it| it.periodic), |table| {
            table.figure("job, every", |it| match it.period_ns {
                None if !it.periodic => String::new(),
                period => or_missing(period),
            })
        })
        .figure("errors", |it| grouped(it.errors))
        .figure("4xx", |it| grouped(it.client_errors))
        .figure("CPU", |it| mean(it, it.mean_cpu_ns))
        .figure("wall", |it| mean(it, it.mean_wall_ns))
        .figure("p50", |it| or_missing(it.p50_wall_ns))
        .figure("p90", |it| or_missing(it.p90_wall_ns))
        .figure("p99", |it| or_missing(it.p99_wall_ns))
        .figure("max", |it| or_missing(it.max_wall_ns))
        .when(!C::IS_HTML, |table| table.figure("alloc", |it| or_missing(it.mean_allocated_bytes)))
}

/// It has no rows if nothing was counted.
pub fn counters<C: Cell>(all: &[TransactionSummary]) -> Table<&TransactionSummary, C> {
    Table::of(all.iter().filter(|it| !it.used.mean_metrics.0.is_empty()))
        .name(C::either("used by a request", "transaction"), |it| C::transaction(&it.name))
        .metrics(|it| MetricCells::of_means(&it.used))
}

pub fn jdbc_calls<C: Cell>(
    all: &[TransactionSummary],
) -> Table<(&TransactionSummary, JdbcCalls), C> {
    let rows = all.iter().filter_map(|it| Some((it, it.jdbc_calls?)));
    Table::of(rows.filter(|(_, calls)| *calls != JdbcCalls::default()))
        .name(C::either("JDBC calls a request", "transaction"), |it| C::transaction(&it.0.name))
        .figure("statements", |(it, calls)| about(it.estimated, number(calls.execute)))
        .figure("prepare", |(it, calls)| about(it.estimated, number(calls.prepare)))
        .figure("fetch", |(it, calls)| about(it.estimated, number(calls.fetch)))
        .figure("commit", |(it, calls)| about(it.estimated, number(calls.commit)))
        .figure("connect", |(it, calls)| about(it.estimated, number(calls.connect)))
        .figure("other", |(it, calls)| about(it.estimated, number(calls.other)))
}

pub fn statements<C: Cell>(all: &[Statement], limit: usize) -> Table<&Statement, C> {
    let whole = all.iter().map(|it| it.wall_ns).sum();
    Table::of(all.iter().take(limit))
        .when(C::IS_HTML, |table| {
            table.figure("share", |it| {
                about(it.estimated, or_missing(it.wall_ns.share_of(whole).map(percent)))
            })
        })
        .figure("executions", |it| about(it.estimated, grouped(it.executions)))
        .when(C::IS_HTML, |table| {
            table.figure("threw", |it| about(it.estimated, grouped(it.exceptions)))
        })
        .figure("wall", |it| about(it.estimated, it.wall_ns))
        .figure("each", |it| about(it.estimated, or_missing(it.wall_ns.per(it.executions))))
        .subject(C::either("SQL", "statement"), |it| C::code(&it.sql))
}

pub fn pools<C: Cell>(all: &[Pool]) -> Table<&Pool, C> {
    Table::of(all)
        .name("pool", |it| C::short(&it.pool))
        .figure("size", |it| or_missing(it.size))
        .figure("borrows", |it| about(it.estimated, or_missing(it.borrows.map(grouped))))
        .figure("mean wait", |it| about(it.estimated, or_missing(it.mean_wait_ns)))
        .figure("max wait", |it| or_missing(it.max_wait_ns))
        .figure("mean hold", |it| about(it.estimated, or_missing(it.mean_hold_ns)))
        .figure("max hold", |it| or_missing(it.max_hold_ns))
}

pub fn thread_pools<C: Cell>(all: &[ThreadPool]) -> Table<&ThreadPool, C> {
    Table::of(all)
        .name("thread pool", |it| C::short(&it.pool))
        .label("is", |it| match it.kind {
            Kind::Server => "the server's",
            Kind::Executor => "an executor",
            Kind::EventLoop => "an event loop",
        })
        .figure("size", |it| grouped(it.size.into()))
        .figure("tasks", |it| grouped(it.tasks))
        .figure("busy", |it| or_missing(it.utilization.map(percent)))
        .figure("mean wait", |it| or_missing(it.mean_wait_ns))
        .figure("blocked", |it| or_missing(it.blocked_ns))
        .name("threads like", |it| C::code(it.thread.as_deref().unwrap_or(MISSING)))
}

pub const ONLY_MONITORS: &str = "At the level stacks, this table has only monitors. Waits for other locks are among the sampled waits.";

pub fn locks<C: Cell>(all: &[Lock], limit: usize) -> Table<&Lock, C> {
    Table::of(all.iter().take(limit))
        .name("lock", |it| C::short(&it.lock))
        .name("used in", |it| C::short(it.site.as_deref().unwrap_or(MISSING)))
        .figure("waits", |it| about(it.estimated, grouped(it.waits)))
        .figure("waited", |it| about(it.estimated, it.wait_ns))
        .when(C::IS_HTML, |table| table.figure("max wait", |it| it.max_wait_ns))
        .figure(C::either("holds/req", "holds a request"), |it| {
            about(it.estimated, or_missing(it.holds_per_request.map(number)))
        })
        .figure("mean hold", |it| about(it.estimated, or_missing(it.mean_hold_ns)))
        .figure("max hold", |it| or_missing(it.max_hold_ns))
}
