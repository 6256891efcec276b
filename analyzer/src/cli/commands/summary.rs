//! `tracecast summary`.

use anyhow::Result;

use crate::Time;
use crate::analysis::summary::{Summary, TransactionSummary, summary};
use crate::cli::arguments::{Fleet, Output, Selection};
use crate::collect::Breakdown;
use crate::format::{about, grouped, or_missing, percent, quantity};
use crate::view::Column::{Figure, Name};
use crate::view::tables::summary as tables;
use crate::view::{Page, Table};

/// How many statements, locks and N+1 queries the text shows.
const TOP: usize = 10;

/// Show what each kind of request costs, and what it waits for
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tracecast summary shop.tct
  tracecast summary shop.tct --from 30s --format json
  tracecast summary shop.tct --transaction 'GET /owners*'
  tracecast summary traces/ --by node
  tracecast summary traces/ --format csv --table statements")]
pub struct Arguments {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    input: Fleet,
    #[command(flatten)]
    output: Output,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let warnings: fn(&Summary) -> &[String] = |summary| &summary.tally.warnings;
        let summary = |traces: &_| summary(traces, self.selection.glob().as_ref());
        self.output.show_each(&self.input, "transactions", summary, warnings, |page, summary| {
            page.line(summary.tally.describe());
            transactions(page, &summary.transactions);
            splits(page, summary);
            stack_samples(page, summary);
            show(page, tables::counters(&summary.transactions));
            show(page, tables::jdbc_calls(&summary.transactions));
            if summary.tally.counts.is_sampled() {
                page.section(
                    "Requests and their times are exact. ≈ marks what is estimated from the requests \
                     that kept their calls.",
                );
            }
            statements(page, summary);
            resources(page, summary);
            super::memory::gc(page, &summary.gc);
            summary
                .coverage
                .iter()
                .for_each(|coverage| crate::view::recording::coverage(page, coverage));
        })
    }
}

fn transactions(page: &mut Page, transactions: &[TransactionSummary]) {
    page.gap();
    page.show(tables::transactions(transactions));
    for it in transactions
        .iter()
        .filter(|it| it.counts.whole() + it.counts.disturbed_requests < it.counts.requests)
    {
        let so_far = it
            .unfinished_wall_ns
            .zip(it.unfinished_cpu_ns)
            .map(|(wall, cpu)| format!(" The unfinished had taken {wall}, {cpu} of it CPU."));
        let (name, counts, so_far) = (&it.name, it.counts.describe(), so_far.unwrap_or_default());
        let answered = match it.timed_requests - it.counts.whole() {
            0 => String::new(),
            count => format!(", but for the wall time of {} that had answered", grouped(count)),
        };
        page.line(format!(
            "{name}: {counts}; only whole ones are in the figures{answered}.{so_far}"
        ));
    }
}

fn splits(page: &mut Page, summary: &Summary) {
    let transactions = &summary.transactions;
    let splits: Vec<_> = transactions.iter().filter_map(|it| Some((it, it.split?))).collect();
    if splits.is_empty() {
        return;
    }
    // CPU, the run queue and the remainder are always shown; a wait only if something had it.
    let is_shown = |part: &usize| {
        [0, 1, Breakdown::LABELS.len() - 1].contains(part)
            || splits.iter().any(|(_, split)| split.parts()[*part] > Some(Time::ZERO))
    };
    let shown: Vec<usize> = (0..Breakdown::LABELS.len()).filter(is_shown).collect();
    let mut columns = vec![Name("share of wall time")];
    columns.extend(shown.iter().map(|&part| Figure(Breakdown::LABELS[part])));
    let rows = splits.iter().map(|(it, split)| {
        let share = |part: usize| split.parts()[part]?.share_of(split.total()).map(percent);
        let is_estimate = |part: usize| match Breakdown::LABELS[part] {
            "CPU" | "GC pause" => false,
            "run queue" => it.run_queue_requests < it.timed_requests,
            _ => it.estimated || summary.has_sampled_waits(),
        };
        let shares = shown.iter().map(|&part| about(is_estimate(part), or_missing(share(part))));
        [it.name.to_string()].into_iter().chain(shares).collect()
    });
    page.gap();
    page.table(&columns, rows);
    let timed: u64 = transactions.iter().map(|it| it.timed_requests).sum();
    match transactions.iter().map(|it| it.run_queue_requests).sum() {
        0 => page.line("The run queue was not measured: it lies in the waits and the remainder."),
        measured if measured < timed => page.line(format!(
            "The run queue was measured in {}, and is estimated for the others.",
            quantity(measured, "request")
        )),
        _ => {}
    }
}

fn show<R>(page: &mut Page, table: Table<R, String>) {
    if !table.is_empty() {
        page.gap();
        page.show(table);
    }
}

fn statements(page: &mut Page, summary: &Summary) {
    if summary.statements.is_none() {
        page.section(
            "SQL is not recorded at the level `stacks`; record with --level hooks for it.",
        );
    }
    show(page, tables::statements(summary.statements(), TOP));
    more(page, summary.statements().len(), "statements");
    for it in summary.repeated_queries().iter().take(TOP) {
        page.section(format!(
            "N+1 query in {} of {}: {} executions a request (at most {}), {} in all",
            about(it.estimated, quantity(it.requests, "request")),
            it.transaction,
            about(it.estimated, format!("{:.1}", it.mean_executions)),
            grouped(it.max_executions),
            about(it.estimated, it.wall_ns)
        ));
        if !it.path.is_empty() {
            page.line(format!("  from {}", it.path.join(" > ")));
        }
        page.line(format!("  {}", it.sql));
    }
    more(page, summary.repeated_queries().len(), "repeated_queries");
}

fn resources(page: &mut Page, summary: &Summary) {
    show(page, tables::pools(&summary.pools));
    show(page, tables::thread_pools(&summary.thread_pools));
    summary.thread_pools.iter().filter_map(|it| it.finding()).for_each(|it| page.line(it));
    let awaited = summary.locks.iter().take_while(|it| it.wait_ns > Time::ZERO).take(TOP).count();
    show(page, tables::locks(&summary.locks, awaited));
    if awaited > 0 && summary.has_sampled_waits() {
        page.line(tables::ONLY_MONITORS);
    }
    let rest = (summary.locks.len() - awaited) as u64;
    match awaited {
        _ if rest == 0 => {}
        0 => page.section("No wait for a lock was seen. For the holds: --format csv --table locks"),
        _ => page.line(format!("and {} more: --format csv --table locks", grouped(rest))),
    }
}

fn stack_samples(page: &mut Page, summary: &Summary) {
    use crate::view::tables::samples;
    let waits = samples::waits(summary, TOP);
    if !waits.is_empty() {
        page.gap();
        page.show(waits);
    }
    if summary.hot_methods.is_empty() {
        return;
    }
    page.gap();
    page.show(samples::libraries(summary, TOP));
    more(page, summary.libraries.len(), "libraries");
    page.gap();
    page.show(samples::hot_methods(summary, TOP));
    more(page, summary.hot_methods.len(), "hot_methods");
    if !summary.transactions.is_empty() {
        page.gap();
        page.show(samples::libraries_by_transaction(summary));
    }
    if !summary.handlers.is_empty() {
        page.gap();
        page.show(samples::handlers(summary, TOP));
        more(page, summary.handlers.len(), "handlers");
    }
    page.section(samples::SAMPLED);
}

fn more(page: &mut Page, count: usize, table: &str) {
    if count > TOP {
        let rest = grouped((count - TOP) as u64);
        page.line(format!("and {rest} more: --format csv --table {table}"));
    }
}
