//! The probes at a method's entry and inside its code.

use super::Splicer;
use super::constants::Probe;
use super::counting::Counter;
use crate::flow::{Frame, Type};
use crate::skip::Failure;
use crate::view::code::Handler;
use crate::view::descriptor;
use crate::view::instruction::Kind;
use crate::view::opcode::*;
use crate::{CallProbe, Gate, Method, Plan, SkipReason};

/// A plan as it applies to one method, with the slots of the probes' variables.
#[derive(Clone, Copy, Debug, Default)]
pub struct Setup {
    pub call: Option<Call>,
    /// Present if the method counts its instructions.
    pub counter: Option<Counter>,
    /// The monitor of a synchronized method, if it gets probes.
    pub monitor: Option<Monitor>,
    /// Whether synchronized blocks get probes.
    pub blocks: bool,
    /// Whether calls of `Thread.sleep` get probes.
    pub sleeps: bool,
    /// The slot for a copy of `this`, which the method may overwrite.
    pub receiver: Option<usize>,
    pub is_constructor: bool,
    /// `None` for `void`.
    pub result: Option<Type>,
    pub returns_boolean: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Call {
    pub method: MethodId,
    pub depth_slot: usize,
    pub entry: Probe,
    pub exit: Probe,
    pub hook: Option<Hook>,
}

#[derive(Clone, Copy, Debug)]
pub enum MethodId {
    Short(i16),
    Constant(u16),
}

#[derive(Clone, Copy, Debug)]
pub struct Hook {
    captures: [Option<Capture>; 2],
}

#[derive(Clone, Copy, Debug)]
struct Capture {
    parameter: usize,
    copy: usize,
}

#[derive(Clone, Copy, Debug)]
pub enum Monitor {
    Receiver,
    Class,
}

impl Setup {
    pub fn is_empty(&self) -> bool {
        !(self.wraps() || self.blocks || self.sleeps)
    }

    /// Whether probes run at the method's entry and at every way out.
    pub fn wraps(&self) -> bool {
        self.call.is_some() || self.monitor.is_some()
    }

    /// The deepest operand stack that the probes need.
    pub fn stack(&self) -> u16 {
        match self.call {
            Some(Call { hook: Some(_), .. }) => 6,
            // A guard holds the discarded error, and the result above it.
            _ if self.wraps() => 2 + u16::from(self.result.is_some_and(Type::is_wide)),
            _ => u16::from(!self.is_empty()),
        }
    }
}

impl<'a> Splicer<'_, 'a> {
    /// Decides on the probes and their variables, and says why monitor probes are left out.
    pub(super) fn set_up(
        &mut self,
        method: &Method<'a>,
        result: &[u8],
        plan: &Plan,
    ) -> Result<Option<SkipReason>, Failure> {
        self.extra_locals.clear();
        self.most_extra_locals = 0;
        let mut omitted = None;
        let mut setup = Setup {
            sleeps: plan.waits,
            is_constructor: method.is_constructor(),
            result: (result != b"V").then(|| Type::of(result, &self.class.pool)).transpose()?,
            returns_boolean: result == b"Z",
            ..Setup::default()
        };
        if plan.monitors {
            setup.blocks = !self.survey.locks.is_empty() && !self.survey.unusual_monitors;
            omitted = self.survey.unusual_monitors.then_some(SkipReason::UnusualMonitor);
            // The JVM ignores the flag on a class initializer, and rejects it on a constructor.
            if method.access.is_synchronized() && !method.name.starts_with(b"<") {
                if method.has_receiver() {
                    setup.monitor = Some(Monitor::Receiver);
                } else if self.class.major_version() >= 49 {
                    setup.monitor = Some(Monitor::Class);
                } else {
                    omitted = Some(SkipReason::NoClassConstant);
                }
            }
        }
        setup.call = plan.call.map(|probe| self.set_up_call(method, probe)).transpose()?;
        setup.counter =
            setup.call.filter(|_| plan.bytecodes).map(|call| self.set_up_counter(call.depth_slot));
        let is_hook = setup.call.is_some_and(|call| call.hook.is_some());
        if method.has_receiver() && (is_hook || setup.monitor.is_some()) {
            setup.receiver = Some(self.add_local(Type::OBJECT));
        }
        self.setup = setup;
        Ok(omitted)
    }

