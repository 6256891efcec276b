//! What is known about each offset in a method's code.

/// A fact about one code offset.
#[derive(Clone, Copy, Debug)]
pub enum Mark {
    /// An instruction starts here.
    Instruction = 1,
    /// A jump or an exception leads here.
    Target = 2,
    /// A handler's range starts here.
    RangeStart = 4,
    /// The types here are given by a frame.
    Frame = 8,
    /// A handler starts here.
    Handler = 16,
    /// A handler starts here that covers itself until it has released a monitor.
    Release = 32,
    /// The instruction here loads the object for a `monitorexit`.
    Unlock = 64,
    /// A handler starts here whose range does not end before it, so an exception can lead back.
    Retry = 128,
}

#[derive(Debug, Default)]
pub struct Marks(Vec<u8>);

impl Marks {
    pub fn reset(&mut self, code_length: usize) {
        self.0.clear();
        self.0.resize(code_length, 0);
    }

    /// Gives false if `pc` is outside the code.
    #[inline]
    pub fn set(&mut self, pc: usize, mark: Mark) -> bool {
        self.0.get_mut(pc).map(|marks| *marks |= mark as u8).is_some()
    }

    #[inline]
    pub fn has(&self, pc: usize, mark: Mark) -> bool {
        self.0.get(pc).is_some_and(|marks| marks & mark as u8 != 0)
    }

    /// The first offset that has `mark` but not `needed`.
    pub fn first_without(&self, mark: Mark, needed: Mark) -> Option<usize> {
        let both = mark as u8 | needed as u8;
        self.0.iter().position(|marks| marks & both == mark as u8)
    }
}
