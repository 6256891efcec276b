//! The stubs after a method's code, through which it returns and throws.
//!
//! They lie outside the ranges of the method's own handlers, so those never see a probe fail. Each
//! stub saves the result or the exception, calls the probes under a guard, and leaves with the
//! saved value whether or not they failed.

use std::collections::BTreeSet;

use super::Splicer;
use super::assembler::Jump;
use super::constants::Probe;
use crate::SkipReason;
use crate::flow::{Mark, Type};
use crate::malformed::ensure;
use crate::skip::Failure;
use crate::view::code::Handler;
use crate::view::instruction::{Instruction, Kind, LocalUse};
use crate::view::opcode::*;

/// The verifier lets no handler cover code from both sides of a constructor's `super()` call, nor
/// the call itself. So each side has a catch-all of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Side {
    AfterSuper,
    BeforeSuper,
}

#[derive(Debug, Default)]
pub struct Exits {
    /// The jumps that replaced return instructions.
    returns: Vec<Jump>,
    /// Whether the last instruction was a return that now runs into the first stub.
    falls_in: bool,
    /// Where each range of the new code starts, and which catch-all covers it.
    ranges: Vec<(usize, Option<Side>)>,
    /// For each side, whether anything there can throw.
    can_throw: [bool; 2],
    /// The catch-all's rows, which go last in the exception table.
    pub handlers: Vec<Handler>,
}

impl Exits {
    pub fn reset(&mut self) {
        self.returns.clear();
        self.falls_in = false;
        self.ranges.clear();
        self.can_throw = [false; 2];
        self.handlers.clear();
    }

    /// Covers a probe that runs after the entry probe.
    pub fn cover_entry(&mut self, pc: usize) {
        self.switch(pc, Some(Side::AfterSuper));
        self.can_throw[Side::AfterSuper as usize] = true;
    }

    /// Leaves the code from `pc` on without a catch-all.
    pub fn uncover(&mut self, pc: usize) {
        self.switch(pc, None);
    }

    /// Whether the code being emitted has a catch-all.
    pub fn is_covered(&self) -> bool {
        self.ranges.last().is_some_and(|(_, side)| side.is_some())
    }

    #[inline]
    fn switch(&mut self, pc: usize, side: Option<Side>) {
        if self.ranges.last().map(|&(_, current)| current) != Some(side) {
            self.ranges.push((pc, side));
        }
    }
}

impl Splicer<'_, '_> {
    /// Chooses the catch-all for the instruction that the machine is about to run.
    #[inline]
    pub(super) fn cover(&mut self, instruction: &Instruction, label: usize) {
        let side = if self.machine.before_super {
            // That side's frame has `this` in slot 0.
            let keeps_this = self.machine.locals.first() == Some(&Type::UninitializedThis)
                && !matches!(instruction.local(), Some(LocalUse::Store(_, 0)));
            keeps_this.then_some(Side::BeforeSuper)
        } else {
            Some(Side::AfterSuper)
        };
        self.exits.switch(label, side);
        // A constructor call is either `super()` itself or follows a `new`, which counts.
        let harmless = matches!(instruction.opcode, NOP..=SIPUSH | ILOAD..=ALOAD_3 | IRETURN..=RETURN)
            || instruction.opcode == INVOKESPECIAL && self.machine.before_super;
        if let Some(side) = side {
            self.exits.can_throw[side as usize] |= !harmless;
        }
    }

    /// Keeps the old verifier from loading classes on the catch-all's account.
    ///
    /// That verifier merges all the types that a variable has in a handler's range, and loads the
    /// classes to do so, which fails if an optional library is absent. It stops once the variable
    /// has been seen unusable, as all but the parameters are at the start. So a branch that is
    /// never taken spoils the parameters that the method overwrites, and reaches the handler first.
    pub(super) fn emit_decoy(&mut self) -> Result<(), SkipReason> {
        if self.writes_frames || self.class.major_version() > 50 || !self.setup.wraps() {
            return Ok(());
        }
        let machine = &mut self.machine;
        machine.budget.spend(machine.code.bytes.len())?;
        let is_object =
            |held: &Type| held.kind() == Some(Kind::Reference) && *held != Type::UninitializedThis;
        let mut slots = BTreeSet::new();
        for instruction in machine.code.instructions().flatten() {
            if let Some(LocalUse::Store(Kind::Reference, slot)) = instruction.local()
                && machine.locals.get(slot).is_some_and(is_object)
            {
                slots.insert(slot);
            }
        }
        if slots.is_empty() {
            return Ok(());
        }
        self.out.op(ICONST_0);
        let over = self.out.jump(IFEQ);
        for slot in slots {
            self.out.op(ICONST_0);
            self.out.store(Kind::Int, slot);
        }
        let side = if machine.before_super { Side::BeforeSuper } else { Side::AfterSuper };
        self.exits.switch(self.out.pc(), Some(side));
        self.out.op(ACONST_NULL);
        self.out.op(ATHROW);
        self.out.land(over)
    }

    /// Replaces a return, which the machine has already run, by a way to the stub.
    pub(super) fn emit_return(&mut self, instruction: &Instruction) -> Result<(), Failure> {
        let kind = self.setup.result.and_then(Type::kind);
        let pc = instruction.pc;
        ensure(
            instruction.opcode == return_opcode(kind),
            "the wrong return is at code offset",
            pc,
        )?;
        let start = self.out.pc();
        if !self.machine.stack.is_empty() {
            self.drop_leftovers()?;
        }
        if instruction.end() < self.machine.code.bytes.len() {
            self.exits.returns.push(self.out.jump(GOTO));
            return Ok(());
        }
        self.exits.falls_in = true;
        // A handler's range may not be empty.
        if self.out.pc() == start && self.survey.marks.has(pc, Mark::RangeStart) {
            self.out.op(NOP);
        }
        Ok(())
    }

