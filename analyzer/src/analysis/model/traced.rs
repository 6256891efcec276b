//! What the model keeps of its recording, so that a saved one gives the same ranges.

use anyhow::Result;
use tracecast_simulator::{Model, Response, Traced};
use tracecast_trace::Level;

use super::observed::Observed;
use super::steps::rounded;
use super::{basis, calibration, client};
use crate::Traces;

/// A model that is further off than this was not run at the load that was traced.
const RATIOS: [f64; 2] = [0.2, 10.0];

/// With `is_clients`, the model has been fitted to the clients' mean response time.
pub fn of(model: &Model, traces: &Traces, seen: &Observed, is_clients: bool) -> Result<Traced> {
    let (rate, errors) = (model.rate(), seen.periods.errors());
    let [lightest, heaviest] = seen.periods.rates().unwrap_or([rate; 2]).map(rounded);
    let [mean, p95] = misfit(model, seen)?;
    let ratios = if is_clients { [1.0, p95 / mean] } else { [mean, p95] };
    let [mean_ratio, p95_ratio] = ratios.map(|ratio| {
        let ratio = ratio.clamp(RATIOS[0], RATIOS[1]);
        [ratio / (1.0 + errors.response), ratio * (1.0 + errors.response)].map(rounded)
    });
    let notes = [
        ("rates", "measured: the lightest and the heaviest load that lasted"),
        ("holds", "whether the recording shows how long pools and locks are held"),
        ("others", "measured: the share of the cores that other processes took"),
        ("wait_error", "measured: half the 95% interval of the waits"),
        ("mean_ratio", "the measured response time over this model's, at the traced load"),
    ];
    Ok(Traced {
        rate,
        rates: [lightest.min(rate), heaviest.max(rate)],
        threads: seen
            .measured
            .threads
            .filter(|_| !seen.permits.has_server_threads())
            .map(|count| count as u32),
        holds: traces.level() != Level::Stacks,
        others: basis::most_rivals(traces).map_or(0.0, |(share, _)| rounded(share.min(1.0))),
        wait_error: rounded(errors.wait),
        mean_ratio,
        p95_ratio,
        notes: notes.map(|(key, note)| (key.to_owned(), note.to_owned())).into(),
    })
}

/// The server's measured mean and p95 over the model's. Near saturation, neither says anything.
fn misfit(model: &Model, seen: &Observed) -> Result<[f64; 2]> {
    if seen.is_heavy() {
        return Ok([1.0; 2]);
    }
    let mut model = model.clone();
    client::as_the_server_sees_it(&mut model);
    let modelled = calibration::run_briefly(&model, seen)?.unwrap_or_default().response;
    let ratio = |of: fn(&Response) -> Option<u64>| {
        let both = of(&seen.measured.response).zip(of(&modelled)).filter(|it| it.0.min(it.1) > 0);
        both.map_or(1.0, |(measured, modelled)| measured as f64 / modelled as f64)
    };
    Ok([ratio(|it| it.mean_ns), ratio(|it| it.p95_ns)])
}
