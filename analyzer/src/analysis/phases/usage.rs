//! One row of the table of bottlenecks: CPU time, counts, and the rates at which they came.

use std::sync::Arc;

use serde::Serialize;

use crate::Time;
use crate::analysis::counters::{CYCLES, INSTRUCTIONS, PER_CPU_MS, ratio_of};
use crate::analysis::metrics::{Catalog, Values};

/// A rate is a bottleneck if it is above the program's by this factor,
const NOTABLE: f64 = 1.1;
/// and its count by this many standard deviations of a count of rare events.
const DEVIATIONS: f64 = 3.0;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Usage {
    pub cpu_ns: Time,
    /// Of the program's.
    pub cpu_share: Option<f64>,
    /// The share of `cpu_ns` that the counters cover.
    pub counted_share: Option<f64>,
    /// Totals over that share.
    pub metrics: Values,
    /// CPI, misses per 1,000 instructions, and other events per millisecond of CPU.
    pub rates: Values,
    /// The rates that are clearly above the program's.
    pub bottlenecks: Vec<Arc<str>>,
}

/// The counters of a report, and the rates that they give.
pub struct Rates {
    catalog: Catalog,
    rates: Vec<Rate>,
}

struct Rate {
    name: Arc<str>,
    /// Places in the catalog. With no `per`, the count is set against CPU time.
    count: usize,
    per: Option<usize>,
    scale: f64,
}

impl Rates {
    pub fn new(catalog: Catalog) -> Self {
        let names = || catalog.metrics().iter().map(|(_, name)| &**name);
        let instructions = names().position(|name| name == INSTRUCTIONS);
        let rate = |(count, name): (usize, &str)| match ratio_of(name).zip(instructions) {
            Some(((name, scale), per)) => {
                Some(Rate { name: name.into(), count, per: Some(per), scale })
            }
            None if name.ends_with("_ns") => None,
            // More instructions in the same time are no bottleneck, and CPI tells of them.
            None if name == INSTRUCTIONS && names().any(|name| name == CYCLES) => None,
            None => Some(Rate {
                name: format!("{name}{PER_CPU_MS}").into(),
                count,
                per: None,
                scale: 1e6,
            }),
        };
        let rates = names().enumerate().filter_map(rate).collect();
        Self { catalog, rates }
    }

    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    pub fn names(&self) -> impl Iterator<Item = &Arc<str>> {
        self.rates.iter().map(|rate| &rate.name)
    }

    /// The sums of some calls that took `cpu` and counted `amounts`, in the catalog's order.
    pub fn sums(&self, cpu: Time, amounts: &[Option<f64>]) -> Sums {
        let fraction =
            |rate: &Rate| amounts[rate.count].zip(rate.per.map_or(Some(cpu.0), |per| amounts[per]));
        Sums {
            cpu,
            counted_cpu: if amounts.iter().any(Option::is_some) { cpu } else { Time::ZERO },
            amounts: amounts.to_vec(),
            fractions: self.rates.iter().map(|rate| fraction(rate).unwrap_or_default()).collect(),
        }
    }

    pub fn of(&self, sums: &Sums) -> Values {
        let value = |(index, rate): (usize, &Rate)| {
            let fraction = sums.fractions.get(index).filter(|(_, per)| *per > 0.0);
            (rate.name.clone(), fraction.map(|(count, per)| count * rate.scale / per))
        };
        Values(self.rates.iter().enumerate().map(value).collect())
    }

    pub fn usage(&self, sums: &Sums, program: &Sums) -> Usage {
        let mut amounts = sums.amounts.iter();
        let fractions = self.rates.iter().zip(sums.fractions.iter().zip(&program.fractions));
        let bottlenecks = fractions.filter(|(rate, ((count, per), (all, per_all)))| {
            let expected = all / per_all * per;
            !rate.name.starts_with(INSTRUCTIONS)
                && *count > expected * NOTABLE
                && count - expected > DEVIATIONS * count.sqrt()
        });
        Usage {
            cpu_ns: sums.cpu,
            cpu_share: sums.cpu.share_of(program.cpu),
            counted_share: sums.counted_cpu.share_of(sums.cpu),
            metrics: self.catalog.values(|_| amounts.next().copied().flatten().map(f64::round)),
            rates: self.of(sums),
            bottlenecks: bottlenecks.map(|(rate, _)| rate.name.clone()).collect(),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Sums {
    pub cpu: Time,
    counted_cpu: Time,
    amounts: Vec<Option<f64>>,
    /// Each rate's count and what that is set against, from the calls that have both.
    fractions: Vec<(f64, f64)>,
}

impl Sums {
    pub fn uncounted(cpu: Time) -> Self {
        Self { cpu, ..Self::default() }
    }

    pub fn add(&mut self, other: &Self, share: f64) {
        self.cpu += other.cpu * share;
        self.counted_cpu += other.counted_cpu * share;
        self.amounts.resize(self.amounts.len().max(other.amounts.len()), None);
        for (sum, amount) in self.amounts.iter_mut().zip(&other.amounts) {
            *sum = amount.map(|amount| amount * share + sum.unwrap_or(0.0)).or(*sum);
        }
        self.fractions.resize(self.fractions.len().max(other.fractions.len()), (0.0, 0.0));
        for (sum, (count, per)) in self.fractions.iter_mut().zip(&other.fractions) {
            *sum = (sum.0 + count * share, sum.1 + per * share);
        }
    }
}
