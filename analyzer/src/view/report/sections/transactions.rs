//! Each kind of request: its figures, its time split and its latencies.

use std::collections::BTreeMap;

use super::waits::stack;
use crate::Time;
use crate::analysis::heat_map::{HeatMap, row_start};
use crate::analysis::summary::{Summary, TransactionSummary};
use crate::format::{grouped, or_missing, percent, quantity};
use crate::view::Cell;
use crate::view::report::axis::{self, Axis};
use crate::view::report::lanes::Lanes;
use crate::view::report::paint::Paint;
use crate::view::report::plot::Plot;
use crate::view::report::section::cards;
use crate::view::report::{Figures, Html, Section};
use crate::view::tables::summary as tables;

/// How many transactions get charts.
const CHARTED: usize = 48;
/// How many a finding names.
const NAMED: usize = 3;
/// On a histogram, a rule this close to the last, in percent, would hide its label.
const CLOSEST_RULE: f64 = 9.0;

/// A transaction's name, which leads to its calls.
pub fn link(name: &str) -> Html {
    Html::transaction(name)
}

fn cpu(it: &TransactionSummary) -> Time {
    it.mean_cpu_ns.unwrap_or_default() * it.counts.whole() as f64
        + it.unfinished_cpu_ns.unwrap_or_default()
}

pub fn finding(summary: &Summary) -> Option<Html> {
    let all = &summary.transactions;
    let share = |it, of: fn(&TransactionSummary) -> Time| {
        of(it).share_of(all.iter().map(of).sum()).map(percent)
    };
    let first = all.first()?;
    let mut text = vec![html!(
        "{} takes <b>{}</b> of the time spent in requests, and {} of their CPU time.",
        link(&first.name),
        share(first, TransactionSummary::total_wall)?,
        or_missing(share(first, cpu))
    )];
    text.push(match (first.mean_wall_ns, first.p99_wall_ns) {
        (Some(mean), _) if first.timed_requests == 1 => html!("Its one request took {}.", mean),
        (Some(mean), Some(p99)) => html!(
            "Its {} took {} on average, and 99% of them at most {}.",
            quantity(first.timed_requests, "request"),
            mean,
            p99
        ),
        _ => html!("It had run for {} when the trace stopped.", first.total_wall()),
    });
    let next = all.iter().take(NAMED).skip(1);
    let next = next.map(|it| {
        html!("{} ({})", link(&it.name), or_missing(share(it, TransactionSummary::total_wall)))
    });
    let verb = if all.len() == 2 { "comes" } else { "come" };
    text.extend((all.len() > 1).then(|| html!("Next {} {}.", verb, Html::list(next))));
    let busiest = all.iter().min_by(|a, b| cpu(a).descending(cpu(b)));
    text.extend(busiest.filter(|it| it.name != first.name).map(|it| {
        html!("{} takes the most CPU time: {}.", link(&it.name), or_missing(share(it, cpu)))
    }));
    Some(text.into_iter().collect())
}

pub fn errors(summary: &Summary) -> Option<Html> {
    let worst = summary.transactions.iter().rev().max_by_key(|it| it.errors)?;
    let errors: u64 = summary.transactions.iter().map(|it| it.errors).sum();
    (errors > 0).then(|| {
        html!(
            "<b>{}</b> threw or answered with a status of 500 or above. {} has the most: {} of its {}.",
            quantity(errors, "request"),
            link(&worst.name),
            grouped(worst.errors),
            grouped(worst.counts.requests)
        )
    })
}

pub fn section(figures: &Figures) -> Section {
    let mut section = Section::new("transactions", "Transactions");
    let all = &figures.summary.transactions;
    if all.is_empty() {
        return super::without_requests(section);
    }
    table(&mut section, all);
    counters(&mut section, all);
    let timed = Vec::from_iter(all.iter().filter(|it| it.timed_requests > 0));
    if !timed.is_empty() {
        let charted = &timed[..timed.len().min(CHARTED)];
        splits(&mut section, charted);
        histograms(&mut section, charted, &figures.heat_map);
        section.rest(charted.len(), timed.len(), "tracecast summary");
    }
    section
}

