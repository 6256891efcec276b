//! Work for one request in the midst of another's, as when the end of a response lets the next
//! request on its connection begin. The outer segment stands still meanwhile, in a recorder of its own.

use super::Recorder;
use crate::record::StackMark;

/// A chain of requests that each start the next is no longer told apart from this depth on.
const DEEPEST: usize = 64;

impl Recorder {
    /// Leaves this recorder in no request, unless too many are set aside already.
    pub(in crate::record) fn set_aside(&mut self, spare: impl FnOnce() -> Box<Self>) -> bool {
        let outer = std::iter::successors(self.outer.as_ref(), |(it, _)| it.outer.as_ref());
        if outer.count() >= DEEPEST {
            return false;
        }
        self.suspend();
        self.release_java_row();
        let mut other = spare();
        std::mem::swap(self, &mut other);
        std::mem::swap(&mut self.frames, &mut other.frames);
        self.outer = Some((other, StackMark::here()));
        true
    }

    /// Goes on with the segment that was set aside last, and gives the recorder that is left over.
    pub(in crate::record) fn take_up_outer(&mut self) -> Option<Box<Self>> {
        let (mut other, _) = self.outer.take()?;
        self.end_segment();
        self.release_java_row();
        std::mem::swap(self, &mut other);
        std::mem::swap(&mut self.frames, &mut other.frames);
        self.resume();
        Some(other)
    }

    /// Whether the call that set a segment aside has lost its exit to a stack overflow.
    pub(in crate::record) fn has_abandoned_outer(&self) -> bool {
        self.outer.as_ref().is_some_and(|(_, mark)| mark.has_been_left())
    }
}
