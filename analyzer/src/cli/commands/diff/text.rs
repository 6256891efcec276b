//! A comparison in words and tables.

use crate::analysis::diff::{
    ALLOCATED, CLIENT_ERRORS, CPU, Change, Diff, ERRORS, Figures, TransactionDiff, Verdict, WALL,
};
use crate::analysis::memory::Bytes;
use crate::format::{MISSING, grouped, or_missing, percent, quantity};
use crate::view::Column::{self, Figure, Label, Name};
use crate::view::{Page, Tone, metric_figure, metric_heading};

/// How many changes of methods, and of statements, text shows unasked.
const TEXT_LIMIT: usize = 20;
const COLUMNS: [Column<'_>; 6] =
    [Label(""), Figure("before"), Figure("after"), Figure("change"), Figure("noise"), Label("")];

/// With `all`, the figures within the noise too.
pub fn text(page: &mut Page, diff: &Diff, all: bool) {
    errors(diff).into_iter().for_each(|line| page.line(line));
    page.gap();
    page.facts(sides(diff));
    for table in tables(diff, all) {
        table.print(page, if all { usize::MAX } else { TEXT_LIMIT });
    }
    page.gap();
    conclusions(diff).into_iter().for_each(|line| page.line(line));
}

pub fn failures(diff: &Diff) -> impl Iterator<Item = String> {
    diff.failures.iter().map(|it| {
        let [_, before, after, change, ..] = cells(&it.figure, &it.change);
        let (figure, limit) = (heading(&it.figure), percent(it.limit));
        format!(
            "{figure} of {} went from {before} to {after} ({change}, limit {limit})",
            it.transaction
        )
    })
}

/// The transactions whose share of errors changed, the rises first. They come before all else.
pub fn errors(diff: &Diff) -> Vec<String> {
    let mut lines = Vec::new();
    for verdict in [Verdict::Higher, Verdict::Lower] {
        for (figure, verb) in [(ERRORS, "fails"), (CLIENT_ERRORS, "answers 4xx")] {
            for row in &diff.transactions {
                let change = row.figures.get(figure).filter(|it| it.verdict == verdict);
                let Some(Change { before, after: Some(after), .. }) = change else { continue };
                let before = before.map_or_else(
                    || "and is new".to_owned(),
                    |share| format!("against {} before", percent(share)),
                );
                let requests = quantity(row.answered_requests.after, "request");
                lines.push(format!(
                    "{} {verb} in {} of {requests}, {before}.",
                    row.name,
                    percent(*after)
                ));
            }
        }
    }
    lines
}

pub fn sides(diff: &Diff) -> [(&'static str, String); 2] {
    [("before", &diff.before), ("after", &diff.after)].map(|(label, side)| {
        let launches = if side.launches == 1 { "launch" } else { "launches" };
        (label, format!("{} in {} {launches}", side.tally.describe(), side.launches))
    })
}

pub struct Table {
    /// The JSON key of its rows.
    pub key: &'static str,
    pub columns: Vec<Column<'static>>,
    pub rows: Vec<(Tone, Vec<String>)>,
}

impl Table {
    /// A row for each figure that `is_shown`, after the names of its subject.
    fn of<'a>(
        key: &'static str,
        headings: &[&'static str],
        subjects: impl Iterator<Item = (Vec<&'a str>, &'a Figures)>,
        is_shown: impl Fn(&str, &Change) -> bool,
    ) -> Self {
        let mut rows = Vec::new();
        for (names, figures) in subjects {
            let mut shown =
                Vec::from_iter(figures.0.iter().filter(|(name, it)| is_shown(name, it)));
            shown.sort_by_key(|(figure, change)| !(is_share(figure) && change.is_real()));
            for (figure, change) in shown {
                let tone = match change.verdict {
                    Verdict::Higher => Tone::Bad,
                    Verdict::Lower => Tone::Good,
                    Verdict::Noise | Verdict::Unknown => Tone::Plain,
                };
                let names = names.iter().map(|name| (*name).to_owned());
                rows.push((tone, names.chain(cells(figure, change)).collect()));
            }
        }
        Self { key, columns: headings.iter().map(|it| Name(it)).chain(COLUMNS).collect(), rows }
    }

    fn print(mut self, page: &mut Page, limit: usize) {
        let limit = if self.key == "transactions" { usize::MAX } else { limit };
        let rest = self.rows.len().saturating_sub(limit);
        if !self.rows.is_empty() {
            self.rows.truncate(limit);
            page.gap();
            page.toned_table(&self.columns, self.rows);
        }
        if rest > 0 {
            page.line(format!(
                "and {} more: --format csv --table {}",
                grouped(rest as u64),
                self.key
            ));
        }
    }
}

/// A transaction's times are always shown, and the rest if it changed.
pub fn tables(diff: &Diff, all: bool) -> [Table; 4] {
    let mut compared =
        Vec::from_iter(diff.transactions.iter().filter(|it| it.answered_requests.has_both()));
    compared
        .sort_by_key(|it| it.figures.get(ERRORS).is_none_or(|it| it.verdict != Verdict::Higher));
    let transactions = compared.into_iter().map(|it| (vec![&*it.name], &it.figures));
    let methods = diff.methods.iter().map(|it| (vec![&*it.transaction, &it.method], &it.figures));
    let statements =
        diff.statements.iter().map(|it| (vec![&*it.transaction, &it.sql], &it.figures));
    let libraries =
        diff.libraries.iter().map(|it| (vec![&*it.transaction, &it.library], &it.figures));
    let changed = |_: &str, change: &Change| all || change.is_real();
    [
        Table::of("transactions", &["per request"], transactions, |figure, change| {
            [WALL, CPU].contains(&figure) || changed(figure, change)
        }),
        Table::of("methods", &["per request", "method"], methods, changed),
        Table::of("statements", &["per request", "SQL"], statements, changed),
        Table::of("libraries", &["per request", "library (sampled)"], libraries, changed),
    ]
}

fn heading(figure: &str) -> String {
    match figure {
        ALLOCATED => "allocated".to_owned(),
        CLIENT_ERRORS => "4xx".to_owned(),
        _ => metric_heading(figure).replace("cpu", "CPU"),
    }
}

fn is_share(figure: &str) -> bool {
    [ERRORS, CLIENT_ERRORS].contains(&figure)
}

fn amount(figure: &str, value: f64) -> String {
    match figure {
        ALLOCATED => Bytes(value).to_string(),
        _ if is_share(figure) => percent(value),
        _ => metric_figure(figure, value),
    }
}

/// The cells under [`COLUMNS`].
fn cells(figure: &str, it: &Change) -> [String; 6] {
    let shown = |value: Option<f64>| or_missing(value.map(|value| amount(figure, value)));
    let change = match it.change {
        Some(share) => format!("{:+.1}%", share * 100.0),
        None if it.difference() > 0.0 || it.verdict == Verdict::Higher => "new".to_owned(),
        None => MISSING.to_owned(),
    };
    let margin = it.margin.zip(it.before.filter(|&before| before > 0.0));
    let margin =
        or_missing(margin.map(|(margin, before)| format!("±{}", percent(margin / before))));
    let verdict = match it.verdict {
        Verdict::Higher => "higher",
        Verdict::Lower => "lower",
        Verdict::Noise => "",
        Verdict::Unknown => "unknown",
    };
    [heading(figure), shown(it.before), shown(it.after), change, margin, verdict.to_owned()]
}

pub fn conclusions(diff: &Diff) -> Vec<String> {
    let rows = || diff.transactions.iter();
    let verdicts = || rows().flat_map(|it| &it.figures.0).map(|(_, change)| change.verdict);
    let mut lines = vec![match diff.changes {
        0 if verdicts().all(|it| it == Verdict::Unknown) => "Nothing could be compared.".to_owned(),
        0 if diff.is_too_noisy() => {
            "The comparison could not tell: the noise is large enough to hide a rise.".to_owned()
        }
        0 => "Nothing changed by more than its noise.".to_owned(),
        count => format!("{} changed by more than the noise.", quantity(count as u64, "figure")),
    }];
    let mut list = |label: &str, is_listed: &dyn Fn(&&TransactionDiff) -> bool| {
        let names = Vec::from_iter(rows().filter(is_listed).map(|it| &*it.name));
        lines.extend((!names.is_empty()).then(|| format!("{label}: {}", names.join(", "))));
    };
    list("Only before", &|it| it.answered_requests.after == 0);
    list("Only after", &|it| it.answered_requests.before == 0);
    list("Costs are those of the requests that succeeded", &|it| it.only_successful);
    list("Too few requests to judge times", &|it| {
        let is_unknown = it.figures.get(WALL).is_some_and(|it| it.verdict == Verdict::Unknown);
        is_unknown && it.requests.has_both()
    });
    if diff.methods.iter().any(|it| it.sampled && it.figures.real().next().is_some()) {
        lines.push(
            "The times of methods without probes are estimates from stack samples.".to_owned(),
        );
    }
    let before: u64 = rows().map(|it| it.warm_up_requests.before).sum();
    let after: u64 = rows().map(|it| it.warm_up_requests.after).sum();
    if before + after > 0 {
        let (before, after) = (quantity(before, "request"), grouped(after));
        lines.push(format!("Left out as warm-up: {before} before, and {after} after."));
    }
    if diff.before.launches + diff.after.launches < 4 {
        lines.push(format!(
            "Times are assumed to differ by {} between launches; to measure that, give folders \
             with three or more each.",
            percent(diff.noise)
        ));
    }
    lines
}