fn table(section: &mut Section, all: &[TransactionSummary]) {
    section.show(tables::transactions(all));
    section.note(
        "The share is that of the time spent in all requests. CPU and wall are means over whole \
         requests. A time after ~ is smaller than its uncertainty.",
    );
    for it in all.iter().filter(|it| it.counts.whole() < it.counts.requests).take(CHARTED) {
        section.note(html!("{}: {}.", Html::code(&it.name), it.counts.describe()));
    }
}

fn counters(section: &mut Section, all: &[TransactionSummary]) {
    let table = tables::counters(all);
    if !table.is_empty() {
        section.heading("Counters, for the mean request");
        section.show(table);
    }
}

fn splits(section: &mut Section, all: &[&TransactionSummary]) {
    section.heading("Where the mean request's time goes");
    let longest = all.iter().filter_map(|it| it.mean_wall_ns).fold(Time::ZERO, Time::max);
    let (mut times, mut shares) =
        (Lanes::new(Axis::between(0.0, longest.0, axis::time)), Lanes::of_shares());
    for (it, split) in all.iter().filter_map(|it| Some((it, it.split?))) {
        times.lane(Html::code(&it.name), split.total());
        stack(&mut times, &split.parts(), Time(1.0));
        shares.lane(Html::code(&it.name), split.total());
        stack(&mut shares, &split.parts(), split.total());
    }
    section.add(times.html());
    section.add(html!("<details><summary>The same as shares</summary>{}</details>", shares.html()));
}

/// Requests by the row of their wall time.
type Histogram = BTreeMap<u16, u64>;

fn histograms(section: &mut Section, all: &[&TransactionSummary], map: &HeatMap) {
    let mut histograms = BTreeMap::<&str, Histogram>::new();
    for (key, cell) in &map.cells {
        let histogram = histograms.entry(&map.trees[key.transaction].transaction).or_default();
        *histogram.entry(key.row).or_default() += cell.requests;
    }
    let all = all.iter().filter_map(|it| Some((*it, histograms.get(&*it.name)?)));
    let rows = all.clone().flat_map(|(_, it)| it.keys().copied());
    let [low, high] = [rows.clone().min(), rows.max()].map(Option::unwrap_or_default);
    let x = Axis::logarithmic(row_start(low).0, row_start(high + 1).0, axis::time);
    section.heading("Latency");
    section.add(cards(all.map(|(it, histogram)| {
        let [p50, p99] = [it.p50_wall_ns, it.p99_wall_ns].map(or_missing);
        let note = format!("{}; p50 {p50}, p99 {p99}", quantity(it.timed_requests, "request"));
        let title = Html::link("time", &[("transaction", &it.name)], Html::code(&it.name));
        (title, note, histogram_plot(it, histogram, x))
    })));
}

fn histogram_plot(it: &TransactionSummary, histogram: &Histogram, x: Axis) -> Html {
    let most = histogram.values().copied().max().unwrap_or_default();
    let y = Axis::up_to(most.max(3) as f64, axis::count);
    let mut plot = Plot::new(format!("Requests of {} by wall time", it.name), x, y).small();
    for (&row, &count) in histogram {
        let (from, to) = (row_start(row), row_start(row + 1));
        let title = format!("{} from {from} to {to}", quantity(count, "request"));
        plot.bar(&Paint::series(0, ""), (from.0, to.0), count as f64, title);
    }
    if let Some((p50, p99)) = it.p50_wall_ns.zip(it.p99_wall_ns) {
        let is_apart = x.place(p99.0).0 - x.place(p50.0).0 > CLOSEST_RULE;
        plot.upright(p50.0, "p50");
        plot.upright(p99.0, if is_apart { "p99" } else { "" });
    }
    plot.html()
}
