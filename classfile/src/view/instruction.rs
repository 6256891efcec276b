//! One bytecode instruction and its operands.

use super::opcode::*;
use crate::bytes::{Reader, i32_at, u16_at};
use crate::malformed::{Malformed, ensure};

/// The length of each instruction, or 0 where it varies or the opcode is invalid.
const LENGTHS: [u8; 256] = {
    let mut lengths = [0; 256];
    let mut opcode = 0;
    while opcode <= JSR_W {
        lengths[opcode as usize] = match opcode {
            TABLESWITCH | LOOKUPSWITCH | WIDE => 0,
            BIPUSH | LDC | ILOAD..=ALOAD | ISTORE..=ASTORE | RET | NEWARRAY => 2,
            SIPUSH | LDC_W | LDC2_W | IINC | IFEQ..=JSR | GETSTATIC..=INVOKESTATIC => 3,
            NEW | ANEWARRAY | CHECKCAST | INSTANCEOF | IFNULL | IFNONNULL => 3,
            MULTIANEWARRAY => 4,
            INVOKEINTERFACE | INVOKEDYNAMIC | GOTO_W | JSR_W => 5,
            _ => 1,
        };
        opcode += 1;
    }
    lengths
};

/// The kinds of value that have opcodes of their own, in the order of those opcodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Int,
    Long,
    Float,
    Double,
    Reference,
}

impl Kind {
    /// The kind that an opcode works on, from its distance to the `int` opcode of its family.
    #[inline]
    pub fn nth(distance: u8) -> Self {
        [Self::Int, Self::Long, Self::Float, Self::Double, Self::Reference][usize::from(distance)]
    }

    #[inline]
    pub fn slots(self) -> usize {
        if matches!(self, Self::Long | Self::Double) { 2 } else { 1 }
    }
}

/// What an instruction does with a local variable, whichever of its encodings it uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LocalUse {
    Load(Kind, usize),
    Store(Kind, usize),
    Increment(usize),
    ReturnFromSubroutine(usize),
}

#[derive(Clone, Copy, Debug)]
pub struct Instruction<'a> {
    pub pc: usize,
    pub opcode: u8,
    /// The opcode and all its operands.
    pub bytes: &'a [u8],
}

impl<'a> Instruction<'a> {
    #[inline(always)]
    pub fn at(code: &'a [u8], pc: usize) -> Result<Self, Malformed> {
        let opcode = Reader::at(code, pc).u8()?;
        let length = match LENGTHS[usize::from(opcode)] {
            0 => varying_length(code, pc)?,
            length => length.into(),
        };
        Ok(Self { pc, opcode, bytes: Reader::at(code, pc).take(length)? })
    }

    #[inline]
    pub fn end(&self) -> usize {
        self.pc + self.bytes.len()
    }

    /// The pool index of an instruction that has one.
    #[inline(always)]
    pub fn constant(&self) -> Option<u16> {
        match self.opcode {
            LDC => Some(self.bytes[1].into()),
            LDC_W
            | LDC2_W
            | GETSTATIC..=NEW
            | ANEWARRAY
            | CHECKCAST
            | INSTANCEOF
            | MULTIANEWARRAY => Some(u16_at(self.bytes, 1)),
            _ => None,
        }
    }

    #[inline(always)]
    pub fn local(&self) -> Option<LocalUse> {
        let short = |first: u8| {
            let distance = self.opcode - first;
            (Kind::nth(distance / 4), usize::from(distance % 4))
        };
        let (opcode, slot) = match self.opcode {
            ILOAD_0..=ALOAD_3 => return Some(short(ILOAD_0)).map(|(k, s)| LocalUse::Load(k, s)),
            ISTORE_0..=ASTORE_3 => {
                return Some(short(ISTORE_0)).map(|(k, s)| LocalUse::Store(k, s));
            }
            ILOAD..=ALOAD | ISTORE..=ASTORE | IINC | RET => (self.opcode, self.bytes[1].into()),
            WIDE => (self.bytes[1], u16_at(self.bytes, 2).into()),
            _ => return None,
        };
        Some(match opcode {
            ILOAD..=ALOAD => LocalUse::Load(Kind::nth(opcode - ILOAD), slot),
            ISTORE..=ASTORE => LocalUse::Store(Kind::nth(opcode - ISTORE), slot),
            IINC => LocalUse::Increment(slot),
            _ => LocalUse::ReturnFromSubroutine(slot),
        })
    }

