//! Lists of attributes.

use super::pool::Pool;
use crate::Malformed;
use crate::bytes::{Reader, u16_at};

#[derive(Clone, Copy, Debug)]
pub struct Attribute<'a> {
    pub name_index: u16,
    pub name: &'a [u8],
    pub body: &'a [u8],
}

/// A count and that many attributes, whose lengths and names have been checked.
#[derive(Clone, Copy, Debug)]
pub struct Attributes<'a> {
    pub bytes: &'a [u8],
}

impl Default for Attributes<'_> {
    fn default() -> Self {
        Self { bytes: &[0, 0] }
    }
}

impl<'a> Attributes<'a> {
    #[inline]
    pub fn read(reader: &mut Reader<'a>, pool: &Pool) -> Result<Self, Malformed> {
        let start = reader.rest();
        for _ in 0..reader.u16()? {
            pool.utf8(reader.u16()?)?;
            reader.block()?;
        }
        Ok(Self { bytes: reader.since(start) })
    }

    pub fn count(self) -> u16 {
        u16_at(self.bytes, 0)
    }

    pub fn iter(self, pool: &Pool<'a>) -> impl Iterator<Item = Attribute<'a>> {
        let mut reader = Reader::at(self.bytes, 2);
        (0..self.count()).map_while(move |_| {
            let name_index = reader.u16().ok()?;
            let name = pool.utf8(name_index).ok()?;
            Some(Attribute { name_index, name, body: reader.block().ok()? })
        })
    }

    pub fn find(self, pool: &Pool<'a>, name: &[u8]) -> Option<Attribute<'a>> {
        self.iter(pool).find(|attribute| attribute.name == name)
    }
}