    fn set_up_call(&mut self, method: &Method, probe: CallProbe) -> Result<Call, Failure> {
        let depth_slot = self.add_local(Type::Int);
        let (id, entry, exit, hook) = match probe {
            CallProbe::Timed { method: id } => (id, Probe::Enter, Probe::Exit, None),
            CallProbe::Untimed { method: id } => {
                (id, Probe::EnterUntimed, Probe::ExitUntimed, None)
            }
            CallProbe::Hook { method: id, gate, arguments } => {
                let mut captures = [None; 2];
                let (mut position, mut slot) = (0, usize::from(method.has_receiver()));
                descriptor::parameters(method.descriptor, |parameter| {
                    for (capture, wanted) in captures.iter_mut().zip(arguments) {
                        if wanted.map(usize::from) == Some(position) && parameter.len() > 1 {
                            let copy = self.add_local(Type::OBJECT);
                            *capture = Some(Capture { parameter: slot, copy });
                        }
                    }
                    position += 1;
                    slot += descriptor::slots(parameter);
                })?;
                let entry = match gate {
                    Gate::InRequest => Probe::EnterHook,
                    Gate::Always => Probe::EnterAlways,
                };
                (id, entry, Probe::ExitHook, Some(Hook { captures }))
            }
        };
        let method = match i16::try_from(id) {
            Ok(short) => MethodId::Short(short),
            Err(_) => MethodId::Constant(self.constants.integer(id)?),
        };
        Ok(Call { method, depth_slot, entry, exit, hook })
    }

    /// Gives the slot of a new variable, which frames list until `extra_locals` is cut back.
    pub(super) fn add_local(&mut self, value: Type) -> usize {
        let slot = usize::from(self.machine.code.max_locals) + self.extra_locals.len();
        value.push_onto(&mut self.extra_locals);
        self.most_extra_locals = self.most_extra_locals.max(self.extra_locals.len());
        slot
    }

    /// The entry comes before old offset 0, so a loop that starts there does not enter again.
    pub(super) fn emit_entry(&mut self) -> Result<(), Failure> {
        let setup = self.setup;
        if let Some(counter) = setup.counter {
            self.start_counting(counter);
        }
        if let Some(copy) = setup.receiver {
            self.out.load_or_null((!setup.is_constructor).then_some(0));
            self.out.store(Kind::Reference, copy);
        }
        if let Some(call) = setup.call {
            for capture in call.hook.iter().flat_map(|hook| hook.captures).flatten() {
                self.out.load(Kind::Reference, capture.parameter);
                self.out.store(Kind::Reference, capture.copy);
            }
            self.load_method_id(call.method);
            if let Some(hook) = call.hook {
                self.load_captures(setup.receiver, hook);
            }
            self.call(call.entry)?;
            self.out.store(Kind::Int, call.depth_slot);
        }
        if let Some(monitor) = setup.monitor {
            self.exits.cover_entry(self.out.pc());
            self.monitor_probe(monitor, Probe::Locked)?;
        }
        Ok(())
    }

    /// Keeps a constructor's object for its exit hook, now that it may be handed around.
    pub(super) fn capture_constructed(&mut self) {
        if let Some(copy) = self.setup.receiver {
            let this = Type::Class(self.class.this_class);
            self.out.load_or_null((self.machine.locals.first() == Some(&this)).then_some(0));
            self.out.store(Kind::Reference, copy);
        }
    }

    pub(super) fn load_method_id(&mut self, id: MethodId) {
        match id {
            MethodId::Short(value) => self.out.load_short(value),
            MethodId::Constant(index) => self.out.load_constant(index),
        }
    }

