//! Counts the instructions that a call executes.
//!
//! Counting once a basic block would be wrong whenever an exception leaves a block in the middle.
//! So the unit is a *run*, which also ends at each instruction that can throw. One `iinc` before a
//! run's last instruction adds the whole run, and the count is right wherever control goes next.
//!
//! `iinc` takes three bytes where adding to a `long` takes eight, but an `int` overflows within a
//! second. So a method that can loop carries the `int` over into a `long` on every way back. Between
//! two carries the code offset only rises, which bounds the `int` by the method's length.
//!
//! None of this can throw or has a branch, so it needs no guard and no frame, and leaves monitors
//! balanced. The probe is called only where the count would otherwise be lost.

use super::Splicer;
use super::constants::Probe;
use crate::SkipReason;
use crate::flow::{Mark, Type};
use crate::view::instruction::{Instruction, Kind};
use crate::view::opcode::*;

/// The most stack slots that counting takes: two `long`s.
const COUNTING_STACK: usize = 4;

/// The slots of a method's counting variables.
#[derive(Clone, Copy, Debug)]
pub struct Counter {
    depth_slot: usize,
    /// An `int`: the instructions since the last carry.
    recent: usize,
    /// A `long`, in a method that can loop: the instructions before that.
    carried: Option<usize>,
}

/// What counting keeps track of while the code is emitted.
#[derive(Debug, Default)]
pub struct Counting {
    /// The instructions of the current run so far.
    run: usize,
    /// The deepest that counting has made the operand stack.
    pub stack: usize,
}

impl Splicer<'_, '_> {
    pub(super) fn set_up_counter(&mut self, depth_slot: usize) -> Counter {
        let recent = self.add_local(Type::Int);
        Counter {
            depth_slot,
            recent,
            carried: self.survey.loops.then(|| self.add_local(Type::Long)),
        }
    }

    pub(super) fn start_counting(&mut self, counter: Counter) {
        self.counting.stack = COUNTING_STACK;
        self.clear_count(counter);
    }

    /// Comes before an instruction that the machine has just run, from a stack of `depth` slots.
    /// `unguarded` says that no catch-all would see it throw.
    pub(super) fn count_before(
        &mut self,
        counter: Counter,
        instruction: &Instruction,
        depth: usize,
        unguarded: bool,
    ) -> Result<(), SkipReason> {
        self.counting.run += 1;
        if instruction.can_throw() || instruction.jumps() || !instruction.falls_through() {
            self.end_run(counter);
        }
        if self.may_not_come_back(instruction, unguarded) {
            self.report_count(counter)?;
            self.clear_count(counter);
        } else if instruction.can_go_back() || self.survey.marks.has(instruction.pc, Mark::Retry) {
            self.carry(counter);
        } else {
            return Ok(());
        }
        self.counting.stack = self.counting.stack.max(depth + COUNTING_STACK);
        Ok(())
    }

    /// Ends a run that other paths join.
    pub(super) fn count_after(&mut self, counter: Counter, instruction: &Instruction) {
        if self.survey.marks.has(instruction.end(), Mark::Target) {
            self.end_run(counter);
        }
    }

    /// Whether the call can end at this instruction without passing through one of its stubs.
    fn may_not_come_back(&self, instruction: &Instruction, unguarded: bool) -> bool {
        match self.class.callee(instruction).map(|callee| (callee.class, callee.name)) {
            Some((b"java/lang/Object", b"<init>")) => false,
            Some((b"java/lang/System" | b"java/lang/Runtime", b"exit" | b"halt")) => true,
            _ => unguarded && instruction.can_throw(),
        }
    }

    fn end_run(&mut self, counter: Counter) {
        while self.counting.run > 0 {
            let part = i16::try_from(self.counting.run).unwrap_or(i16::MAX);
            self.out.increment(counter.recent, part);
            self.counting.run -= part as usize;
        }
    }

    fn carry(&mut self, counter: Counter) {
        if let Some(carried) = counter.carried {
            self.load_count(counter);
            self.out.store(Kind::Long, carried);
            self.clear_count(Counter { carried: None, ..counter });
        }
    }

    pub(super) fn report_count(&mut self, counter: Counter) -> Result<(), SkipReason> {
        self.load_count(counter);
        self.out.load(Kind::Int, counter.depth_slot);
        self.call(Probe::Executed)
    }

    fn load_count(&mut self, counter: Counter) {
        self.out.load(Kind::Int, counter.recent);
        self.out.op(I2L);
        if let Some(carried) = counter.carried {
            self.out.load(Kind::Long, carried);
            self.out.op(LADD);
        }
    }

    fn clear_count(&mut self, counter: Counter) {
        self.out.op(ICONST_0);
        self.out.store(Kind::Int, counter.recent);
        if let Some(carried) = counter.carried {
            self.out.op(LCONST_0);
            self.out.store(Kind::Long, carried);
        }
    }
}
