//! Requests in classes by one of their times, each class four times as long as the last.

use std::collections::BTreeMap;

use crate::Time;

/// A class with no sample borrows that of another, if its mean is at most so many times the other's.
const LONGER: f64 = 4.0;
/// Or that many times less. This is more, since the sample's probes make it seem longer than it is.
const SHORTER: f64 = 16.0;

/// `T` is what else is summed for each.
#[derive(Clone, Debug, Default)]
pub struct Classes<T>(BTreeMap<u32, Class<T>>);

#[derive(Clone, Debug, Default)]
pub struct Class<T> {
    requests: u64,
    total: Time,
    /// These two are of the sample, each request by its weight.
    weight: f64,
    sample: Time,
    pub sums: T,
}

/// Classes that share a sample.
pub struct Group<'a, T> {
    /// The one that has it.
    pub sampled: Option<&'a Class<T>>,
    pub members: Vec<(u32, &'a Class<T>)>,
}

/// What the weights of a sample are multiplied by. A class that has none stands for itself.
pub struct Factors(BTreeMap<u32, f64>);

fn number(time: Time) -> u32 {
    (time.0 as u64).max(1).ilog2() / 2
}

impl<T> Class<T> {
    pub fn mean(&self) -> Time {
        self.total.per(self.requests).unwrap_or_default()
    }
}

impl<T: Default> Classes<T> {
    /// `weight` is 0 for a request that is not in the sample.
    pub fn add(&mut self, time: Time, weight: f64) -> &mut T {
        let class = self.0.entry(number(time)).or_default();
        class.requests += 1;
        class.total += time;
        class.weight += weight;
        class.sample += time * weight;
        &mut class.sums
    }

    pub fn absorb(&mut self, other: &Self, add: impl Fn(&mut T, &T)) {
        for (&number, other) in &other.0 {
            let class = self.0.entry(number).or_default();
            class.requests += other.requests;
            class.total += other.total;
            class.weight += other.weight;
            class.sample += other.sample;
            add(&mut class.sums, &other.sums);
        }
    }

    /// Of those that `serves`, the class of requests that take `mean`, or else the nearest that is
    /// near enough.
    pub fn nearest(&self, mean: Time, serves: impl Fn(&Class<T>) -> bool) -> Option<&Class<T>> {
        let own = self.0.get(&number(mean)).filter(|class| serves(class));
        let others = self.0.values().filter(|class| serves(class));
        let others = others.filter_map(|class| Some((class, mean.share_of(class.mean())?)));
        let near = others.filter(|(_, ratio)| (1.0 / SHORTER..=LONGER).contains(ratio));
        let distance = |ratio: f64| ratio.max(1.0 / ratio);
        own.or_else(|| Some(near.min_by(|a, b| distance(a.1).total_cmp(&distance(b.1)))?.0))
    }

    pub fn iter(&self) -> impl Iterator<Item = &Class<T>> {
        self.0.values()
    }

    pub fn groups(&self) -> Vec<Group<'_, T>> {
        let mut groups = BTreeMap::new();
        for (&own, class) in &self.0 {
            let sampled = self.nearest(class.mean(), |it| it.sample > Time::ZERO);
            let key = sampled.map_or(own, |sampled| number(sampled.mean()));
            let group = groups.entry(key).or_insert(Group { sampled, members: Vec::new() });
            group.members.push((own, class));
        }
        groups.into_values().collect()
    }

    /// They bring each sample to the time of its group, if it `stands_for` that.
    pub fn time_factors(&self, stands_for: impl Fn(&Group<'_, T>) -> bool) -> Factors {
        let mut factors = BTreeMap::new();
        for group in self.groups().iter().filter(|group| stands_for(group)) {
            let total: Time = group.members.iter().map(|(_, class)| class.total).sum();
            if let Some(factor) = group.sampled.and_then(|class| total.share_of(class.sample)) {
                factors.extend(group.members.iter().map(|&(number, _)| (number, factor)));
            }
        }
        Factors(factors)
    }

    /// They bring each sample to the number of its class, and all together to that of all.
    pub fn count_factors(&self) -> Factors {
        let sampled = || self.0.iter().filter(|(_, class)| class.weight > 0.0);
        let all: u64 = self.0.values().map(|class| class.requests).sum();
        let covered: u64 = sampled().map(|(_, class)| class.requests).sum();
        let factor = |it: &Class<T>| it.requests as f64 / it.weight * all as f64 / covered as f64;
        Factors(sampled().map(|(&number, class)| (number, factor(class))).collect())
    }
}

impl Factors {
    pub fn of(&self, time: Time) -> Option<f64> {
        self.0.get(&number(time)).copied()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
