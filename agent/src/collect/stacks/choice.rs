//! Picks some of many threads, each with a known chance. A sample that is weighed by the inverse of
//! its chance leaves every sum unbiased.

/// A thread that might be looked at.
#[derive(Clone, Copy)]
pub struct Candidate<T> {
    pub item: T,
    /// The chance that it should have if there is room.
    pub chance: f64,
    /// How much it matters beside the others if there is not. Above 0.
    pub priority: f64,
}

/// Leaves about `most` candidates or fewer, each with the chance that it had to be left.
///
/// The picks are evenly spaced from one `random` number between 0 and 1, so their number hardly varies.
pub fn pick<T>(candidates: &mut Vec<Candidate<T>>, most: f64, random: f64) {
    if candidates.iter().map(|it| it.chance).sum::<f64>() > most {
        let scale = scale_for(candidates, most);
        candidates.iter_mut().for_each(|it| it.chance = it.chance.min(it.priority * scale));
    }
    let mut spacing = Spacing(random);
    candidates.retain(|it| spacing.picks(it.chance));
}

/// Starts at a random number between 0 and 1.
pub struct Spacing(pub f64);

impl Spacing {
    pub fn picks(&mut self, chance: f64) -> bool {
        self.0 += chance;
        let is_picked = self.0 >= 1.0;
        self.0 -= f64::from(u8::from(is_picked));
        is_picked
    }
}

/// The factor that turns priorities into chances whose sum is `most`. What a candidate cannot use
/// goes to the others, and a few rounds of that come close enough.
fn scale_for<T>(candidates: &[Candidate<T>], most: f64) -> f64 {
    (0..4).fold(0.0, |scale, _| {
        let (mut room, mut priorities) = (most, f64::MIN_POSITIVE);
        for it in candidates {
            if it.priority * scale >= it.chance {
                room -= it.chance;
            } else {
                priorities += it.priority;
            }
        }
        (room / priorities).max(scale)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const ROUNDS: u32 = 10_000;

    /// For each candidate: how often it was picked, and the mean of its weights.
    fn outcomes(wishes: &[(f64, f64)], most: f64) -> Vec<(f64, f64)> {
        let mut sums = vec![(0.0, 0.0); wishes.len()];
        for round in 0..ROUNDS {
            let candidate = |(item, &(chance, priority))| Candidate { item, chance, priority };
            let mut picked: Vec<Candidate<usize>> =
                wishes.iter().enumerate().map(candidate).collect();
            pick(&mut picked, most, (f64::from(round) + 0.5) / f64::from(ROUNDS));
            assert!(picked.len() as f64 <= most.ceil() + 1.0);
            for it in picked {
                sums[it.item].0 += 1.0 / f64::from(ROUNDS);
                sums[it.item].1 += 1.0 / f64::from(ROUNDS) / it.chance;
            }
        }
        sums
    }

    #[test]
    fn weights_are_unbiased_under_a_cap_and_the_urgent_come_first() {
        let mut wishes = vec![(1.0, 1.0); 50];
        (wishes[7], wishes[20]) = ((1.0, 500.0), (0.02, 500.0));
        let outcomes = outcomes(&wishes, 4.0);
        assert!(outcomes.iter().all(|(_, weight)| (weight - 1.0).abs() < 0.01), "{outcomes:?}");
        assert!(outcomes[7].0 > 0.999 && outcomes[20].0 < 0.021);
        assert!((outcomes.iter().map(|it| it.0).sum::<f64>() - 4.0).abs() < 0.01);
    }

    #[test]
    fn with_room_each_has_the_chance_that_it_asked_for() {
        let outcomes = outcomes(&[(1.0, 1.0), (0.25, 9.0)], 4.0);
        assert!(outcomes[0].0 > 0.999 && (outcomes[1].0 - 0.25).abs() < 0.001);
    }
}
