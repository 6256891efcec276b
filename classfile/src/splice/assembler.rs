//! Emits instructions, and resolves jumps once their targets are known.

use super::offsets::Offsets;
use crate::SkipReason;
use crate::bytes::{Put, i32_at};
use crate::skip::Failure;
use crate::view::instruction::{Instruction, Kind, switch_padding};
use crate::view::opcode::*;

/// A jump offset that is still to be filled in.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Jump {
    /// The instruction that the offset is relative to.
    from: usize,
    operand: usize,
    wide: bool,
}

#[derive(Debug, Default)]
pub struct Assembler {
    pub code: Vec<u8>,
    pub offsets: Offsets,
    /// Whether every `goto` and `jsr` takes its four-byte form.
    wide_jumps: bool,
    /// The original jumps, with their targets in the original code.
    pending: Vec<(Jump, usize)>,
}

impl Assembler {
    pub fn reset(&mut self, old_length: usize, wide_jumps: bool) {
        self.code.clear();
        self.code.reserve(old_length + 128);
        self.offsets.reset(old_length);
        self.wide_jumps = wide_jumps;
        self.pending.clear();
    }

    #[inline]
    pub fn pc(&self) -> usize {
        self.code.len()
    }

    #[inline]
    pub fn op(&mut self, opcode: u8) {
        self.code.push(opcode);
    }

    #[inline]
    pub fn op_u16(&mut self, opcode: u8, operand: u16) {
        let [high, low] = operand.to_be_bytes();
        self.code.extend_from_slice(&[opcode, high, low]);
    }

    pub fn load(&mut self, kind: Kind, slot: usize) {
        self.local(ILOAD, ILOAD_0, kind, slot);
    }

    pub fn store(&mut self, kind: Kind, slot: usize) {
        self.local(ISTORE, ISTORE_0, kind, slot);
    }

    /// Loads a reference, or null if there is no slot.
    pub fn load_or_null(&mut self, slot: Option<usize>) {
        match slot {
            Some(slot) => self.load(Kind::Reference, slot),
            None => self.op(ACONST_NULL),
        }
    }

    #[inline]
    fn local(&mut self, general: u8, short: u8, kind: Kind, slot: usize) {
        match slot {
            0..4 => self.op(short + 4 * kind as u8 + slot as u8),
            4..256 => self.code.extend_from_slice(&[general + kind as u8, slot as u8]),
            _ => {
                self.op(WIDE);
                self.op_u16(general + kind as u8, slot as u16);
            }
        }
    }

    pub fn increment(&mut self, slot: usize, amount: i16) {
        if let (Ok(slot), Ok(amount)) = (u8::try_from(slot), i8::try_from(amount)) {
            self.code.extend_from_slice(&[IINC, slot, amount.cast_unsigned()]);
        } else {
            self.op(WIDE);
            self.op_u16(IINC, slot as u16);
            self.code.put_u16(amount.cast_unsigned());
        }
    }

    pub fn load_constant(&mut self, index: u16) {
        match u8::try_from(index) {
            Ok(index) => self.code.extend_from_slice(&[LDC, index]),
            Err(_) => self.op_u16(LDC_W, index),
        }
    }

    pub fn load_short(&mut self, value: i16) {
        match value {
            -1..=5 => self.op(ICONST_0.wrapping_add_signed(value as i8)),
            -128..=127 => self.code.extend_from_slice(&[BIPUSH, value as u8]),
            _ => self.op_u16(SIPUSH, value.cast_unsigned()),
        }
    }

    pub fn jump(&mut self, opcode: u8) -> Jump {
        let opcode = match opcode {
            GOTO if self.wide_jumps => GOTO_W,
            JSR if self.wide_jumps => JSR_W,
            other => other,
        };
        let from = self.pc();
        self.op(opcode);
        self.blank_offset(from, matches!(opcode, GOTO_W | JSR_W))
    }

    fn blank_offset(&mut self, from: usize, wide: bool) -> Jump {
        let operand = self.pc();
        self.code.put_u16(0);
        if wide {
            self.code.put_u16(0);
        }
        Jump { from, operand, wide }
    }

    /// Makes a jump lead to the next instruction emitted.
    pub fn land(&mut self, jump: Jump) -> Result<(), SkipReason> {
        self.aim(jump, self.pc())
    }

    fn aim(&mut self, jump: Jump, target: usize) -> Result<(), SkipReason> {
        let offset = target as i32 - jump.from as i32;
        if jump.wide {
            self.code[jump.operand..][..4].copy_from_slice(&offset.to_be_bytes());
        } else {
            let offset = i16::try_from(offset).map_err(|_| SkipReason::JumpTooFar)?;
            self.code.set_u16(jump.operand, offset.cast_unsigned());
        }
        Ok(())
    }

    /// Emits one of the original instructions.
    #[inline]
    pub fn copy(&mut self, instruction: &Instruction) {
        match *instruction.bytes {
            [opcode] => self.op(opcode),
            _ if instruction.jumps() => self.copy_jump(instruction),
            [opcode, high, low] => self.code.extend_from_slice(&[opcode, high, low]),
            _ => self.code.extend_from_slice(instruction.bytes),
        }
    }

    fn copy_jump(&mut self, instruction: &Instruction) {
        if !matches!(instruction.opcode, TABLESWITCH | LOOKUPSWITCH) {
            let jump = self.jump(instruction.opcode);
            self.pending.extend(instruction.targets().map(|target| (jump, target)));
            return;
        }
        let from = self.pc();
        self.op(instruction.opcode);
        self.code.resize(from + 1 + switch_padding(from), 0);
        for (nth, word) in instruction.switch_parts().1.chunks_exact(4).enumerate() {
            if instruction.is_switch_offset(nth) {
                let jump = self.blank_offset(from, true);
                self.pending.push((jump, instruction.relative(i32_at(word, 0))));
            } else {
                self.code.extend_from_slice(word);
            }
        }
    }

    /// Fills in the original jumps, once every instruction has its place.
    pub fn resolve(&mut self) -> Result<(), Failure> {
        while let Some((jump, target)) = self.pending.pop() {
            self.aim(jump, self.offsets.label(target)?)?;
        }
        Ok(())
    }
}
