//! Reads the `StackMapTable` attribute.

use super::{Frame, Frames, Machine, Type};
use crate::bytes::Reader;
use crate::malformed::{Malformed, ensure};
use crate::skip::Failure;
use crate::view::pool::Pool;
use crate::view::references;

/// Frame tags. The two short forms add an offset below 64 to their tag, and `SAME_EXTENDED` less or
/// plus up to three drops or adds that many locals.
pub const SAME: u8 = 0;
pub const ONE_ITEM: u8 = 64;
pub const ONE_ITEM_EXTENDED: u8 = 247;
pub const SAME_EXTENDED: u8 = 251;
pub const FULL: u8 = 255;

/// Expands a method's stack map into `frames`. The machine must be at the method's entry.
pub fn read(table: &[u8], machine: &mut Machine, frames: &mut Frames) -> Result<(), Failure> {
    let mut reader = Reader::new(table);
    let mut next_pc = 0;
    for _ in 0..reader.u16()? {
        let Machine { locals, stack, .. } = machine;
        let (tag, delta) = read_frame(&mut reader, &machine.class.pool, locals, stack)?;
        let pc = next_pc + usize::from(delta);
        next_pc = pc + 1;
        let (dropped, code) = (dropped_locals(tag), &machine.code);
        for _ in 0..dropped {
            let last =
                locals.pop().ok_or(Malformed::new("a frame drops too many locals at", pc))?;
            if last == Type::Half {
                locals.pop();
            }
        }
        let fits = locals.len() <= code.max_locals.into() && stack.len() <= code.max_stack.into();
        ensure(fits, "a frame is larger than its method allows at code offset", pc)?;
        machine.budget.spend(locals.len() + stack.len())?;
        frames.push(Frame { pc, tag: Some(tag), locals, stack });
    }
    Ok(reader.finish()?)
}

/// Checks that a stack map names only constants that exist.
pub fn check_classes(table: &[u8], pool: &Pool) -> Result<(), Malformed> {
    let mut reader = Reader::new(table);
    let (mut locals, mut stack) = (Vec::new(), Vec::new());
    (0..reader.u16()?)
        .try_for_each(|_| read_frame(&mut reader, pool, &mut locals, &mut stack).map(drop))
}

fn dropped_locals(tag: u8) -> u8 {
    if tag > ONE_ITEM_EXTENDED { SAME_EXTENDED.saturating_sub(tag) } else { 0 }
}

/// Reads the types that a frame lists, and gives its tag and offset delta.
fn read_frame(
    reader: &mut Reader,
    pool: &Pool,
    locals: &mut Vec<Type>,
    stack: &mut Vec<Type>,
) -> Result<(u8, u16), Malformed> {
    let tag = reader.u8()?;
    let delta = match tag {
        SAME..128 => u16::from(tag % 64),
        ONE_ITEM_EXTENDED.. => reader.u16()?,
        _ => return Err(Malformed::new("a stack map frame has the tag", tag)),
    };
    stack.clear();
    match tag {
        ONE_ITEM..=ONE_ITEM_EXTENDED => read_types(1, reader, pool, stack)?,
        SAME_EXTENDED..FULL => read_types((tag - SAME_EXTENDED).into(), reader, pool, locals)?,
        FULL => {
            locals.clear();
            read_types(reader.u16()?, reader, pool, locals)?;
            read_types(reader.u16()?, reader, pool, stack)?;
        }
        _ => {}
    }
    Ok((tag, delta))
}

fn read_types(
    count: u16,
    reader: &mut Reader,
    pool: &Pool,
    slots: &mut Vec<Type>,
) -> Result<(), Malformed> {
    for _ in 0..count {
        let value = match reader.u8()? {
            0 => Type::Top,
            1 => Type::Int,
            2 => Type::Float,
            3 => Type::Double,
            4 => Type::Long,
            5 => Type::Null,
            6 => Type::UninitializedThis,
            7 => {
                let class = reader.u16()?;
                references::check(class, pool)?;
                Type::Class(class)
            }
            8 => Type::Uninitialized(reader.u16()?),
            other => return Err(Malformed::new("a stack map type has the tag", other)),
        };
        value.push_onto(slots);
    }
    Ok(())
}
