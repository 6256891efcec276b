//! The load in a load test's results or an access log: its busiest period, mix and bursts.
//!
//! The files are read twice: once to find the period, and once for what happened in it. So memory
//! grows with the seconds that they cover, and not with their requests.

mod bursts;
pub mod comparison;
mod period;
mod routes;
mod tally;

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use chrono::{FixedOffset, SecondsFormat};
use serde::Serialize;
use tracecast_control::{Naming, Rules};
use tracecast_simulator::{Arrivals, Assumption, AssumptionKind, Bursts, Load, Model};

pub use self::period::During;
use self::period::{Counts, FINE_SLICE, Period};
use self::routes::{Match, Routes};
pub use self::tally::Unmatched;
use self::tally::{Listing, Tally};
use crate::Time;
use crate::format::{grouped, number, percent, quantity};
use crate::input::load_file::{self, Format, Hints, SECOND};
use crate::input::progress::Pass;

/// A longer period has slices of a second, so that a model file stays one that people can read.
const MOST_FINE_SLICES: i64 = 1200;
const NAMED_IN_TEXT: usize = 10;

/// Which load to take from which files.
pub struct Question {
    pub files: Vec<PathBuf>,
    pub hints: Hints,
    pub during: Option<During>,
    /// The length of the period, in whole seconds.
    pub peak: Duration,
    /// Prefixes of paths in the files, and what the server has in their place.
    pub rewrites: Vec<(String, String)>,
}