    pub(super) fn load_captures(&mut self, receiver: Option<usize>, hook: Hook) {
        self.out.load_or_null(receiver);
        for capture in hook.captures {
            self.out.load_or_null(capture.map(|capture| capture.copy));
        }
    }

    pub(super) fn monitor_probe(
        &mut self,
        monitor: Monitor,
        probe: Probe,
    ) -> Result<(), SkipReason> {
        match monitor {
            Monitor::Receiver => self.out.load_or_null(self.setup.receiver),
            Monitor::Class => self.out.load_constant(self.class.this_class),
        }
        self.call(probe)
    }

    pub(super) fn call(&mut self, probe: Probe) -> Result<(), SkipReason> {
        self.out.op_u16(INVOKESTATIC, self.constants.probe(probe)?);
        Ok(())
    }

    /// Calls a probe in the middle of the code, and carries on whatever it throws.
    ///
    /// A handler starts with an empty stack, so the stack's values wait in variables. The guard
    /// catches everything: the compilers then see no path from the probe to another handler, and a
    /// monitor that is held stays balanced.
    pub(super) fn guarded(
        &mut self,
        probe: Probe,
        argument: Option<(Kind, usize)>,
    ) -> Result<(), Failure> {
        let machine = &self.machine;
        if machine.before_super && !machine.locals.contains(&Type::UninitializedThis) {
            return Err(SkipReason::UnusualCode.into());
        }
        let kept = self.extra_locals.len();
        let mut spilled = Vec::new();
        for position in (0..self.machine.stack.len()).rev() {
            let value = self.machine.stack[position];
            if value != Type::Half {
                let kind = value.kind().ok_or(SkipReason::UnusualCode)?;
                let slot = self.add_local(value);
                self.out.store(kind, slot);
                spilled.push((kind, slot));
            }
        }

        let start = self.out.pc();
        if let Some((kind, slot)) = argument {
            self.out.load(kind, slot);
        }
        self.call(probe)?;
        let locals = std::mem::take(&mut self.machine.locals);
        self.guard_from(start, &locals)?;
        self.machine.locals = locals;

        for (kind, slot) in spilled.into_iter().rev() {
            self.out.load(kind, slot);
        }
        self.extra_locals.truncate(kept);
        Ok(())
    }

    /// Discards whatever the code from `start` on throws. The stack must be empty.
    pub(super) fn guard_from(&mut self, start: usize, locals: &[Type]) -> Result<(), SkipReason> {
        let end = self.out.pc();
        let over = self.out.jump(GOTO);
        self.guards.push(Handler { start, end, target: self.out.pc(), catch_type: 0 });
        self.frame(locals, &[Type::THROWABLE], None)?;
        self.out.op(POP);
        self.out.land(over)?;
        self.frame(locals, &[], None)
    }

    pub(super) fn frame_from_machine(&mut self, tag: Option<u8>) -> Result<(), SkipReason> {
        let locals = std::mem::take(&mut self.machine.locals);
        let stack = std::mem::take(&mut self.machine.stack);
        let result = self.frame(&locals, &stack, tag);
        (self.machine.locals, self.machine.stack) = (locals, stack);
        result
    }

    /// States the types at the next instruction. The probes' variables are added to `locals`.
    pub(super) fn frame(
        &mut self,
        locals: &[Type],
        stack: &[Type],
        tag: Option<u8>,
    ) -> Result<(), SkipReason> {
        let first = usize::from(self.machine.code.max_locals);
        self.machine.budget.spend(first + self.extra_locals.len() + stack.len())?;
        if self.writes_frames {
            // An offset has room for one frame only.
            if self.new_frames.last_pc() == Some(self.out.pc()) {
                self.out.op(NOP);
            }
            let frame = Frame { pc: self.out.pc(), tag, locals, stack };
            self.new_frames.push_extended(frame, first, &self.extra_locals);
        }
        Ok(())
    }
}
