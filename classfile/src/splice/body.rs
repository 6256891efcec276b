//! The walk over a method's code that copies it and puts probes in between.

use super::assembler::Assembler;
use super::constants::{Constants, Probe};
use super::counting::Counting;
use super::exits::Exits;
use super::probes::Setup;
use super::survey::{Sleeps, Survey};
use crate::flow::{Frame, Frames, Machine, Mark, Type, inference, stack_map};
use crate::malformed::{Malformed, ensure};
use crate::skip::Failure;
use crate::view::code::{self, Code, Handler};
use crate::view::instruction::{Instruction, Kind, LocalUse};
use crate::view::opcode::*;
use crate::{ClassFile, Method, Options, Plan, SkipReason};

/// HotSpot's `HugeMethodLimit`: longer methods stay in the interpreter.
const LONGEST_COMPILED: usize = 8_000;

/// What became of a method that was not skipped.
#[derive(Clone, Copy, Debug)]
pub struct Outcome {
    /// False if the plan has nothing to put into this method.
    pub written: bool,
    /// Why monitor probes were left out.
    pub omitted: Option<SkipReason>,
}

/// Rewrites the methods of one class, reusing its buffers from one to the next.
///
/// The new code is the entry probe, the old instructions with probes between them, and the stubs
/// that every return and every exception leave through. The probes' variables come after the
/// method's own, so no original instruction changes but for its jump offsets.
pub struct Splicer<'c, 'a> {
    pub constants: Constants<'c>,
    pub(super) class: &'c ClassFile<'a>,
    pub(super) machine: Machine<'c, 'a>,
    pub(super) survey: Survey,
    pub(super) setup: Setup,
    pub(super) out: Assembler,
    pub(super) exits: Exits,
    pub(super) counting: Counting,
    /// The probes' variables that hold a value at the instruction being emitted.
    pub(super) extra_locals: Vec<Type>,
    /// The most slots that `extra_locals` has taken.
    pub(super) most_extra_locals: usize,
    /// The handlers that discard a probe's error. They go first in the exception table.
    pub(super) guards: Vec<Handler>,
    /// Whether the new code gets a stack map.
    pub(super) writes_frames: bool,
    pub(super) new_frames: Frames,
    old_frames: Frames,
    sleeps: Sleeps,
    allow_huge: bool,
}

impl<'c, 'a> Splicer<'c, 'a> {
    pub fn new(class: &'c ClassFile<'a>, options: &Options<'c>) -> Self {
        Self {
            constants: Constants::new(&class.pool, options.probe_class),
            class,
            machine: Machine::new(class),
            survey: Survey::default(),
            setup: Setup::default(),
            out: Assembler::default(),
            exits: Exits::default(),
            counting: Counting::default(),
            extra_locals: Vec::new(),
            most_extra_locals: 0,
            guards: Vec::new(),
            writes_frames: false,
            new_frames: Frames::new(),
            old_frames: Frames::new(),
            sleeps: Sleeps::of(class),
            allow_huge: options.allow_huge,
        }
    }

    /// Appends the body of a method's new `Code` attribute to `out`. Without a plan, the code goes
    /// through every step and gets no probes. After a failure, `out` may hold part of the body.
    pub fn splice(
        &mut self,
        method: &Method<'a>,
        code: Code<'a>,
        plan: Option<&Plan>,
        out: &mut Vec<u8>,
    ) -> Result<Outcome, Failure> {
        self.survey.run(self.class, &code)?;
        let sleeps = plan.is_some_and(|plan| plan.waits)
            && code.instructions().flatten().any(|each| self.sleeps.matches(self.class, &each));
        let chosen = Plan { waits: sleeps, ..plan.copied().unwrap_or_default() };
        let result = self.machine.start(method, code)?;
        let omitted = self.set_up(method, result, &chosen)?;
        if plan.is_some() && self.setup.is_empty() {
            return Ok(Outcome { written: false, omitted });
        }

        let finalizes = method.name == b"finalize" && method.descriptor == b"()V";
        if finalizes && code.bytes == [RETURN] && self.setup.wraps() {
            return Err(SkipReason::EmptyFinalizer.into());
        }

        self.find_frames()?;
        match self.emit(false) {
            Err(Failure::Skip(SkipReason::JumpTooFar)) => self.emit(true)?,
            other => other?,
        }
        let (old, new) = (code.bytes.len(), self.out.pc());
        if old <= LONGEST_COMPILED && new > LONGEST_COMPILED && !self.allow_huge {
            return Err(SkipReason::WouldNotCompile.into());
        }
        self.write_attribute(out)?;
        Ok(Outcome { written: true, omitted })
    }

