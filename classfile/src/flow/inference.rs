//! Frames for code that has no stack map.
//!
//! No frames are written for such code, so class names do not matter. What does is the shape of
//! the stack and whether `this` is initialized, and valid code agrees on those along every path. So
//! the first path to reach a block decides its frame, and each block is visited once. A block that
//! no path reaches gets no frame.

use rustc_hash::FxHashMap;

use super::{Frame, Frames, Machine, Mark, Marks, Type};
use crate::SkipReason;
use crate::malformed::ensure;
use crate::skip::Failure;
use crate::view::instruction::{Instruction, LocalUse};
use crate::view::opcode::{JSR, JSR_W};

/// Fills `frames`, in code order. The machine must be at the method's entry.
pub fn infer(machine: &mut Machine, marks: &Marks, frames: &mut Frames) -> Result<(), Failure> {
    let mut blocks = Blocks { frames, depths: FxHashMap::default() };
    blocks.reach(0, machine)?;
    let mut visited = 0;
    while let Some(frame) = blocks.frames.get(visited) {
        visited += 1;
        let start = frame.pc;
        machine.enter(frame);

        machine.budget.spend(machine.code.handlers().len())?;
        let stack = std::mem::replace(&mut machine.stack, vec![Type::THROWABLE]);
        for handler in machine.code.handlers().filter(|handler| handler.covers(start)) {
            blocks.reach(handler.target, machine)?;
        }
        machine.stack = stack;
        blocks.follow(start, machine, marks)?;
    }
    frames.sort();
    Ok(())
}

struct Blocks<'f> {
    /// Doubles as the queue of blocks to visit.
    frames: &'f mut Frames,
    /// The depth of the stack at each block reached so far.
    depths: FxHashMap<usize, usize>,
}

impl Blocks<'_> {
    fn reach(&mut self, pc: usize, machine: &mut Machine) -> Result<(), Failure> {
        let Machine { locals, stack, budget, .. } = machine;
        if let Some(depth) = self.depths.insert(pc, stack.len()) {
            ensure(depth == stack.len(), "two stack depths meet at code offset", pc)?;
        } else {
            budget.spend(locals.len() + stack.len())?;
            self.frames.push(Frame { pc, tag: None, locals, stack });
        }
        Ok(())
    }

    fn follow(
        &mut self,
        mut pc: usize,
        machine: &mut Machine,
        marks: &Marks,
    ) -> Result<(), Failure> {
        loop {
            let instruction = Instruction::at(machine.code.bytes, pc)?;
            let calls = matches!(instruction.opcode, JSR | JSR_W);
            let returns = matches!(instruction.local(), Some(LocalUse::ReturnFromSubroutine(_)));
            // Compilers keep the stack empty around subroutines, so these need not be matched up.
            if (calls || returns) && !machine.stack.is_empty() {
                return Err(SkipReason::UnusualCode.into());
            }
            machine.step(&instruction)?;
            if calls {
                machine.push(Type::Top)?;
            }
            for target in instruction.targets() {
                self.reach(target, machine)?;
            }
            if calls {
                machine.stack.clear();
            }
            if !instruction.falls_through() {
                return Ok(());
            }
            pc = instruction.end();
            if marks.has(pc, Mark::Target) || marks.has(pc, Mark::RangeStart) {
                return self.reach(pc, machine);
            }
        }
    }
}