/// The busiest period. Its figures are of the requests that have a transaction.
#[derive(Clone, Debug, Serialize)]
pub struct Traffic {
    pub files: Vec<PathBuf>,
    pub format: Format,
    /// In RFC 3339, by the files' clock.
    pub started_at: String,
    pub length_ns: Time,
    pub requests: u64,
    pub rate: f64,
    /// That of the busiest second, without what is chance. `None` if there are no bursts.
    pub burst_rate: Option<f64>,
    /// The commonest first, as is `unmatched`.
    pub mix: Vec<Share>,
    pub unmatched_requests: u64,
    pub unmatched: Vec<Unmatched>,
    /// Those that a rule of the trace ignores.
    pub ignored_requests: u64,
    #[serde(skip)]
    pub warnings: Vec<String>,
    #[serde(skip)]
    bursts: Option<Bursts>,
    #[serde(skip)]
    evenness: Option<f64>,
    #[serde(skip)]
    tally: Tally,
    /// The transactions that no URL could ask for.
    #[serde(skip)]
    others: BTreeSet<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Share {
    pub name: String,
    /// A fraction comes of a file that does not tell two transactions apart.
    pub requests: f64,
    pub share: f64,
}

/// What the first reading finds.
#[derive(Default)]
struct Survey {
    counts: Counts,
    /// From each file's first time stamp to its last.
    spans: Vec<Option<RangeInclusive<i64>>>,
    format: Option<Format>,
    matched: BTreeSet<usize>,
    unmatched: Listing,
    ends: Option<[load_file::Moment; 2]>,
    warnings: Vec<String>,
}

pub fn traffic(question: &Question, model: &Model, rules: &Rules) -> Result<Traffic> {
    let routes = Routes::new(model, rules, &question.rewrites);
    let mut survey = survey(question, &routes)?;
    if matches!(question.during, Some(During::Last(_))) {
        survey.counts.keep_last_day();
    }
    let period = survey.counts.busiest(question.peak.as_secs() as i64);
    let (Some(period), Some(format)) = (period, survey.format) else {
        bail!("{}", why_empty(&survey, question, model));
    };
    let is_fine = survey.counts.is_fine && period.length <= MOST_FINE_SLICES * FINE_SLICE;
    let slice = if is_fine { FINE_SLICE } else { SECOND };
    let mut tally = Tally::new(period, slice);
    let overlaps = |span: &RangeInclusive<i64>| {
        *span.start() < period.micros().end && period.start.micros <= *span.end()
    };
    let files = question.files.iter().zip(&survey.spans);
    let files = Vec::from_iter(
        files.filter(|it| it.1.as_ref().is_some_and(overlaps)).map(|it| it.0.clone()),
    );
    let _pass = pass("Reading", &files);
    for path in &files {
        load_file::read(path, question.hints, &mut |sent| {
            if period.micros().contains(&sent.at.micros) {
                tally.add(sent, routes.find(sent));
            }
        })?;
    }
    ensure!(tally.requests() > 0, "the files changed while they were read; try again");
    let mut traffic = Traffic::new(files, format, period, slice, tally, model);
    traffic.others = others(model, rules, &survey.matched);
    traffic.warnings.splice(..0, survey.warnings);
    Ok(traffic)
}

fn pass(label: &'static str, files: &[PathBuf]) -> Pass {
    Pass::begin(label, files.iter().flat_map(std::fs::metadata).map(|it| it.len()))
}

fn survey(question: &Question, routes: &Routes<'_>) -> Result<Survey> {
    /// Fewer stamps could all be round by chance.
    const ENOUGH: u64 = 20;
    let (mut survey, _pass) = (Survey::default(), pass("Searching", &question.files));
    for path in &question.files {
        let (mut span, mut requests, mut are_round) = (None::<RangeInclusive<i64>>, 0, true);
        let read = load_file::read(path, question.hints, &mut |sent| {
            let at = sent.at.micros;
            span =
                Some(span.as_ref().map_or(at..=at, |it| at.min(*it.start())..=at.max(*it.end())));
            (requests, are_round) = (requests + 1, are_round && at % (10 * SECOND) == 0);
            let [first, last] = survey.ends.get_or_insert([sent.at; 2]);
            *first = if at < first.micros { sent.at } else { *first };
            *last = if at > last.micros { sent.at } else { *last };
            if question.during.as_ref().is_none_or(|during| during.may_hold(sent.at)) {
                match routes.find(sent) {
                    Match::Transactions(found) => {
                        survey.counts.add(sent.at);
                        survey.matched.extend(found);
                    }
                    Match::None if survey.matched.is_empty() => survey.unmatched.add(sent),
                    Match::None | Match::Ignored => {}
                }
            }
        })?;
        survey.spans.push(span);
        // A log that has just been rotated is empty.
        let Some(read) = read else { continue };
        let name = path.display();
        ensure!(
            !are_round || requests < ENOUGH || read.format == Format::AccessLog,
            "every time stamp in {name} is a multiple of 10 seconds, so a spreadsheet has rounded \
             them; use the file as the tool wrote it"
        );
        let format = *survey.format.get_or_insert(read.format);
        ensure!(
            format == read.format,
            "{name} has {}, and another file {format}, which may be of the same requests; give \
             files of one kind",
            read.format
        );
        let cut = read
            .cut_line
            .map(|line| format!("{name} breaks off in line {line}, which is left out"));
        survey.warnings.extend(cut);
    }
    Ok(survey)
}

fn why_empty(survey: &Survey, question: &Question, model: &Model) -> String {
    let files = names(question.files.iter().map(|path| path.display().to_string()));
    let unmatched = survey.unmatched.clone().into_sorted();
    match survey.ends {
        None if survey.format == Some(Format::Jmeter) => format!(
            "{files} has no row of a sampler; if it has only those of transaction controllers, save \
             their sub-results too"
        ),
        None => format!("{files} has no HTTP requests; give the results of a test that sent some"),
        Some([first, last]) if unmatched.is_empty() => format!(
            "no request in {files} is left to take; they run from {} to {}, so check --load-during",
            first.local(),
            last.local()
        ),
        Some(_) => format!(
            "no request in {files} has a transaction in the model. The commonest are {}, and the \
             model has {}. If a proxy changes the paths, give --load-rewrite /there=/here",
            names(unmatched.into_iter().map(|it| it.name)),
            names(model.transactions.iter().map(|it| it.name.clone()))
        ),
    }
}

fn names(all: impl ExactSizeIterator<Item = String>) -> String {
    let more = if all.len() > NAMED_IN_TEXT { ", ..." } else { "" };
    Vec::from_iter(all.take(NAMED_IN_TEXT)).join(", ") + more
}

/// Such as a consumer or a gRPC method. Their names are no single word, and no rule gave them.
fn others(model: &Model, rules: &Rules, matched: &BTreeSet<usize>) -> BTreeSet<String> {
    let is_of_rule = |name: &str| {
        let mut http = rules.transactions.iter().filter(|rule| rule.method.is_none());
        http.any(|rule| rule.name.clone().map(Naming::Name) == Some(Naming::Name(name.into())))
    };
    let is_other = |name: &str| {
        (name.contains("::") || name.contains([' ', '/']) && !name.starts_with('('))
            && routes::verb_and_path(name).is_none()
            && !is_of_rule(name)
    };
    let unmatched = model.transactions.iter().enumerate().filter(|(at, _)| !matched.contains(at));
    unmatched.map(|(_, it)| it.name.clone()).filter(|name| is_other(name)).collect()
}

/// The requests a second of each transaction at the model's own load, or its share if that is closed.
fn own_rates(model: &Model) -> Vec<f64> {
    let mut rates = vec![0.0; model.transactions.len()];
    for load in &model.loads {
        let weights = model.weights(load);
        let total = if let Arrivals::Open { rate, .. } = load.arrivals { rate } else { 1.0 };
        let scale = total / weights.iter().sum::<f64>();
        rates.iter_mut().zip(&weights).for_each(|(rate, weight)| *rate += weight * scale);
    }
    rates
}

/// How the requests of a group of transactions are divided among them: as in the model.
fn divide(group: &[usize], rates: &[f64]) -> Vec<(usize, f64)> {
    let sum: f64 = group.iter().map(|&at| rates[at]).sum();
    let part = |at: usize| if sum > 0.0 { rates[at] / sum } else { 1.0 / group.len() as f64 };
    group.iter().map(|&at| (at, part(at))).collect()
}

impl Traffic {
    fn new(
        files: Vec<PathBuf>,
        format: Format,
        period: Period,
        slice: i64,
        tally: Tally,
        model: &Model,
    ) -> Self {
        let (requests, length_ns) = (tally.requests(), Time(period.length as f64 * 1e3));
        let rate = requests as f64 / length_ns.seconds();
        let (rates, name) = (own_rates(model), |at: usize| model.transactions[at].name.clone());
        let (mut counts, mut warnings) = (vec![0.0; rates.len()], Vec::new());
        for (group, seen) in &tally.groups {
            divide(group, &rates)
                .iter()
                .for_each(|(at, part)| counts[*at] += part * seen.requests as f64);
            warnings.extend((group.len() > 1).then(|| {
                format!(
                    "the file does not tell {} apart, so their {} are divided as in the model; begin \
                     each sampler's label with its method to tell",
                    Vec::from_iter(group.iter().map(|&at| name(at))).join(" and "),
                    quantity(seen.requests, "request")
                )
            }));
        }
        let share = |(at, count): (usize, f64)| Share {
            name: name(at),
            requests: count,
            share: count / requests as f64,
        };
        let mut mix =
            Vec::from_iter(counts.into_iter().enumerate().filter(|it| it.1 > 0.0).map(share));
        mix.sort_by(|a, b| b.share.total_cmp(&a.share));

        let unmatched = tally.unmatched.clone().into_sorted();
        let unmatched_requests = unmatched.iter().map(|it| it.requests).sum();
        warnings.extend((unmatched_requests > 0).then(|| {
            format!(
                "the model has no transaction for {} of the period ({}), so the forecast leaves out \
                 what they cost: {}; trace the server while it answers those too",
                quantity(unmatched_requests, "request"),
                percent(unmatched_requests as f64 / (unmatched_requests + requests) as f64),
                names(unmatched.iter().map(|it| format!("{} ({})", it.name, grouped(it.requests))))
            )
        }));

        let bursts::Shape { rates, evenness } = bursts::shape(&tally.slices);
        let busiest = |rates: &Vec<f64>| {
            let second = ((SECOND / slice) as usize).min(rates.len());
            let sums = rates.windows(second).map(|it| it.iter().sum::<f64>() / second as f64);
            rate * sums.fold(0.0, f64::max)
        };
        let zone = FixedOffset::east_opt(period.start.offset);
        let start = zone.and_then(|zone| period.start.local().and_local_timezone(zone).single());
        Self {
            files,
            format,
            started_at: start.unwrap_or_default().to_rfc3339_opts(SecondsFormat::AutoSi, true),
            length_ns,
            requests,
            rate,
            burst_rate: rates.as_ref().map(busiest),
            mix,
            unmatched_requests,
            unmatched,
            ignored_requests: tally.ignored,
            warnings,
            bursts: rates.map(|rates| Bursts { slice: Duration::from_micros(slice as u64), rates }),
            evenness,
            tally,
            others: BTreeSet::new(),
        }
    }

