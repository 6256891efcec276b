//! The `Code` attribute.

use super::attribute::Attributes;
use super::instruction::Instruction;
use super::pool::Pool;
use crate::bytes::{Reader, u16_at};
use crate::malformed::{Malformed, ensure};

/// The most bytes of code that a method can have.
pub const LONGEST: usize = 65_535;

#[derive(Clone, Copy, Debug, Default)]
pub struct Code<'a> {
    pub max_stack: u16,
    pub max_locals: u16,
    pub bytes: &'a [u8],
    handlers: &'a [u8],
    pub attributes: Attributes<'a>,
}

/// A row of the exception table: what is thrown in `start..end` goes to `target`.
#[derive(Clone, Copy, Debug)]
pub struct Handler {
    pub start: usize,
    pub end: usize,
    pub target: usize,
    /// A class constant, or 0 for everything.
    pub catch_type: u16,
}

impl Handler {
    pub fn covers(&self, pc: usize) -> bool {
        (self.start..self.end).contains(&pc)
    }
}

impl<'a> Code<'a> {
    pub fn parse(body: &'a [u8], pool: &Pool) -> Result<Self, Malformed> {
        let mut reader = Reader::new(body);
        let (max_stack, max_locals) = (reader.u16()?, reader.u16()?);
        let bytes = reader.block()?;
        ensure(
            (1..=LONGEST).contains(&bytes.len()),
            "a method's code has the length",
            bytes.len(),
        )?;
        let handlers = reader.table(8)?;
        let attributes = Attributes::read(&mut reader, pool)?;
        reader.finish()?;
        Ok(Self { max_stack, max_locals, bytes, handlers, attributes })
    }

    pub fn handlers(&self) -> impl ExactSizeIterator<Item = Handler> + use<'a> {
        self.handlers.chunks_exact(8).map(|row| Handler {
            start: u16_at(row, 0).into(),
            end: u16_at(row, 2).into(),
            target: u16_at(row, 4).into(),
            catch_type: u16_at(row, 6),
        })
    }

    /// The instructions in order. An error is the last item.
    #[inline]
    pub fn instructions(
        &self,
    ) -> impl Iterator<Item = Result<Instruction<'a>, Malformed>> + use<'a> {
        let (code, mut pc) = (self.bytes, 0);
        std::iter::from_fn(move || {
            (pc < code.len()).then(|| {
                let instruction = Instruction::at(code, pc);
                pc = instruction.map_or(code.len(), |instruction| instruction.end());
                instruction
            })
        })
    }
}