    #[inline]
    pub fn jumps(&self) -> bool {
        matches!(self.opcode, IFEQ..=JSR | TABLESWITCH | LOOKUPSWITCH | IFNULL..=JSR_W)
    }

    /// Whether the next instruction can run after this one. A subroutine call counts, since it
    /// comes back.
    #[inline]
    pub fn falls_through(&self) -> bool {
        match self.opcode {
            GOTO | RET..=RETURN | ATHROW | GOTO_W => false,
            WIDE => self.bytes[1] != RET,
            _ => true,
        }
    }

    /// Whether the next instruction to run can be this one or an earlier one, exceptions aside.
    pub fn can_go_back(&self) -> bool {
        matches!(self.local(), Some(LocalUse::ReturnFromSubroutine(_)))
            || self.targets().any(|target| target <= self.pc)
    }

    /// Whether it can end in an exception. Any instruction that resolves a constant can.
    pub fn can_throw(&self) -> bool {
        matches!(self.opcode, IALOAD..=SALOAD | IASTORE..=SASTORE | IDIV | LDIV | IREM | LREM)
            || matches!(self.opcode, LDC..=LDC2_W | GETSTATIC..=MONITOREXIT | MULTIANEWARRAY)
    }

    /// A switch's padding, and the four-byte words after it.
    pub fn switch_parts(&self) -> (&'a [u8], &'a [u8]) {
        self.bytes[1..].split_at(switch_padding(self.pc))
    }

    /// Whether a switch's `nth` word is a jump offset, and not a key or a count.
    pub fn is_switch_offset(&self, nth: usize) -> bool {
        nth == 0 || nth >= 3 && (self.opcode == TABLESWITCH || nth % 2 == 1)
    }

    /// Where an offset in this instruction leads. A place before the code wraps to a huge one.
    pub fn relative(&self, offset: i32) -> usize {
        self.pc.wrapping_add_signed(offset as isize)
    }

    /// Every place that the instruction can jump to.
    pub fn targets(self) -> impl Iterator<Item = usize> {
        let (single, words) = match self.opcode {
            IFEQ..=JSR | IFNULL | IFNONNULL => {
                (Some(u16_at(self.bytes, 1).cast_signed().into()), &[][..])
            }
            GOTO_W | JSR_W => (Some(i32_at(self.bytes, 1)), &[][..]),
            TABLESWITCH | LOOKUPSWITCH => (None, self.switch_parts().1),
            _ => (None, &[][..]),
        };
        let cases = (0..words.len() / 4).filter(move |&nth| self.is_switch_offset(nth));
        let offsets = single.into_iter().chain(cases.map(move |nth| i32_at(words, nth * 4)));
        offsets.map(move |offset| self.relative(offset))
    }
}

/// The bytes between a switch at `pc` and its operands, which start at a multiple of four.
pub fn switch_padding(pc: usize) -> usize {
    3 - pc % 4
}

fn varying_length(code: &[u8], pc: usize) -> Result<usize, Malformed> {
    let mut operands = Reader::at(code, pc + 1);
    let opcode = code[pc];
    if opcode == WIDE {
        return match operands.u8()? {
            IINC => Ok(6),
            ILOAD..=ALOAD | ISTORE..=ASTORE | RET => Ok(4),
            other => Err(Malformed::new("`wide` is applied to the opcode", other)),
        };
    }
    ensure(matches!(opcode, TABLESWITCH | LOOKUPSWITCH), "the code has the opcode", opcode)?;
    operands.take(switch_padding(pc) + 4)?;
    let first = i64::from(operands.i32()?);
    let (words, fewest) = match opcode {
        TABLESWITCH => (3 + i64::from(operands.i32()?) - first + 1, 4),
        _ => (2 + 2 * first, 2),
    };
    let fits = (fewest..=code.len() as i64).contains(&words);
    ensure(fits, "a switch has an impossible size at code offset", pc)?;
    Ok(1 + switch_padding(pc) + 4 * words as usize)
}
