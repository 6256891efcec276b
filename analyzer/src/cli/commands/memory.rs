//! `tracecast memory`.

use anyhow::Result;

use crate::analysis::memory::heap::{Gc, HeapReading, Pause};
use crate::analysis::memory::{Frame, LEAST_GENERATIONS, Leak, Memory, Sampling, memory};
use crate::cli::arguments::{Fleet, Output, Selection};
use crate::format::{grouped, or_missing, percent, quantity};
use crate::view::Column::Figure;
use crate::view::tables::memory::{self as tables, OUTSIDE, allocations};
use crate::view::{Page, Table};
use crate::{Time, Traces};

const TEXT_LIMIT: usize = 10;
/// The frames that the text shows of a stack, beyond the application's innermost.
const OUTER_FRAMES: usize = 5;
const TIME_ROWS: f64 = 6.0;

/// Show what is allocated and where, what leaks, and what the collector does
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tracecast record 4711 --task memory -d 5min -o shop.tct
  tracecast memory shop.tct
  tracecast memory shop.tct -t doBuy --stacks
  tracecast memory shop.tct --format csv --table heap")]
pub struct Arguments {
    /// How many classes, sites and stacks to list [default: 10 in text, else all]
    #[arg(short = 'n', long, value_name = "COUNT")]
    limit: Option<usize>,
    /// List the stacks that allocate, too
    #[arg(long)]
    stacks: bool,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    input: Fleet,
    #[command(flatten)]
    output: Output,
}

/// The first rows, and whether more sites follow them.
#[derive(serde::Serialize)]
struct Listed {
    #[serde(flatten)]
    found: Memory,
    #[serde(skip)]
    is_cut: bool,
}

impl Arguments {
    fn list(&self, traces: &Traces, limit: usize) -> Result<Listed> {
        let mut found = memory(traces, self.selection.glob().as_ref())?;
        let is_cut = found.sites.len() > limit;
        found.classes.truncate(limit);
        found.sites.truncate(limit);
        found.stacks.truncate(if self.stacks { limit } else { 0 });
        Ok(Listed { found, is_cut })
    }

    pub fn run(self) -> Result<()> {
        let limit = self.output.limit(self.limit, TEXT_LIMIT);
        let list = |traces: &_| self.list(traces, limit);
        let warnings: fn(&Listed) -> &[String] = |it| &it.found.tally.warnings;
        self.output.show_each(&self.input, "sites", list, warnings, |page, listed| {
            let (found, is_cut) = (&listed.found, listed.is_cut);
            if let Some(sampling) = &found.sampling {
                page.line(describe(sampling));
                leaks(page, found, sampling, limit);
            }
            transactions(page, found);
            samples(page, found, is_cut);
            gc(page, &found.gc);
            if found.heap.iter().all(|it| it.trace == found.heap[0].trace) {
                over_time(page, &found.heap, &found.pauses);
            }
        })
    }
}

fn describe(sampling: &Sampling) -> String {
    format!(
        "{} in {}, one for every {}; {}",
        sampling.allocated_bytes,
        quantity(sampling.samples, "sample"),
        sampling.interval_bytes,
        quantity(sampling.collections, "collection")
    )
}

fn leaks(page: &mut Page, found: &Memory, sampling: &Sampling, limit: usize) {
    if found.leaks.is_empty() && found.unconfirmed_leaks.is_empty() {
        page.section(match sampling.collections >= LEAST_GENERATIONS as u64 {
            true => format!(
                "No leak was found. One that grew by less than {} during the trace may be missed.",
                sampling.least_visible_leak()
            ),
            false => "The trace is too short to show a leak.".to_owned(),
        });
    }
    for (leaks, title) in [(&found.leaks, "Leak"), (&found.unconfirmed_leaks, "Unconfirmed leak")] {
        leaks.iter().take(limit).for_each(|it| leak(page, title, it));
        if leaks.len() > limit {
            page.line(format!("and {} more; -n shows them", leaks.len() - limit));
        }
    }
}

fn leak(page: &mut Page, title: &str, it: &Leak) {
    let site = place(&it.site.method, it.site.line);
    page.section(format!("{title}: {} from {site}", it.site.class));
    it.doubt.inspect(|doubt| page.line(format!("  {}", doubt.explanation())));
    let transaction =
        it.transaction.as_deref().map_or("outside requests".into(), |name| format!("in {name}"));
    page.line(format!(
        "  {} an hour; {} live in {} ({}), {} of it {transaction}",
        it.growth_bytes_per_hour,
        it.live_bytes,
        quantity(it.live_objects, "object"),
        quantity(it.live_samples, "sample"),
        percent(it.transaction_share)
    ));
    page.line(format!("  surviving generations over time: {}", trend(&it.generations_trend)));
    stack(page, &it.stack);
}

