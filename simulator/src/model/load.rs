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
    /// The weight of each transaction. If empty, the transactions' own shares apply.
    pub mix: BTreeMap<String, f64>,
    /// A pool of which each request holds a token from start to end: the server's threads.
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
            load.arrivals = Arrivals::Closed { users, think };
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
