//! A service-level objective, such as `p90<20ms`.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use serde::{Serialize, Serializer};
use tracecast_text::{format_duration, parse_duration, unknown_name};

use crate::measure::requests::arriving;
use crate::model::{nanos, parse_share};
use crate::{Forecast, Interval, Model, ModelError, Response};

/// A full queue keeps response times short by turning requests away, which meets no objective.
const USUAL_REJECTED: f64 = 0.001;

const FIGURES: [(&str, Figure); 7] = [
    ("mean", Figure::Mean),
    ("p50", Figure::P50),
    ("p90", Figure::P90),
    ("p95", Figure::P95),
    ("p99", Figure::P99),
    ("rejected", Figure::Rejected),
    ("utilization", Figure::Utilization),
];

/// Bounds that must all hold.
#[derive(Clone, Debug, PartialEq)]
pub struct Objective {
    pub terms: Vec<Term>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Term {
    /// With none, it speaks of all requests.
    pub transaction: Option<String>,
    pub figure: Figure,
    /// In nanoseconds, or a share.
    pub bound: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Figure {
    Mean,
    P50,
    P90,
    P95,
    P99,
    Rejected,
    /// That of the busiest node.
    Utilization,
}

/// The largest ratio of a figure to its bound. The objective is met below 1.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Strain {
    pub estimate: f64,
    pub interval: Interval<f64>,
}

impl Objective {
    pub fn is_met(&self, forecast: &Forecast) -> bool {
        self.strain(forecast).estimate < 1.0
    }

    pub(crate) fn check(&self, model: &Model) -> Result<(), ModelError> {
        let known = || arriving(model).map(|at| model.transactions[at].name.as_str());
        let mut named = self.terms.iter().filter_map(|term| term.transaction.as_deref());
        match named.find(|name| !known().any(|known| known == *name)) {
            Some(name) => Err(ModelError::new(unknown_name("transaction", name, known()))),
            None => Ok(()),
        }
    }

    pub(crate) fn strain(&self, forecast: &Forecast) -> Strain {
        let usual = Term { transaction: None, figure: Figure::Rejected, bound: USUAL_REJECTED };
        let says_rejected = self.terms.iter().any(|term| term.figure == Figure::Rejected);
        let mut worst = [0.0; 3];
        for term in self.terms.iter().chain((!says_rejected).then_some(&usual)) {
            let figures = term.read(forecast).unwrap_or([f64::INFINITY; 3]);
            worst = std::array::from_fn(|at| (figures[at] / term.bound).max(worst[at]));
        }
        Strain { estimate: worst[0], interval: [worst[1], worst[2]] }
    }
}

impl Term {
    /// The estimate, and the ends of its interval.
    fn read(&self, forecast: &Forecast) -> Option<[f64; 3]> {
        let (response, rejected): (&Response, _) = match &self.transaction {
            Some(name) => {
                let it = forecast.transactions.iter().find(|it| it.name == *name)?;
                (&it.response, it.rejected_share)
            }
            None => (&forecast.response, forecast.rejected_share),
        };
        let (time, interval) = match self.figure {
            Figure::Mean => (response.mean_ns?, response.mean_ci_ns),
            Figure::P50 => (response.p50_ns?, response.p50_ci_ns),
            Figure::P90 => (response.p90_ns?, response.p90_ci_ns),
            Figure::P95 => (response.p95_ns?, response.p95_ci_ns),
            Figure::P99 => (response.p99_ns?, response.p99_ci_ns),
            Figure::Rejected => return Some([rejected?; 3]),
            Figure::Utilization => {
                let nodes = forecast.nodes.values().filter_map(|node| node.utilization);
                return Some([nodes.reduce(f64::max)?; 3]);
            }
        };
        let [low, high] = interval.unwrap_or([time; 2]);
        Some([time, low, high].map(|time| time as f64))
    }

    fn parse(text: &str) -> Result<Term, String> {
        let (subject, bound) = text.rsplit_once('<').ok_or_else(|| {
            format!("`{text}` is no objective; write one as 'p90<20ms', in quotes for the shell")
        })?;
        let (transaction, word) = subject.rsplit_once(':').unzip();
        let word = word.unwrap_or(subject).trim();
        let found = FIGURES.iter().find(|(known, _)| known.eq_ignore_ascii_case(word));
        let &(_, figure) =
            found.ok_or_else(|| unknown_name("figure", word, FIGURES.map(|(known, _)| known)))?;
        if transaction.is_some() && figure == Figure::Utilization {
            return Err("a transaction has no utilization; leave out its name".to_owned());
        }
        let bound = bound.strip_prefix('=').unwrap_or(bound).trim();
        let bound = match figure {
            Figure::Rejected | Figure::Utilization => parse_share(bound)?,
            _ => nanos(parse_duration(bound).map_err(|error| error.to_string())?),
        };
        if bound == 0.0 {
            return Err(format!("nothing can meet `{text}`; give a bound above 0"));
        }
        Ok(Term { transaction: transaction.map(|name| name.trim().to_owned()), figure, bound })
    }
}

impl FromStr for Objective {
    type Err = ModelError;

    fn from_str(text: &str) -> Result<Objective, ModelError> {
        let terms = split_list(text, '<').into_iter().map(Term::parse);
        Ok(Objective { terms: terms.collect::<Result<_, _>>().map_err(ModelError::new)? })
    }
}

/// Splits at commas. Each item has the `sign`, so a comma before that is part of a name.
pub(crate) fn split_list(text: &str, sign: char) -> Vec<&str> {
    let (mut items, mut start) = (Vec::new(), 0);
    for (comma, _) in text.match_indices(',') {
        if text[start..comma].contains(sign) && text[comma..].contains(sign) {
            items.push(text[start..comma].trim());
            start = comma + 1;
        }
    }
    items.push(text[start..].trim());
    items
}

impl fmt::Display for Objective {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, Term { transaction, figure, bound }) in self.terms.iter().enumerate() {
            f.write_str(if index > 0 { "," } else { "" })?;
            transaction.iter().try_for_each(|name| write!(f, "{name}:"))?;
            let word = FIGURES.iter().find(|(_, known)| known == figure).map_or("", |it| it.0);
            match figure {
                Figure::Rejected | Figure::Utilization => {
                    write!(f, "{word}<{}%", (bound * 100.0) as f32)?;
                }
                _ => write!(f, "{word}<{}", format_duration(Duration::from_nanos(*bound as u64)))?,
            }
        }
        Ok(())
    }
}

impl Serialize for Objective {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
