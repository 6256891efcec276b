//! Events, and their encoding in two streams.
//!
//! What happened (the *ops*) repeats from request to request and compresses to almost nothing.
//! When it happened (the *values*) is noise. Mixed in one stream, the noise breaks every match of
//! the compressor; apart, the ops shrink and the values need not be compressed at all.

use crate::note::MAX_NUMBERS;
use crate::{Damaged, MethodId, Note, Ticks, varint};

/// The time from a segment's previous event, or its start, to this one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Interval {
    pub wall: Ticks,
    /// The part of `wall` in which the thread did not run.
    pub off_cpu: Ticks,
    /// The part of `off_cpu` in which it was ready to run. Zero where the segment's
    /// [`crate::Detail`] says that this was not measured.
    pub run_queue: Ticks,
    /// The part of the CPU time that the agent measured as its own: clock reads and captures.
    /// The fixed [`crate::ProbeCost`] comes on top.
    pub agent: Ticks,
}

impl Interval {
    #[inline]
    pub fn cpu(&self) -> Ticks {
        self.wall.since(self.off_cpu)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Enter(MethodId),
    Return,
    /// The open call ends by an exception.
    Throw,
    Note(Note),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Event {
    pub interval: Interval,
    pub action: Action,
}

impl Event {
    /// One that comes with the event before it.
    pub fn instant(action: Action) -> Self {
        Self { interval: Interval::default(), action }
    }
}

/// The encoding itself, for a writer that brings its own memory.
pub mod encoding {
    use super::{Action, Event, MAX_NUMBERS, MethodId, varint};

    pub const RETURN: u8 = 0;
    pub const THROW: u8 = 2;
    pub const NOTE: u8 = 4;
    pub const ENTER_BYTES: usize = 3;
    /// The most bytes that an event takes in each stream.
    pub const MAX_OP_BYTES: usize = 3;
    pub const MAX_VALUE_BYTES: usize = (4 + MAX_NUMBERS) * varint::MAX_BYTES;
    /// [`short_interval`] takes wall times below this.
    pub const SHORT_LIMIT: u64 = 1 << 13;

    /// The op of an entry, in the low [`ENTER_BYTES`] bytes, little-endian.
    #[inline]
    pub const fn enter(method: MethodId) -> u32 {
        method.0 << 1 | 1
    }

    #[inline]
    pub(super) const fn entered([low, middle, high]: [u8; ENTER_BYTES]) -> MethodId {
        MethodId(u32::from_le_bytes([low, middle, high, 0]) >> 1)
    }

    /// The value of an interval spent wholly on the CPU, little-endian, and its length in bytes.
    /// It has no branch, because lengths are unpredictable.
    #[inline]
    pub const fn short_interval(wall: u64) -> (u16, usize) {
        let number = (wall << 1) as u32;
        let long = (number >= 0x80) as u32;
        // Adding the high bits to themselves moves them up by one, past the continuation bit.
        ((number + (number & !0x7f) + (long << 7)) as u16, 1 + long as usize)
    }

    #[inline]
    pub fn event(event: &Event, mut op: impl FnMut(u8), mut value: impl FnMut(u8)) {
        let interval = &event.interval;
        let waited = interval.off_cpu.0 != 0;
        let detailed = waited || interval.agent.0 != 0;
        varint::write(interval.wall.0 << 1 | u64::from(detailed), &mut value);
        if detailed {
            varint::write(interval.agent.0 << 1 | u64::from(waited), &mut value);
        }
        if waited {
            varint::write(interval.off_cpu.0, &mut value);
            varint::write(interval.run_queue.0, &mut value);
        }
        match event.action {
            Action::Enter(method) => {
                enter(method).to_le_bytes().into_iter().take(ENTER_BYTES).for_each(op);
            }
            Action::Return => op(RETURN),
            Action::Throw => op(THROW),
            Action::Note(note) => {
                let (kind, numbers, count) = note.to_numbers();
                [NOTE, kind, count as u8].into_iter().for_each(op);
                numbers[..count].iter().for_each(|&number| varint::write(number, &mut value));
            }
        }
    }
}

/// Events encoded into vectors.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct EventBuffer {
    pub ops: Vec<u8>,
    pub values: Vec<u8>,
}

impl EventBuffer {
    pub fn push(&mut self, event: &Event) {
        encoding::event(event, |byte| self.ops.push(byte), |byte| self.values.push(byte));
    }

