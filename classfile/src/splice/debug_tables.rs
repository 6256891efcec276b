//! Relocates the tables that tie code offsets to the source: lines, variables, type annotations.

use super::offsets::Offsets;
use crate::bytes::{Put, Reader, u16_at};
use crate::malformed::{Malformed, ensure};
use crate::view::attribute::Attribute;
use crate::view::pool::Pool;
use crate::view::{annotation, descriptor};

pub struct Relocation<'r> {
    pub offsets: &'r Offsets,
    pub new_length: usize,
    /// The method's limit before the probes' variables were added.
    pub max_locals: u16,
    /// How many rows now come before the method's own in the exception table.
    pub guards: u16,
}

impl Relocation<'_> {
    /// Appends an attribute's body. One that is not known is copied as it is.
    pub fn write(
        &self,
        attribute: Attribute,
        pool: &Pool,
        out: &mut Vec<u8>,
    ) -> Result<(), Malformed> {
        let start = out.len();
        out.extend_from_slice(attribute.body);
        match attribute.name {
            b"LineNumberTable" => self.move_lines(attribute.body, start, out)?,
            b"LocalVariableTable" | b"LocalVariableTypeTable" => {
                let rows = Reader::new(attribute.body).table(10)?;
                for (row, new) in rows.chunks_exact(10).zip(out[start + 2..].chunks_exact_mut(10)) {
                    let (first, slot) = (u16_at(row, 0), u16_at(row, 8));
                    let end = usize::from(slot) + descriptor::slots(pool.utf8(u16_at(row, 6))?);
                    ensure(end <= self.max_locals.into(), "a method has no local variable", slot)?;
                    self.check_inside(first)?;
                    self.move_range(row, new)?;
                }
            }
            b"RuntimeVisibleTypeAnnotations" | b"RuntimeInvisibleTypeAnnotations" => {
                // The JVM never reads these, and some compilers have written wrong ones.
                let new = &mut out[start..];
                if self.move_annotations(attribute.body, new).is_err() {
                    new.copy_from_slice(attribute.body);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn check_inside(&self, pc: u16) -> Result<(), Malformed> {
        ensure(usize::from(pc) < self.offsets.old_length(), "a table names the code offset", pc)
    }

    /// Each line stays on its own instruction. The entry probe gets the method's first line, which
    /// is what a stack trace shows for an overflow at a method's entry.
    fn move_lines(&self, table: &[u8], start: usize, out: &mut Vec<u8>) -> Result<(), Malformed> {
        let rows = Reader::new(table).table(4)?;
        let mut first_line = None;
        for (nth, row) in rows.chunks_exact(4).enumerate() {
            let old = u16_at(row, 0);
            self.check_inside(old)?;
            let new = self.offsets.within(old.into())?;
            out.set_u16(start + 2 + 4 * nth, new as u16);
            if old == 0 && new > 0 {
                first_line.get_or_insert(u16_at(row, 2));
            }
        }
        if let (Some(line), Some(count)) = (first_line, u16_at(table, 0).checked_add(1)) {
            out.set_u16(start, count);
            out.put_u16(0);
            out.put_u16(line);
            out[start + 2..].rotate_right(4);
        }
        Ok(())
    }

    /// Moves the start and length with which a row begins. A range that reached an end of the
    /// method still does.
    fn move_range(&self, row: &[u8], new: &mut [u8]) -> Result<(), Malformed> {
        let place = |old: usize| match old {
            0 => Ok(0),
            _ if old == self.offsets.old_length() => Ok(self.new_length),
            _ => self.offsets.label(old).or_else(|_| self.offsets.within(old)),
        };
        let old_start = usize::from(u16_at(row, 0));
        let (start, end) = (place(old_start)?, place(old_start + usize::from(u16_at(row, 2)))?);
        new[..2].copy_from_slice(&(start as u16).to_be_bytes());
        new[2..4].copy_from_slice(&(end.saturating_sub(start) as u16).to_be_bytes());
        Ok(())
    }

    /// Patches `new`, a copy of `table`.
    fn move_annotations(&self, table: &[u8], new: &mut [u8]) -> Result<(), Malformed> {
        let mut reader = Reader::new(table);
        for _ in 0..reader.u16()? {
            let target = reader.u8()?;
            let new = &mut new[reader.since(table).len()..];
            match target {
                // A local variable or a resource.
                0x40 | 0x41 => {
                    for (nth, row) in reader.table(6)?.chunks_exact(6).enumerate() {
                        self.move_range(row, &mut new[2 + 6 * nth..])?;
                    }
                }
                // A catch parameter, by its row in the exception table.
                0x42 => {
                    let row = reader.u16()?.wrapping_add(self.guards);
                    new[..2].copy_from_slice(&row.to_be_bytes());
                }
                // An instruction, and from 0x47 on one of its type arguments.
                0x43..=0x4b => {
                    let pc = self.offsets.within(reader.u16()?.into())? as u16;
                    new[..2].copy_from_slice(&pc.to_be_bytes());
                    reader.take(usize::from(target >= 0x47))?;
                }
                _ => return Err(Malformed::new("an annotation in code has the target", target)),
            }
            let path_length = reader.u8()?;
            reader.take(2 * usize::from(path_length))?;
            annotation::read(&mut reader)?;
        }
        Ok(())
    }
}
