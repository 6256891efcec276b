//! Tells a leak from a cache that is being refreshed, by what dies.
//!
//! A cache that replaces its entries slowly has survivors of every generation, just as a leak has.
//! But for each object that it keeps, an old one dies. Three things are signs of that:
//!
//! | sign | takes |
//! |---|---|
//! | as much of the site's older objects died as it has kept since | to have seen them allocated |
//! | its objects go on dying, however old they are | many samples |
//! | the whole heap has not grown by what the site has kept | no other leak, and little garbage |

use super::runs::{Object, Run};

/// Garbage may be in use during one collection.
const LEAST_AGE: u64 = 2;
/// A site of whose long-lived objects fewer die is taken to keep them all.
const FEW_DEATHS: f64 = 0.2;
const LEAST_DEATHS: f64 = 4.0;
const AGE_CLASSES: usize = 24;
/// In the logarithm of the likelihood. The better model has two parameters more, and 4.6 is what
/// chance gives it once in a hundred times.
const DECISIVE: f64 = 4.6;

/// The bytes by which a site has grown between two heap snapshots, and those that it has kept of
/// what it allocated between them.
pub(super) fn balance(run: &Run, objects: &[&Object], from: usize, to: usize) -> (f64, f64) {
    let (mut kept, mut freed) = (0.0, 0.0);
    for object in objects.iter().filter(|it| it.sample.rank >= run.snapshots[to].thinning) {
        match [from, to].map(|snapshot| run.has_survived(object, snapshot)) {
            [false, true] => kept += object.estimated_bytes(),
            [true, false] => freed += object.estimated_bytes(),
            _ => {}
        }
    }
    ((kept - freed) * run.thinning(to), kept * run.thinning(to))
}

/// Whether old objects go on dying. It is not so if few die, or if those that outlive some age stay:
/// a site may hold its objects for a while, and leak a share of them.
///
/// `age` gives an object's age at the heap snapshot, from 0 to 1.
pub(super) fn old_ones_die(
    run: &Run,
    objects: &[&Object],
    snapshot: usize,
    age: impl Fn(&Object) -> f64,
) -> bool {
    let mut classes = [Class::default(); AGE_CLASSES];
    for object in objects.iter().filter(|it| it.sample.rank >= run.snapshots[snapshot].thinning) {
        let died = object.died.filter(|&died| died <= snapshot);
        let Some(seen) = died.map_or(Some(snapshot), |died| died.checked_sub(1)) else { continue };
        let lived = run.snapshots[seen].collections.saturating_sub(object.sample.generation);
        if lived >= LEAST_AGE && run.has_survived(object, seen) {
            let class =
                &mut classes[((age(object) * AGE_CLASSES as f64) as usize).min(AGE_CLASSES - 1)];
            *(if died.is_some() { &mut class.dead } else { &mut class.alive }) += 1.0;
        }
    }
    let all = Class::sum(&classes);
    all.dead >= LEAST_DEATHS.max(FEW_DEATHS * (all.dead + all.alive))
        && expiring(&classes) - decaying(&classes) < DECISIVE
}

/// The long-lived objects of one age.
#[derive(Clone, Copy, Default)]
struct Class {
    alive: f64,
    dead: f64,
}

impl Class {
    fn sum(all: &[Self]) -> Self {
        let add = |a: Self, b: &Self| Self { alive: a.alive + b.alive, dead: a.dead + b.dead };
        all.iter().fold(Self::default(), add)
    }

    /// The logarithm of the likelihood, if each lives with this chance.
    fn likelihood(self, chance: f64) -> f64 {
        let term = |count: f64, chance: f64| if count > 0.0 { count * chance.ln() } else { 0.0 };
        term(self.alive, chance) + term(self.dead, 1.0 - chance)
    }

    fn best_likelihood(self) -> f64 {
        self.likelihood(self.alive / (self.alive + self.dead))
    }
}

/// How well it fits that objects die at one rate, whatever their age.
fn decaying(classes: &[Class]) -> f64 {
    // The youngest have had no time to die at a great age, so the decay may start a little late.
    let fit = |rate: f64, start: f64| -> f64 {
        let age = |place: usize| (place as f64 + 0.5 - start).max(0.0) / AGE_CLASSES as f64;
        classes.iter().enumerate().map(|(at, it)| it.likelihood((-rate * age(at)).exp())).sum()
    };
    let rates = (-60..=100).map(|step| 1.05f64.powi(step));
    rates.flat_map(|rate| [0.0, 1.0, 2.0].map(|start| fit(rate, start))).fold(f64::MIN, f64::max)
}

/// How well it fits that no more die past some age in the younger half.
fn expiring(classes: &[Class]) -> f64 {
    let fit = |age| {
        let (young, old) = classes.split_at(age);
        Class::sum(young).best_likelihood() + Class::sum(old).best_likelihood()
    };
    (0..=AGE_CLASSES / 2).map(fit).fold(f64::MIN, f64::max)
}
