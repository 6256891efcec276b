//! Writes the `StackMapTable` attribute.

use super::constants::Constants;
use super::offsets::Offsets;
use crate::Malformed;
use crate::bytes::Put;
use crate::flow::stack_map::{FULL, ONE_ITEM, ONE_ITEM_EXTENDED, SAME, SAME_EXTENDED};
use crate::flow::{Budget, Frame, Frames, Type};
use crate::skip::Failure;
use crate::view::pool::Pool;

/// The names of the arrays that `newarray` makes, from its operand 4 on.
const PRIMITIVE_ARRAYS: [&[u8]; 8] = [b"[Z", b"[C", b"[F", b"[D", b"[B", b"[S", b"[I", b"[J"];

pub struct FrameWriter<'w, 'c> {
    pub out: &'w mut Vec<u8>,
    pub pool: &'c Pool<'c>,
    pub constants: &'w mut Constants<'c>,
    pub offsets: &'w Offsets,
    pub budget: &'w mut Budget,
}

impl FrameWriter<'_, '_> {
    pub fn write(&mut self, frames: &Frames, parameters: &[Type]) -> Result<(), Failure> {
        self.out.put_u16(frames.len() as u16);
        let (mut previous, mut next_pc) = (parameters, 0);
        for frame in frames.iter() {
            self.write_frame(frame, previous, (frame.pc - next_pc) as u16)?;
            (previous, next_pc) = (frame.locals, frame.pc + 1);
        }
        Ok(())
    }

    /// Uses the shortest form, unless the frame had a longer one in the original.
    fn write_frame(&mut self, frame: Frame, previous: &[Type], delta: u16) -> Result<(), Failure> {
        let Frame { locals, stack, tag, .. } = frame;
        let shared = locals.len().min(previous.len());
        if tag != Some(FULL) && locals[..shared] == previous[..shared] {
            let (added, dropped) = (&locals[shared..], &previous[shared..]);
            let short = delta < 64 && !matches!(tag, Some(SAME_EXTENDED | ONE_ITEM_EXTENDED));
            match (count(added), count(dropped), count(stack)) {
                (0, 0, 0) if short => {
                    self.out.push(SAME + delta as u8);
                    return Ok(());
                }
                (0, 0, 1) if short => {
                    self.out.push(ONE_ITEM + delta as u8);
                    return self.write_types(stack);
                }
                (0, 0, 1) => {
                    self.write_header(ONE_ITEM_EXTENDED, delta);
                    return self.write_types(stack);
                }
                (more @ 0..=3, fewer @ 0..=3, 0) => {
                    self.write_header(SAME_EXTENDED + more as u8 - fewer as u8, delta);
                    return self.write_types(added);
                }
                _ => {}
            }
        }
        self.write_header(FULL, delta);
        for slots in [locals, stack] {
            self.out.put_u16(count(slots) as u16);
            self.write_types(slots)?;
        }
        Ok(())
    }

    fn write_header(&mut self, tag: u8, operand: u16) {
        self.out.push(tag);
        self.out.put_u16(operand);
    }

    fn write_types(&mut self, slots: &[Type]) -> Result<(), Failure> {
        for &slot in slots {
            match slot {
                Type::Half => {}
                Type::Top => self.out.push(0),
                Type::Int => self.out.push(1),
                Type::Float => self.out.push(2),
                Type::Double => self.out.push(3),
                Type::Long => self.out.push(4),
                Type::Null => self.out.push(5),
                Type::UninitializedThis => self.out.push(6),
                Type::Class(index) => self.write_header(7, index),
                Type::Uninitialized(pc) => {
                    self.write_header(8, self.offsets.instruction(pc.into())? as u16);
                }
                Type::Known(known) => {
                    let index = self.constants.known(known)?;
                    self.write_header(7, index);
                }
                Type::Named { start, length } => {
                    self.write_class(self.pool.bytes[start as usize..][..length.into()].into())?;
                }
                Type::ArrayOf(element) => {
                    let name = match self.pool.class_name(element)? {
                        array @ [b'[', ..] => [b"[", array].concat(),
                        class => [b"[L", class, b";"].concat(),
                    };
                    self.write_class(name.into())?;
                }
                Type::PrimitiveArray(operand) => {
                    let name = PRIMITIVE_ARRAYS.get(usize::from(operand.wrapping_sub(4)));
                    let name = name.ok_or(Malformed::new("`newarray` has the operand", operand))?;
                    self.write_class((*name).into())?;
                }
            }
        }
        Ok(())
    }
}

impl<'c> FrameWriter<'_, 'c> {
    fn write_class(&mut self, name: std::borrow::Cow<'c, [u8]>) -> Result<(), Failure> {
        self.budget.spend(name.len() / 64)?;
        let index = self.constants.class(name)?;
        self.write_header(7, index);
        Ok(())
    }
}

/// How many values some slots hold.
fn count(slots: &[Type]) -> usize {
    slots.iter().filter(|&&slot| !matches!(slot, Type::Half)).count()
}
