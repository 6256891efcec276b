//! How a request's CPU time depends on the load, and how well that is known.
//!
//! The longer a core has waited, the less of the server's code and data is left in its caches, so
//! the same work takes more CPU time at a light load. That time is taken to be a power of the
//! utilization. The power comes from the loads that lasted, and from the bursts within each. The
//! simulator's straight line is then laid through the traced point and that of a full core.

use tracecast_simulator::{LoadDependence, LoadOverride, Model, Node, Uncertainty, in_quadrature};

use super::observed::Observed;
use super::periods::Estimate;
use super::steps::rounded;
use crate::format::percent;

/// A lasting load saves what bursts show, and more that takes longer than a burst to come about. Its
/// power is larger by anything from nothing to twice this, which spans what Trade and Spring Boot
/// have shown on a quiet host and on a busy one.
const LASTING: f64 = 0.1;
/// Where bursts save little, that addition is at most this many times their power.
const LASTING_TIMES: f64 = 2.0;
/// Beyond the traced loads, the power may differ by this share of itself.
const BENDING: f64 = 0.25;
/// The most that the power is taken to be where nothing measures it.
const UNMEASURED: f64 = 0.5;
/// A steeper exponent is the other way round: the load fell because requests were slow.
pub(super) const STEEPEST: f64 = 0.67;
/// An idle core is taken to need at most three times the CPU time of a full one, and at the end of
/// the range four times.
const MOST_EXTRA: [f64; 2] = [2.0, 3.0];

/// By what share the CPU time falls for a share more utilization.
#[derive(Clone, Copy)]
struct Power {
    centre: f64,
    range: [f64; 2],
    /// The steepest slope at the traced load, which a straight line would carry on to a full core.
    tangent: f64,
}

impl Power {
    const UNKNOWN: Self = Self { centre: 0.0, range: [0.0, UNMEASURED], tangent: 0.0 };

    fn around(Estimate { value, margin }: Estimate) -> Self {
        Self { centre: value, range: [value - margin, value + margin], tangent: f64::MIN }
    }

    fn of_bursts(exponent: Estimate) -> Self {
        let Estimate { value, margin } = by_utilization(exponent);
        let lasting = |power: f64| (LASTING_TIMES * power).clamp(0.0, LASTING);
        let (steepest, likely) = (value + margin, value.max(0.0) + lasting(value));
        let tangent = steepest + lasting(steepest);
        let margin = in_quadrature(margin, lasting(steepest));
        let centre = if value > exponent.margin { likely } else { 0.0 };
        Self { centre, range: [(likely - margin).clamp(0.0, centre), likely + margin], tangent }
    }

    fn estimate(self) -> Estimate {
        let [low, high] = self.range;
        Estimate { value: (low + high) / 2.0, margin: (high - low) / 2.0 }
    }
}

/// From an exponent of the rate. The utilization is the rate times the CPU time.
fn by_utilization(Estimate { value, margin }: Estimate) -> Estimate {
    Estimate { value: value / (1.0 - value), margin: margin / (1.0 - value).powi(2) }
}

/// With the words for where it comes from.
fn power(seen: &Observed) -> (Power, String) {
    let (one_load, source) = match seen.bursts {
        Ok(it) => (Power::of_bursts(it), "measured in the bursts of one load".to_owned()),
        Err(why) => (Power::UNKNOWN, format!("assumed, since {why}")),
    };
    let lasting = seen.periods.exponent().filter(|it| it.value < STEEPEST).map(by_utilization);
    let Some(Estimate { value, margin }) = lasting else { return (one_load, source) };
    let (margin, other) = (in_quadrature(margin, BENDING * value), one_load.estimate());
    let agree = (value - other.value).abs() <= margin + other.margin;
    let power = match seen.bursts {
        Ok(_) if agree && margin > 0.0 => {
            let weight = other.margin.powi(2) / (other.margin.powi(2) + margin.powi(2));
            let value = other.value + weight * (value - other.value);
            Estimate { value, margin: margin * weight.sqrt() }
        }
        Err(_) if agree && margin > other.margin => return (one_load, source),
        _ => Estimate { value, margin },
    };
    (Power::around(power), "fitted to the loads that the traces hold".to_owned())
}

/// The first `watched` nodes are the JVM's, and those of the processes on its machine.
pub fn add(model: &mut Model, watched: usize, seen: &Observed) {
    let (power, source) = power(seen);
    let mut typical = model.clone();
    let change = LoadOverride { rate: seen.periods.central_rate(), ..LoadOverride::default() };
    // A model that this fails on fails again where it is run.
    let Ok(()) = typical.override_load(&change) else { return };
    let cpu = rounded(in_quadrature(seen.periods.errors().cpu, tracing_share(seen)));
    for (index, (node, load)) in model.nodes.iter_mut().zip(typical.offered_loads()).enumerate() {
        let power = if index < watched { power } else { Power::UNKNOWN };
        let saving = set(node, power, if index == 0 { seen.waking } else { 0.0 }, load, cpu);
        let note = match index {
            0 => format!("{source}: {saving}"),
            _ if index < watched => "assumed to fall as the JVM's, on the same machine".to_owned(),
            _ => "assumed: the server's figures are of one load".to_owned(),
        };
        node.notes.insert("economy".to_owned(), note);
        let note = "measured: the 95% interval of the CPU times, with tracing's share; and the range of idle_extra";
        node.notes.insert("uncertainty".to_owned(), note.to_owned());
    }
}

/// The agent's own time is taken out. But it also fills the caches, and so can slow the server's code
/// by as much again.
fn tracing_share(seen: &Observed) -> f64 {
    let share = seen.coverage.as_ref().and_then(|it| it.agent_cpu_ns.share_of(it.process_cpu_ns));
    share.unwrap_or(0.0).min(1.0)
}

/// For a node of which only the utilization is known.
pub fn assume(node: &mut Node, load: f64) {
    set(node, Power::UNKNOWN, 0.0, load, 0.0);
}

/// Returns what a full core saves, in words. Its threads always find work, so at best it also saves
/// the share that goes to `waking` them, which no lighter load shows.
fn set(node: &mut Node, power: Power, waking: f64, load: f64, cpu: f64) -> String {
    let load = rounded(load.clamp(0.001, 0.99));
    let bounded =
        |extra: f64, most| rounded(extra.clamp(*LoadDependence::IDLE_EXTRAS.start(), most));
    let extra = |power: f64| (load.powf(-power) - 1.0) / (1.0 - load);
    let idle_extra = bounded(extra(power.centre), MOST_EXTRA[0]);
    let least = bounded(extra(power.range[0]), idle_extra);
    let awake = (idle_extra + waking / (1.0 - load)) / (1.0 - waking).max(f64::EPSILON);
    let most = bounded(extra(power.range[1]).max(power.tangent / load).max(awake), MOST_EXTRA[1]);
    node.load_dependence = Some(LoadDependence { load, idle_extra });
    node.uncertainty = Some(Uncertainty { cpu, idle_extra: Some([least, most]) });
    let [likely, least, most] =
        [idle_extra, least, most].map(|it| percent(1.0 - 1.0 / (1.0 + it * (1.0 - load))));
    format!("a full core saves {likely} of these CPU times ({least} to {most})")
}
