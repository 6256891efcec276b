//! The map from old code offsets to new ones.

use crate::Malformed;

#[derive(Clone, Copy, Debug)]
struct Place {
    label: u32,
    instruction: u32,
}

const NOWHERE: Place = Place { label: u32::MAX, instruction: u32::MAX };

/// Each old instruction has two new offsets. Its *label* comes before any probe put in front of it,
/// and is where jumps, handlers and frames lead. The other is that of the instruction itself.
#[derive(Debug, Default)]
pub struct Offsets(Vec<Place>);

impl Offsets {
    pub fn reset(&mut self, code_length: usize) {
        self.0.clear();
        self.0.resize(code_length + 1, NOWHERE);
    }

    #[inline]
    pub fn set(&mut self, old: usize, label: usize, instruction: usize) {
        self.0[old] = Place { label: label as u32, instruction: instruction as u32 };
    }

    /// The length of the old code.
    pub fn old_length(&self) -> usize {
        self.0.len() - 1
    }

    #[inline]
    pub fn label(&self, old: usize) -> Result<usize, Malformed> {
        Ok(self.place(old)?.label as usize)
    }

    #[inline]
    pub fn instruction(&self, old: usize) -> Result<usize, Malformed> {
        Ok(self.place(old)?.instruction as usize)
    }

    /// Like `instruction`, but an offset inside an instruction stays inside it. The JVM allows
    /// those in some debugging tables.
    #[inline]
    pub fn within(&self, old: usize) -> Result<usize, Malformed> {
        self.instruction(old).or_else(|error| {
            let before = self.0.get(..=old).ok_or(error)?;
            // Only a switch is longer than this, and no compiler points into one.
            let back = before.iter().rev().take(6).position(|place| place.label != NOWHERE.label);
            let back = back.ok_or(error)?;
            Ok(self.instruction(old - back)? + back)
        })
    }

    #[inline]
    fn place(&self, old: usize) -> Result<Place, Malformed> {
        match self.0.get(old) {
            Some(&place) if place.label != NOWHERE.label => Ok(place),
            _ => Err(Malformed::new("no instruction starts at code offset", old)),
        }
    }
}
