//! The sampled objects that have not been seen to die.
//!
//! There is room for only so many. Refusing new ones would hide a leak that starts late, and
//! letting go of old ones would hide every leak. So when the table is full a random half of all is
//! let go, and from then on only half as many come in. Each that is left stands for twice as many.

use tracecast_trace::ObjectId;

use super::sampler::Sample;

const MOST: usize = 65_536;

/// `R` is a weak reference.
pub struct Followed<R> {
    pub samples: Vec<Sample<R>>,
    /// One object in 2 to this power is followed.
    pub thinning: u8,
}

impl<R> Followed<R> {
    pub fn new() -> Self {
        Self { samples: Vec::new(), thinning: 0 }
    }

    pub fn add(&mut self, sample: Sample<R>) {
        while self.samples.len() >= MOST {
            self.thinning += 1;
            self.samples.retain(|kept| kept.object.rank >= self.thinning);
        }
        if sample.object.rank >= self.thinning {
            self.samples.push(sample);
        }
    }

    pub fn remove_dead(&mut self, is_dead: impl Fn(&R) -> bool) -> Vec<ObjectId> {
        let dead = self.samples.extract_if(.., |sample| is_dead(&sample.reference));
        dead.map(|sample| sample.object.id).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use tracecast_trace::SampledObject;

    use super::super::sampler::rank;
    use super::*;

    #[test]
    fn an_endless_leak_takes_bounded_room_and_is_counted_without_bias() {
        const PART: u64 = 100_000;
        let (mut followed, stack) = (Followed::new(), Arc::default());
        for id in (0..10 * PART).map(ObjectId) {
            let object = SampledObject { id, rank: rank(id), ..SampledObject::default() };
            followed.add(Sample { object, stack: Arc::clone(&stack), reference: id.0 / PART });
            assert!(followed.samples.len() <= MOST);
        }
        for tenth in 0..10 {
            let estimate = followed.remove_dead(|&part| part == tenth).len() << followed.thinning;
            assert!(estimate.abs_diff(PART as usize) < PART as usize / 20, "{tenth}: {estimate}");
        }
    }
}
