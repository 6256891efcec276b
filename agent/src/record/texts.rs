//! Gives each text an id, and sends it to the trace the first time that it is seen.

use std::hash::{DefaultHasher, Hasher};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use tracecast_trace::{Text, TextId};

use super::outbox;
use crate::failure;

// Each kind has a table of its own, so that one without end cannot crowd out the others.
pub static NAMES: Texts =
    Texts::new(4096, Some("there are more than 4096 names of remote calls; later ones go unnamed"));
pub static STATEMENTS: Texts = Texts::new(
    16_384,
    Some("there are more than 16384 SQL statements; later ones read \"unknown\""),
);
/// Classes and threads.
pub static SYMBOLS: Texts = Texts::new(16_384, None);

static LAST_ID: AtomicU32 = AtomicU32::new(0);

const ID_BITS: u32 = 17;
const ID_MASK: u64 = (1 << ID_BITS) - 1;

/// An open-addressed table that only grows, so it needs no lock. A slot holds a text's hash above
/// its id, and not the text: with 47 bits of hash, two of a full table's texts are taken for one
/// with odds of one in a million.
pub struct Texts {
    slots: OnceLock<Box<[AtomicU64]>>,
    count: AtomicU32,
    most: u32,
    when_full: Option<&'static str>,
}

impl Texts {
    const fn new(most: u32, when_full: Option<&'static str>) -> Self {
        Self { slots: OnceLock::new(), count: AtomicU32::new(0), most, when_full }
    }

    /// [`TextId::UNKNOWN`] for a new text once the table is full.
    pub fn id(&self, text: &str) -> TextId {
        let slots =
            self.slots.get_or_init(|| (0..self.most * 2).map(|_| AtomicU64::new(0)).collect());
        let mut hasher = DefaultHasher::new();
        hasher.write(text.as_bytes());
        let hash = hasher.finish();
        let (wrapped, onward) = slots.split_at(hash as usize % slots.len());
        for slot in onward.iter().chain(wrapped) {
            let mut held = slot.load(Relaxed);
            if held == 0 {
                let Some(id) = self.new_id() else { break };
                match slot.compare_exchange(0, hash & !ID_MASK | u64::from(id.0), Relaxed, Relaxed)
                {
                    Ok(_) => {
                        outbox::record(Text { id, text: text.to_owned() });
                        return id;
                    }
                    Err(winner) => held = winner,
                }
            }
            if held & !ID_MASK == hash & !ID_MASK {
                return TextId((held & ID_MASK) as u32);
            }
        }
        self.when_full.into_iter().for_each(failure::warn_once);
        TextId::UNKNOWN
    }

    fn new_id(&self) -> Option<TextId> {
        self.count
            .fetch_update(Relaxed, Relaxed, |count| (count < self.most).then_some(count + 1))
            .ok()?;
        Some(TextId(LAST_ID.fetch_add(1, Relaxed) + 1)).filter(|id| u64::from(id.0) <= ID_MASK)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn a_full_table_keeps_its_texts_and_refuses_new_ones() {
        let table = Texts::new(100, None);
        let ids =
            || (0..100).map(|number| table.id(&format!("/page/{number}"))).collect::<Vec<_>>();
        let first = ids();
        assert_eq!(
            first.iter().filter(|&&id| id != TextId::UNKNOWN).collect::<HashSet<_>>().len(),
            100
        );
        assert_eq!(table.id("one more"), TextId::UNKNOWN);
        assert_eq!(ids(), first);
    }
}