    /// Removes the values that a return leaves under its result.
    fn drop_leftovers(&mut self) -> Result<(), SkipReason> {
        let kept = self.extra_locals.len();
        let saved = self.setup.result.and_then(|result| self.save(result));
        for value in self.machine.stack.iter().rev().filter(|&&value| value != Type::Half) {
            value.kind().ok_or(SkipReason::UnusualCode)?;
            self.out.op(if value.is_wide() { POP2 } else { POP });
        }
        self.restore(saved);
        self.extra_locals.truncate(kept);
        Ok(())
    }

    fn save(&mut self, value: Type) -> Option<(Kind, usize)> {
        let (kind, slot) = (value.kind()?, self.add_local(value));
        self.out.store(kind, slot);
        Some((kind, slot))
    }

    fn restore(&mut self, saved: Option<(Kind, usize)>) {
        if let Some((kind, slot)) = saved {
            self.out.load(kind, slot);
        }
    }

    pub(super) fn emit_exits(&mut self) -> Result<(), Failure> {
        if !self.setup.wraps() {
            return Ok(());
        }
        self.exits.uncover(self.out.pc());
        // Where paths meet, the old verifier loads classes to merge their types. It must not load
        // one that the original did not need, so there each return has a stub to itself.
        let shares = self.class.major_version() > 50;
        if self.exits.falls_in && (!shares || self.exits.returns.is_empty()) {
            self.emit_stub(None)?;
        }
        while let Some(jump) = self.exits.returns.pop() {
            let mut stack = [Type::Half; 2];
            let depth = self.setup.result.map_or(0, |result| {
                stack[0] = result;
                1 + usize::from(result.is_wide())
            });
            self.frame(&[], &stack[..depth], None)?;
            self.out.land(jump)?;
            while shares && let Some(jump) = self.exits.returns.pop() {
                self.out.land(jump)?;
            }
            self.emit_stub(None)?;
        }
        for side in [Side::AfterSuper, Side::BeforeSuper] {
            if self.exits.can_throw[side as usize] {
                self.emit_catch_all(side)?;
            }
        }
        Ok(())
    }

    fn emit_catch_all(&mut self, side: Side) -> Result<(), SkipReason> {
        self.frame(side.locals(), &[Type::THROWABLE], None)?;
        let target = self.out.pc();
        for pair in self.exits.ranges.windows(2) {
            let ((start, covered), (end, _)) = (pair[0], pair[1]);
            if covered == Some(side) && start < end {
                self.exits.handlers.push(Handler { start, end, target, catch_type: 0 });
            }
        }
        self.emit_stub(Some(side))
    }

    /// Emits the stub for an exception thrown on some side, or else for a return.
    fn emit_stub(&mut self, thrown: Option<Side>) -> Result<(), SkipReason> {
        let kept = self.extra_locals.len();
        let value = if thrown.is_some() { Some(Type::THROWABLE) } else { self.setup.result };
        let saved = value.and_then(|value| self.save(value));
        let leave = thrown.map_or(return_opcode(saved.map(|(kind, _)| kind)), |_| ATHROW);

        let mut start = self.out.pc();
        if let Some(monitor) = self.setup.monitor {
            self.monitor_probe(monitor, Probe::Unlocking)?;
            if self.setup.call.is_some() {
                self.guard_from(start, &[])?;
                start = self.out.pc();
            }
        }
        if let Some(counter) = self.setup.counter {
            self.report_count(counter)?;
        }
        self.emit_exit_probe(thrown.is_some(), saved)?;
        let end = self.out.pc();
        self.restore(saved);
        self.out.op(leave);

        // C1 refuses a handler that ordinary code runs into, so the guard repeats the way out.
        self.frame(thrown.map_or(&[], Side::locals), &[Type::THROWABLE], None)?;
        self.guards.push(Handler { start, end, target: self.out.pc(), catch_type: 0 });
        self.restore(saved);
        self.out.op(leave);
        self.extra_locals.truncate(kept);
        Ok(())
    }

    fn emit_exit_probe(
        &mut self,
        thrown: bool,
        saved: Option<(Kind, usize)>,
    ) -> Result<(), SkipReason> {
        let Some(call) = self.setup.call else { return Ok(()) };
        let Some(hook) = call.hook else {
            self.out.load(Kind::Int, call.depth_slot);
            return self.call(if thrown { Probe::Thrown } else { call.exit });
        };
        let receiver = self.setup.receiver.filter(|_| !(thrown && self.setup.is_constructor));
        match saved {
            Some((Kind::Reference, _)) => self.restore(saved),
            Some(_) if self.setup.returns_boolean && receiver.is_some() => {
                self.out.load_or_null(receiver);
                self.restore(saved);
                let is_true = self.out.jump(IFNE);
                self.out.op(POP);
                self.out.op(ACONST_NULL);
                self.frame(&[], &[Type::OBJECT], None)?;
                self.out.land(is_true)?;
            }
            _ => self.out.op(ACONST_NULL),
        }
        self.load_method_id(call.method);
        self.out.load(Kind::Int, call.depth_slot);
        self.load_captures(receiver, hook);
        self.call(if thrown { Probe::ThrownHook } else { call.exit })
    }
}

impl Side {
    fn locals(self) -> &'static [Type] {
        match self {
            Self::AfterSuper => &[],
            Self::BeforeSuper => &[Type::UninitializedThis],
        }
    }
}

fn return_opcode(result: Option<Kind>) -> u8 {
    result.map_or(RETURN, |kind| IRETURN + kind as u8)
}