fn trend(generations: &[u64]) -> String {
    Vec::from_iter(generations.iter().map(u64::to_string)).join(" ")
}

fn place(method: &str, line: Option<u32>) -> String {
    line.map_or_else(|| method.to_owned(), |line| format!("{method}:{line}"))
}

fn stack(page: &mut Page, frames: &[Frame]) {
    let shown =
        frames.iter().position(|frame| frame.is_application).unwrap_or(0) + 1 + OUTER_FRAMES;
    for frame in frames.iter().take(shown) {
        page.line(format!("    at {}", place(&frame.method, frame.line)));
    }
    if frames.len() > shown {
        page.line(format!("    and {}", quantity((frames.len() - shown) as u64, "more frame")));
    }
}

fn transactions(page: &mut Page, found: &Memory) {
    if found.transactions.iter().all(|it| it.name.is_none()) {
        return;
    }
    page.gap();
    page.show(tables::transactions(found, usize::MAX));
}

fn samples(page: &mut Page, found: &Memory, is_cut: bool) {
    if found.sites.is_empty() {
        return;
    }
    let classes = Table::of(&found.classes).name("class", |it| it.class.to_string());
    let classes = allocations(classes, |it| Some(&it.figures));
    page.gap();
    page.show(classes.label("their trend", |it| trend(&it.figures.generations_trend)));
    let sites = Table::of(&found.sites)
        .name("site", |it| place(&it.site.method, it.site.line))
        .name("class", |it| it.site.class.to_string());
    page.gap();
    page.show(allocations(sites, |it| Some(&it.figures)));
    let more = if is_cut { " -n shows more rows." } else { "" };
    page.line(format!("gens: surviving generations, the different ages among live objects.{more}"));
    for it in &found.stacks {
        let (bytes, transaction) = (it.figures.allocated_bytes, it.transaction.as_deref());
        page.section(format!("{bytes} of {}, {}", it.class, transaction.unwrap_or(OUTSIDE)));
        stack(page, &it.stack);
    }
}

pub fn gc(page: &mut Page, gc: &Gc) {
    let pauses = match (gc.mean_pause_ns, gc.max_pause_ns, gc.paused_share) {
        (Some(mean), Some(max), Some(share)) => format!(
            "{}, {} of the time; mean {mean}, longest {max}",
            quantity(gc.pauses, "pause"),
            percent(share)
        ),
        _ => "no pauses".to_owned(),
    };
    let heap = [
        gc.allocated_bytes_per_second.map(|rate| format!("{rate} allocated a second")),
        gc.max_used_bytes
            .zip(gc.limit_bytes)
            .map(|(used, all)| format!("up to {used} of {all} used")),
        gc.used_after_pause_bytes.map(|used| format!("{used} after the last pause")),
    ];
    let heap = Vec::from_iter(heap.into_iter().flatten()).join("; ");
    page.gap();
    page.facts([("GC", pauses), ("heap", heap)].into_iter().filter(|(_, fact)| !fact.is_empty()));
}

/// One trace, in a few equal periods.
fn over_time(page: &mut Page, heap: &[HeapReading], pauses: &[Pause]) {
    let Some((first, last)) = heap.first().zip(heap.last()) else { return };
    let length = last.at_ns.less(first.at_ns) / TIME_ROWS;
    let period =
        |at: Time| at.less(first.at_ns).share_of(length).unwrap_or(0.0).min(TIME_ROWS - 1.0) as u32;
    let rows = (0..TIME_ROWS as u32).map(|number| {
        let readings = Vec::from_iter(heap.iter().filter(|it| period(it.at_ns) == number));
        let lengths =
            || pauses.iter().filter(|it| period(it.start_ns) == number).map(|it| it.length_ns);
        let after = readings.iter().rfind(|it| it.after_pause).map(|it| it.used_bytes);
        let most = readings.iter().map(|it| it.used_bytes).max_by(|a, b| a.0.total_cmp(&b.0));
        vec![
            (first.at_ns + length * f64::from(number)).to_string(),
            grouped(lengths().count() as u64),
            lengths().sum::<Time>().to_string(),
            or_missing(after),
            or_missing(most),
            or_missing(readings.last().map(|it| it.committed_bytes)),
        ]
    });
    page.gap();
    page.table(
        &["from", "pauses", "paused", "used after one", "most used", "committed"].map(Figure),
        rows,
    );
}
