//! Periodic jobs. They are derived as requests are, and then taken out of the load.

use std::time::Duration;

use tracecast_simulator::{Arrivals, Model};

use super::observed::{Measured, Observed};
use super::steps::{rounded, rounded_time};
use crate::Time;

const PERIODS: [Duration; 2] = [Duration::from_micros(100), Duration::from_secs(86_400)];

/// A model that has nothing but jobs keeps them as its load.
pub fn separate(model: &mut Model, seen: &Observed, measured: &mut Measured) {
    let requests = model.transactions.iter().zip(&seen.summaries).filter(|(_, it)| !it.periodic);
    let left: f64 = requests.map(|(it, _)| it.share).sum();
    if left == 0.0 || !seen.summaries.iter().any(|it| it.periodic) {
        return;
    }
    let rate = model.rate();
    for (transaction, summary) in model.transactions.iter_mut().zip(&seen.summaries) {
        if !summary.periodic {
            transaction.share = rounded(transaction.share / left);
            continue;
        }
        let (period, note) = match summary.period_ns {
            Some(period) => (period, "measured"),
            None => (Time::SECOND / (rate * transaction.share), "assumed: it ran only once"),
        };
        transaction.period = Some(rounded_time(period).clamp(PERIODS[0], PERIODS[1]));
        transaction.share = 0.0;
        transaction.notes.insert("period".to_owned(), note.to_owned());
    }
    let of_requests = |rate: &mut f64| *rate = rounded(*rate * left);
    for load in &mut model.loads {
        if let Arrivals::Open { rate, .. } = &mut load.arrivals {
            of_requests(rate);
        }
    }
    if let Some(traced) = &mut model.traced {
        traced.rates.iter_mut().chain([&mut traced.rate]).for_each(of_requests);
    }
    measured.throughput *= left;
    if measured.response == seen.measured.response {
        measured.response = seen.response_without_jobs.clone();
    }
}
