//! Writes the emitted code as a `Code` attribute.

use super::frame_writer::FrameWriter;
use super::{Splicer, debug_tables};
use crate::SkipReason;
use crate::bytes::Put;
use crate::malformed::ensure;
use crate::skip::Failure;
use crate::view::code::Handler;
use crate::view::references;

impl Splicer<'_, '_> {
    pub(super) fn write_attribute(&mut self, out: &mut Vec<u8>) -> Result<(), Failure> {
        let code = self.machine.code;
        let locals = usize::from(code.max_locals) + self.most_extra_locals;
        let counting = u16::try_from(self.counting.stack).map_err(|_| SkipReason::UnusualCode)?;
        out.put_u16(code.max_stack.max(self.setup.stack()).max(counting));
        out.put_u16(u16::try_from(locals).map_err(|_| SkipReason::TooManyLocals)?);
        out.extend_from_slice(&(self.out.pc() as u32).to_be_bytes());
        out.extend_from_slice(&self.out.code);
        self.write_handlers(out)?;
        self.write_tables(out)
    }

    /// The JVM takes the first row that matches. So the guards, which each cover one probe, come
    /// first, and the catch-all comes last.
    fn write_handlers(&self, out: &mut Vec<u8>) -> Result<(), Failure> {
        let own = self.machine.code.handlers();
        let rows = self.guards.len() + own.len() + self.exits.handlers.len();
        out.put_u16(u16::try_from(rows).map_err(|_| SkipReason::TooManyHandlers)?);
        let mut write = |Handler { start, end, target, catch_type }| {
            for word in [start as u16, end as u16, target as u16, catch_type] {
                out.put_u16(word);
            }
        };
        self.guards.iter().copied().for_each(&mut write);
        for handler in own {
            let label = |old| self.out.offsets.label(old);
            let (start, end) = (label(handler.start)?, label(handler.end)?);
            write(Handler { start, end, target: label(handler.target)?, ..handler });
        }
        self.exits.handlers.iter().copied().for_each(write);
        Ok(())
    }

    fn write_tables(&mut self, out: &mut Vec<u8>) -> Result<(), Failure> {
        let (code, pool) = (self.machine.code, &self.class.pool);
        references::check_attributes(code.attributes, pool)?;
        let count_at = out.len();
        out.put_u16(0);
        let (mut count, mut has_stack_map) = (0_usize, false);
        for attribute in code.attributes.iter(pool) {
            let is_stack_map =
                attribute.name == b"StackMapTable" && self.class.major_version() >= 50;
            if is_stack_map {
                ensure(!has_stack_map, "a method has a second stack map among attributes:", count)?;
                has_stack_map = true;
                if !self.writes_frames {
                    continue;
                }
            }
            count += 1;
            out.put_attribute(attribute.name_index, |out| {
                if is_stack_map {
                    return self.write_frames(out);
                }
                let relocation = debug_tables::Relocation {
                    offsets: &self.out.offsets,
                    new_length: self.out.pc(),
                    max_locals: code.max_locals,
                    guards: self.guards.len() as u16,
                };
                Ok(relocation.write(attribute, pool, out)?)
            })?;
        }
        if !has_stack_map && self.new_frames.len() > 0 {
            count += 1;
            let name = self.constants.stack_map_name()?;
            out.put_attribute(name, |out| self.write_frames(out))?;
        }
        out.set_u16(count_at, u16::try_from(count).map_err(|_| SkipReason::TooComplex)?);
        Ok(())
    }

    fn write_frames(&mut self, out: &mut Vec<u8>) -> Result<(), Failure> {
        let mut writer = FrameWriter {
            out,
            pool: &self.class.pool,
            constants: &mut self.constants,
            offsets: &self.out.offsets,
            budget: &mut self.machine.budget,
        };
        writer.write(&self.new_frames, &self.machine.parameters)
    }
}