    /// Stack maps came with version 50, where the JVM falls back to its old verifier if they are
    /// missing or wrong. Later classes lack them only where the JVM does not verify.
    fn find_frames(&mut self) -> Result<(), Failure> {
        let version = self.class.major_version();
        let table = self.machine.code.attributes.find(&self.class.pool, b"StackMapTable");
        self.old_frames.clear();
        self.writes_frames = version >= 50 && (table.is_some() || !self.survey.needs_frames);
        if let Some(table) = table.filter(|_| self.writes_frames) {
            match self.read_frames(table.body) {
                Err(Failure::Malformed(_)) if version == 50 => self.writes_frames = false,
                other => return other,
            }
        }
        if !self.writes_frames {
            self.old_frames.clear();
            self.machine.restart();
            inference::infer(&mut self.machine, &self.survey.marks, &mut self.old_frames)?;
        }
        Ok(())
    }

    fn read_frames(&mut self, table: &[u8]) -> Result<(), Failure> {
        stack_map::read(table, &mut self.machine, &mut self.old_frames)?;
        let marks = &mut self.survey.marks;
        for Frame { pc, .. } in self.old_frames.iter() {
            ensure(marks.has(pc, Mark::Instruction), "a frame has no instruction at offset", pc)?;
            marks.set(pc, Mark::Frame);
        }
        match marks.first_without(Mark::Target, Mark::Frame) {
            Some(pc) => Err(Malformed::new("a jump target has no frame at code offset", pc).into()),
            None => Ok(()),
        }
    }

    fn emit(&mut self, wide_jumps: bool) -> Result<(), Failure> {
        let code = self.machine.code;
        self.machine.restart();
        self.out.reset(code.bytes.len(), wide_jumps);
        self.exits.reset();
        self.counting = Counting::default();
        self.guards.clear();
        self.new_frames.clear();
        self.emit_entry()?;
        self.emit_decoy()?;

        let (mut next_frame, mut reachable) = (0, true);
        let mut frame_pc = self.old_frames.get(0).map(|frame| frame.pc);
        for instruction in code.instructions() {
            let instruction = instruction?;
            if frame_pc == Some(instruction.pc)
                && let Some(frame) = self.old_frames.get(next_frame)
            {
                self.machine.enter(frame);
                self.frame_from_machine(frame.tag)?;
                next_frame += 1;
                frame_pc = self.old_frames.get(next_frame).map(|frame| frame.pc);
                reachable = true;
            }
            if reachable {
                self.emit_instruction(&instruction)?;
                reachable = instruction.falls_through();
            } else {
                ensure(!self.writes_frames, "dead code has no frame at offset", instruction.pc)?;
                self.copy_dead(&instruction)?;
            }
        }
        ensure(!reachable, "a method runs past its end at code offset", code.bytes.len())?;
        self.out.offsets.set(code.bytes.len(), self.out.pc(), self.out.pc());

        self.emit_exits()?;
        if self.out.pc() > code::LONGEST {
            return Err(SkipReason::CodeTooLong.into());
        }
        self.out.resolve()
    }

    /// The old verifier checks the operands of code that never runs, but not its types.
    fn copy_dead(&mut self, instruction: &Instruction) -> Result<(), Malformed> {
        self.machine.check_operands(instruction)?;
        self.out.offsets.set(instruction.pc, self.out.pc(), self.out.pc());
        self.out.copy(instruction);
        Ok(())
    }

    #[inline]
    fn emit_instruction(&mut self, instruction: &Instruction) -> Result<(), Failure> {
        let (pc, label) = (instruction.pc, self.out.pc());
        let was_before_super = self.machine.before_super;
        self.cover(instruction, label);

        let marks = &self.survey.marks;
        let unlocks = marks.has(pc, Mark::Unlock) && self.setup.blocks;
        if marks.has(pc, Mark::Handler)
            && !marks.has(pc, Mark::Release)
            && let Some(call) = self.setup.call
        {
            self.guarded(Probe::Caught, Some((Kind::Int, call.depth_slot)))?;
        }
        if unlocks && let Some(LocalUse::Load(kind, slot)) = instruction.local() {
            self.guarded(Probe::Unlocking, Some((kind, slot)))?;
        }

        let depth = self.machine.stack.len();
        self.machine.step(instruction)?;
        let calls_super = was_before_super && !self.machine.before_super;
        if let Some(counter) = self.setup.counter {
            let unguarded = calls_super || !self.exits.is_covered();
            self.count_before(counter, instruction, depth, unguarded)?;
        }
        let sleeps = self.setup.sleeps && self.sleeps.matches(self.class, instruction);
        if sleeps {
            self.call(Probe::Sleeping)?;
        }

        self.out.offsets.set(pc, label, self.out.pc());
        if matches!(instruction.opcode, IRETURN..=RETURN) && self.setup.wraps() {
            return self.emit_return(instruction);
        }
        self.out.copy(instruction);

        if sleeps {
            self.guarded(Probe::Woke, None)?;
        } else if instruction.opcode == MONITORENTER && self.setup.blocks {
            let locks = &self.survey.locks;
            let (_, slot) = locks[locks.partition_point(|&(lock, _)| lock < pc)];
            self.guarded(Probe::Locked, Some((Kind::Reference, slot)))?;
        } else if calls_super {
            self.exits.uncover(label);
            self.capture_constructed();
            self.emit_decoy()?;
        }
        if let Some(counter) = self.setup.counter {
            self.count_after(counter, instruction);
        }
        Ok(())
    }
}