    /// One sentence, without its full stop.
    pub fn describe(&self) -> String {
        let bursts = self.burst_rate.map_or("with no bursts beyond chance".into(), |rate| {
            format!("with bursts of up to {}", number(rate))
        });
        format!(
            "the busiest {} in {}, from {}: {}, {} a second, {bursts}",
            self.length_ns,
            names(self.files.iter().map(|path| path.display().to_string())),
            self.started_at,
            quantity(self.requests, "request"),
            number(self.rate)
        )
    }

    /// Says beside a forecast which load it is of, in place of what is assumed of arrivals.
    pub fn explain(&self, assumptions: &mut Vec<Assumption>) {
        assumptions.retain(|it| it.kind != AssumptionKind::Arrivals);
        assumptions.push(Assumption {
            kind: AssumptionKind::Arrivals,
            text: format!("At any rate, the mix and the bursts are those of {}.", self.describe()),
            matters_from: None,
            top_throughput: None,
            command: None,
        });
    }

    /// Gives the model this load, so many `times` over. Its transactions that are no HTTP requests
    /// keep their own rate, times the same.
    pub fn apply(&self, model: &mut Model, times: f64) {
        let pool = model.loads.iter().find_map(|load| load.pool.clone());
        let factor = if times == 1.0 { String::new() } else { format!(", times {times}") };
        let mut load = Load {
            mix: self.mix.iter().map(|it| (it.name.clone(), it.requests)).collect(),
            bursts: self.bursts.clone(),
            pool,
            comment: format!("Measured: {}.", self.describe()),
            ..Load::open(self.rate * times)
        };
        load.notes.insert("rate".into(), format!("measured{factor}"));
        load.notes.insert("mix".into(), "measured: the requests of each".into());
        let rates = model.transactions.iter().map(|it| it.name.clone()).zip(own_rates(model));
        let others = rates.filter(|(name, rate)| *rate > 0.0 && self.others.contains(name));
        let mix = std::collections::BTreeMap::from_iter(others);
        model.loads = if mix.is_empty() || !model.loads.iter().all(Load::is_open) {
            vec![load]
        } else {
            let comment = format!("Assumed: what no URL asks for comes as in the model{factor}.");
            let rest = Load::open(mix.values().sum::<f64>() * times);
            vec![
                Load { name: "http".into(), ..load },
                Load { name: "other".into(), mix, comment, ..rest },
            ]
        };
    }
}
