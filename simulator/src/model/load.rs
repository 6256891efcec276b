//! Where requests come from.

use std::collections::BTreeMap;
use std::time::Duration;

use super::demand::Demands;
use super::{Distribution, Model, Notes, Time};
use crate::ModelError;

/// The name of the class that a plain `[load]` table describes.
pub(crate) const SOLE_LOAD: &str = "all";

/// A class of users.
#[derive(Clone, Debug, PartialEq)]
pub struct Load {
    pub name: String,
    pub arrivals: Arrivals,
    /// How an open load's rate varies around its mean.
    pub bursts: Option<Bursts>,
    /// The weight of each transaction. If empty, the transactions' own shares apply.
    pub mix: BTreeMap<String, f64>,
    /// A pool of which each request holds a permit from start to end: the server's threads.
    pub pool: Option<String>,
    pub comment: String,
    pub notes: Notes,
}

/// When a class sends its requests.
#[derive(Clone, Debug, PartialEq)]
pub enum Arrivals {
    /// Each user thinks, sends a request, waits for it, and starts over.
    Closed { users: u32, think: Time },
    /// Requests a second, however slow the answers. Exponential gaps are Poisson arrivals.
    Open { rate: f64, gaps: Distribution },
}

/// A rate that changes from one slice of time to the next, and starts over after the last.
#[derive(Clone, Debug, PartialEq)]
pub struct Bursts {
    pub slice: Duration,
    /// Only their proportions count.
    pub rates: Vec<f64>,
}

/// Changes to a model's load, as given on a command line.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LoadOverride {
    pub rate: Option<f64>,
    pub users: Option<u32>,
    pub think: Option<Duration>,
}

impl Load {
    /// Users with exponential think times.
    pub fn closed(users: u32, think: Duration) -> Load {
        Load::new(Arrivals::Closed { users, think: Time::exponential(think) })
    }

    /// Poisson arrivals.
    pub fn open(rate: f64) -> Load {
        Load::new(Arrivals::Open { rate, gaps: Distribution::Exponential })
    }

    pub fn new(arrivals: Arrivals) -> Load {
        Load {
            name: SOLE_LOAD.to_owned(),
            arrivals,
            bursts: None,
            mix: BTreeMap::new(),
            pool: None,
            comment: String::new(),
            notes: Notes::new(),
        }
    }

    pub fn is_open(&self) -> bool {
        matches!(self.arrivals, Arrivals::Open { .. })
    }
}

impl Model {
    /// Sets the total rate of the open classes, or the total users and the think time of the
    /// closed ones. Classes keep their proportions. If the model has no class of the kind that is
    /// asked for, all of its classes become that kind. An error leaves the model as it was.
    pub fn override_load(&mut self, change: &LoadOverride) -> Result<(), ModelError> {
        self.check()?;
        let open = self.loads.iter().filter(|load| load.is_open()).count();
        if change.rate.is_some() && change.users.is_some() && [0, self.loads.len()].contains(&open)
        {
            return Err(ModelError::new("a load has either a rate or users; give one of them"));
        }
        let mut changed = self.clone();
        if let Some(rate) = change.rate {
            changed.set_rate(rate);
        }
        if let Some(users) = change.users {
            changed.set_users(users);
        }
        if let Some(mean) = change.think {
            if changed.loads.iter().all(Load::is_open) {
                return Err(ModelError::new(
                    "a load with a rate has no think time; give users too",
                ));
            }
            for load in &mut changed.loads {
                if let Arrivals::Closed { think, .. } = &mut load.arrivals {
                    think.mean = mean;
                    load.notes.remove("think");
                }
            }
        }
        changed.check()?;
        *self = changed;
        Ok(())
    }

    /// The users of all closed classes together.
    pub fn users(&self) -> u64 {
        let users = self.loads.iter().map(|load| match load.arrivals {
            Arrivals::Closed { users, .. } => u64::from(users),
            Arrivals::Open { .. } => 0,
        });
        users.sum()
    }

    /// The requests a second of all open classes together.
    pub fn rate(&self) -> f64 {
        let rates = self.loads.iter().map(|load| match load.arrivals {
            Arrivals::Open { rate, .. } => rate,
            Arrivals::Closed { .. } => 0.0,
        });
        rates.sum()
    }

    /// The seconds after which the longest of the loads' bursts start over.
    pub(crate) fn burst_cycle(&self) -> Option<f64> {
        let bursts =
            self.loads.iter().filter(|it| it.is_open()).filter_map(|it| it.bursts.as_ref());
        bursts.map(|it| it.slice.as_secs_f64() * it.rates.len() as f64).reduce(f64::max)
    }

    fn set_rate(&mut self, total: f64) {
        let demands = Demands::of(self);
        let rates: Vec<f64> = self.loads.iter().map(|load| demands.unhindered_rate(load)).collect();
        for (load, share) in self.classes_for(true, &rates) {
            let gaps = match &load.arrivals {
                Arrivals::Open { gaps, .. } => gaps.clone(),
                Arrivals::Closed { .. } => Distribution::Exponential,
            };
            load.arrivals = Arrivals::Open { rate: total * share, gaps };
            load.notes.remove("rate");
        }
    }

    fn set_users(&mut self, total: u32) {
        let size = |load: &Load| match load.arrivals {
            Arrivals::Closed { users, .. } => f64::from(users),
            Arrivals::Open { rate, .. } => rate,
        };
        let sizes: Vec<f64> = self.loads.iter().map(size).collect();
        // Rounding the running sum, not each share, keeps the total exact.
        let (mut shares, mut given) = (0.0, 0);
        for (load, share) in self.classes_for(false, &sizes) {
            shares += share;
            let users = ((shares * f64::from(total)).round() as u32).saturating_sub(given);
            given += users;
            let think = match &load.arrivals {
                Arrivals::Closed { think, .. } => think.clone(),
                Arrivals::Open { .. } => Time::default(),
            };
            (load.arrivals, load.bursts) = (Arrivals::Closed { users, think }, None);
            load.notes.remove("users");
        }
    }

    /// The classes that a new rate (`open`) or user count applies to, with each one's share of it.
    fn classes_for(&mut self, open: bool, sizes: &[f64]) -> Vec<(&mut Load, f64)> {
        let convert = self.loads.iter().all(|load| load.is_open() != open);
        let classes = self.loads.iter_mut().zip(sizes);
        let chosen: Vec<_> =
            classes.filter(|(load, _)| convert || load.is_open() == open).collect();
        let (sum, count) = (chosen.iter().map(|(_, size)| **size).sum::<f64>(), chosen.len());
        let share = |size: f64| if sum > 0.0 { size / sum } else { 1.0 / count as f64 };
        chosen.into_iter().map(|(load, &size)| (load, share(size))).collect()
    }
}