    pub fn events(&self) -> Events<'_> {
        Events { ops: &self.ops, values: &self.values }
    }
}

/// Encoded events, decoded as they are iterated. Iteration ends after an error.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Events<'a> {
    pub ops: &'a [u8],
    pub values: &'a [u8],
}

impl Events<'_> {
    /// Takes the next event only if it is of the kind that nearly all are: an entry or a return,
    /// after a short time spent wholly on the CPU. Gives that time, and the method if it is an entry.
    #[inline(always)]
    pub fn next_plain(&mut self) -> Option<(Ticks, Option<MethodId>)> {
        let [low, high, ..] = *self.values else { return None };
        // No branch on the length, which is unpredictable.
        let long = low >> 7;
        let high = high & long.wrapping_neg();
        if (low & 1) | (high & 0x80) != 0 {
            return None;
        }
        let (entered, rest) = match *self.ops {
            [encoding::RETURN, ref rest @ ..] => (None, rest),
            [low, middle, high, ref rest @ ..] if low & 1 != 0 => {
                (Some(encoding::entered([low, middle, high])), rest)
            }
            _ => return None,
        };
        *self = Self { ops: rest, values: &self.values[1 + usize::from(long)..] };
        Some((Ticks(u64::from(low & 0x7f) >> 1 | u64::from(high) << 6), entered))
    }

    #[inline]
    fn interval(&mut self) -> Result<Interval, Damaged> {
        let first = varint::read(&mut self.values)?;
        let mut interval = Interval { wall: Ticks(first >> 1), ..Interval::default() };
        if first & 1 != 0 {
            let second = varint::read(&mut self.values)?;
            if second & 1 != 0 {
                interval.off_cpu = Ticks(varint::read(&mut self.values)?);
                interval.run_queue = Ticks(varint::read(&mut self.values)?);
            }
            interval.agent = Ticks(second >> 1);
            if interval.off_cpu > interval.wall
                || interval.run_queue > interval.off_cpu
                || interval.agent > interval.cpu()
            {
                return Err(Damaged("the parts of an interval exceed it"));
            }
        }
        Ok(interval)
    }

    fn note(&mut self, kind: u8, count: u8) -> Result<Note, Damaged> {
        let mut numbers = [0; MAX_NUMBERS];
        for index in 0..usize::from(count) {
            let number = varint::read(&mut self.values)?;
            if let Some(slot) = numbers.get_mut(index) {
                *slot = number;
            }
        }
        Ok(Note::from_numbers(kind, numbers))
    }

    #[inline]
    fn decode(&mut self) -> Result<Event, Damaged> {
        let interval = self.interval()?;
        let (action, rest) = match *self.ops {
            [low, middle, high, ref rest @ ..] if low & 1 != 0 => {
                (Action::Enter(encoding::entered([low, middle, high])), rest)
            }
            [encoding::RETURN, ref rest @ ..] => (Action::Return, rest),
            [encoding::THROW, ref rest @ ..] => (Action::Throw, rest),
            [encoding::NOTE, kind, count, ref rest @ ..] => {
                (Action::Note(self.note(kind, count)?), rest)
            }
            _ => return Err(Damaged("an event has no known kind")),
        };
        self.ops = rest;
        Ok(Event { interval, action })
    }
}

impl Iterator for Events<'_> {
    type Item = Result<Event, Damaged>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        if self.ops.is_empty() {
            return None;
        }
        let event = self.decode();
        if event.is_err() {
            self.ops = &[];
        }
        Some(event)
    }
}
