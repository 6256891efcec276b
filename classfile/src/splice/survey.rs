//! A first pass over a method, which finds its jump targets and the places for probes.

use crate::ClassFile;
use crate::flow::{Mark, Marks};
use crate::malformed::{Malformed, ensure};
use crate::view::code::Code;
use crate::view::instruction::{Instruction, Kind, LocalUse};
use crate::view::opcode::*;
use crate::view::references;

const THREAD: &[u8] = b"java/lang/Thread";

#[derive(Debug, Default)]
pub struct Survey {
    pub marks: Marks,
    /// Whether the code has a place where a verifier needs a frame.
    pub needs_frames: bool,
    /// Whether an instruction may run twice in one call.
    pub loops: bool,
    /// The offset of each `monitorenter`, and the local variable that holds its object.
    pub locks: Vec<(usize, usize)>,
    /// The same for each `monitorexit`.
    unlocks: Vec<(usize, usize)>,
    /// Whether some monitor's object is not kept in a local variable, as compilers keep it.
    pub unusual_monitors: bool,
}

impl Survey {
    pub fn run(&mut self, class: &ClassFile, code: &Code) -> Result<(), Malformed> {
        self.marks.reset(code.bytes.len());
        self.needs_frames = code.handlers().len() > 0;
        self.loops = false;
        self.locks.clear();
        self.unlocks.clear();
        self.unusual_monitors = false;

        let mut has_monitors = false;
        for instruction in code.instructions() {
            let instruction = instruction?;
            self.marks.set(instruction.pc, Mark::Instruction);
            if instruction.opcode < IFEQ {
                continue;
            }
            has_monitors |= matches!(instruction.opcode, MONITORENTER | MONITOREXIT);
            self.needs_frames |=
                !instruction.falls_through() && instruction.end() < code.bytes.len();
            if instruction.jumps() {
                self.note_jump(class, instruction)?;
            }
        }
        for handler in code.handlers() {
            let valid = handler.start < handler.end
                && self.marks.has(handler.start, Mark::Instruction)
                && self.marks.set(handler.target, Mark::Target)
                && code.max_stack > 0;
            ensure(valid, "an exception handler is invalid at code offset", handler.target)?;
            references::check(handler.catch_type, &class.pool)?;
            self.marks.set(handler.start, Mark::RangeStart);
            self.marks.set(handler.target, Mark::Handler);
            if handler.target < handler.end {
                self.marks.set(handler.target, Mark::Retry);
                self.loops = true;
            }
        }
        if let Some(pc) = self.marks.first_without(Mark::Target, Mark::Instruction) {
            return Err(Malformed::new("a jump leads inside an instruction at code offset", pc));
        }
        if has_monitors { self.find_monitors(code) } else { Ok(()) }
    }

    fn note_jump(&mut self, class: &ClassFile, jump: Instruction) -> Result<(), Malformed> {
        self.needs_frames = true;
        self.loops |= matches!(jump.opcode, JSR | JSR_W);
        for target in jump.targets() {
            self.loops |= target <= jump.pc;
            ensure(self.marks.set(target, Mark::Target), "a jump leaves the code at", jump.pc)?;
        }
        // The padding is written anew, which must not mend what old versions forbid.
        if matches!(jump.opcode, TABLESWITCH | LOOKUPSWITCH) && class.major_version() < 51 {
            let is_blank = jump.switch_parts().0.iter().all(|&byte| byte == 0);
            ensure(is_blank, "a switch has bad padding at code offset", jump.pc)?;
        }
        Ok(())
    }

    /// Compilers take a monitor with `dup; astore n; monitorenter` or `aload n; monitorenter`, and
    /// release it with `aload n; monitorexit`. Clojure's clears the variable between those two.
    fn find_monitors(&mut self, code: &Code) -> Result<(), Malformed> {
        let mut releases = Vec::new();
        let mut recent = [None; 3];
        for instruction in code.instructions() {
            let instruction = instruction?;
            if let MONITORENTER | MONITOREXIT = instruction.opcode {
                let takes = instruction.opcode == MONITORENTER;
                match self.monitor_local(&instruction, recent) {
                    Some((_, slot)) if takes => self.locks.push((instruction.pc, slot)),
                    Some((load, slot)) => {
                        self.marks.set(load, Mark::Unlock);
                        self.unlocks.push((instruction.pc, slot));
                    }
                    None => self.unusual_monitors = true,
                }
                if !takes {
                    releases.push(instruction.pc);
                }
            }
            recent = [Some(instruction), recent[0], recent[1]];
        }
        self.unusual_monitors |= slots(&self.locks) != slots(&self.unlocks);

        for handler in code.handlers().filter(|handler| handler.covers(handler.target)) {
            let next = releases.get(releases.partition_point(|&pc| pc < handler.target));
            if next.is_some_and(|&pc| pc < handler.end) {
                self.marks.set(handler.target, Mark::Release);
            }
        }
        Ok(())
    }

    /// The offset of the instruction that loads or stores a monitor's object, and its local.
    fn monitor_local(
        &self,
        monitor: &Instruction,
        [previous, before, earlier]: [Option<Instruction>; 3],
    ) -> Option<(usize, usize)> {
        let previous = previous.filter(|_| !self.marks.has(monitor.pc, Mark::Target))?;
        match previous.local()? {
            LocalUse::Load(Kind::Reference, slot) => Some((previous.pc, slot)),
            LocalUse::Store(Kind::Reference, slot)
                if !self.marks.has(previous.pc, Mark::Target) =>
            {
                let before = before?;
                if monitor.opcode == MONITORENTER {
                    return (before.opcode == DUP).then_some((previous.pc, slot));
                }
                let load = earlier?;
                let clears = before.opcode == ACONST_NULL
                    && !self.marks.has(before.pc, Mark::Target)
                    && load.local() == Some(LocalUse::Load(Kind::Reference, slot));
                clears.then_some((load.pc, slot))
            }
            _ => None,
        }
    }
}

fn slots(monitors: &[(usize, usize)]) -> Vec<usize> {
    let mut slots: Vec<_> = monitors.iter().map(|&(_, slot)| slot).collect();
    slots.sort_unstable();
    slots.dedup();
    slots
}

/// Recognises calls of `Thread.sleep`. A subclass of `Thread` names itself as the owner.
#[derive(Debug)]
pub struct Sleeps {
    /// For each descriptor, whether the class inherits that method from `Thread`.
    inherited: [bool; 3],
}

impl Sleeps {
    const DESCRIPTORS: [&[u8]; 3] = [b"(J)V", b"(JI)V", b"(Ljava/time/Duration;)V"];

    pub fn of(class: &ClassFile) -> Self {
        let declares = |descriptor| {
            class.methods().iter().any(|own| own.name == b"sleep" && own.descriptor == descriptor)
        };
        let extends_thread = class.super_name() == Some(THREAD);
        Self { inherited: Self::DESCRIPTORS.map(|each| extends_thread && !declares(each)) }
    }

    #[inline]
    pub fn matches(&self, class: &ClassFile, instruction: &Instruction) -> bool {
        instruction.opcode == INVOKESTATIC
            && class.callee(instruction).is_some_and(|callee| {
                callee.name == b"sleep"
                    && Self::DESCRIPTORS.iter().zip(self.inherited).any(|(&each, inherited)| {
                        each == callee.descriptor
                            && (callee.class == THREAD || inherited && callee.class == class.name())
                    })
            })
    }
}
