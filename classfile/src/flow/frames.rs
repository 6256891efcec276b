//! A list of frames.

use super::Type;

/// The types at one code offset.
#[derive(Clone, Copy, Debug)]
pub struct Frame<'f> {
    pub pc: usize,
    /// The tag that the frame had in the method's stack map, if it comes from there.
    pub tag: Option<u8>,
    pub locals: &'f [Type],
    pub stack: &'f [Type],
}

#[derive(Debug)]
struct Entry {
    pc: usize,
    tag: Option<u8>,
    locals: usize,
    stack: usize,
    end: usize,
}

/// Frames that share one allocation.
#[derive(Debug)]
pub struct Frames {
    entries: Vec<Entry>,
    slots: Vec<Type>,
}

impl Frames {
    /// Has room for most methods' frames.
    pub fn new() -> Self {
        Self { entries: Vec::with_capacity(24), slots: Vec::with_capacity(120) }
    }

    pub fn clear(&mut self) {
        self.entries.clear();
        self.slots.clear();
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn push(&mut self, frame: Frame) {
        self.push_extended(frame, 0, &[]);
    }

    /// Adds a frame that also has the locals `extra`, from the slot `first` on.
    pub fn push_extended(&mut self, frame: Frame, first: usize, extra: &[Type]) {
        let locals = self.slots.len();
        self.slots.extend_from_slice(frame.locals);
        if !extra.is_empty() {
            self.slots.resize(locals + first, Type::Top);
            self.slots.extend_from_slice(extra);
        }
        let stack = self.slots.len();
        self.slots.extend_from_slice(frame.stack);
        let end = self.slots.len();
        self.entries.push(Entry { pc: frame.pc, tag: frame.tag, locals, stack, end });
    }

    #[inline]
    pub fn get(&self, nth: usize) -> Option<Frame<'_>> {
        self.entries.get(nth).map(|entry| Frame {
            pc: entry.pc,
            tag: entry.tag,
            locals: &self.slots[entry.locals..entry.stack],
            stack: &self.slots[entry.stack..entry.end],
        })
    }

    pub fn last_pc(&self) -> Option<usize> {
        self.entries.last().map(|entry| entry.pc)
    }

    pub fn iter(&self) -> impl Iterator<Item = Frame<'_>> {
        (0..).map_while(|nth| self.get(nth))
    }

    pub fn sort(&mut self) {
        self.entries.sort_unstable_by_key(|entry| entry.pc);
    }
}
