//! The constant pool.

use crate::bytes::{Reader, u16_at};
use crate::malformed::{Malformed, ensure};

pub const UTF8: u8 = 1;
pub const INTEGER: u8 = 3;
pub const FLOAT: u8 = 4;
pub const LONG: u8 = 5;
pub const DOUBLE: u8 = 6;
pub const CLASS: u8 = 7;
pub const STRING: u8 = 8;
pub const FIELD: u8 = 9;
pub const METHOD: u8 = 10;
pub const INTERFACE_METHOD: u8 = 11;
pub const NAME_AND_TYPE: u8 = 12;
pub const METHOD_HANDLE: u8 = 15;
pub const METHOD_TYPE: u8 = 16;
pub const DYNAMIC: u8 = 17;
pub const INVOKE_DYNAMIC: u8 = 18;
pub const MODULE: u8 = 19;
pub const PACKAGE: u8 = 20;

/// An index of the pool's entries. Nothing is decoded until it is asked for.
#[derive(Debug)]
pub struct Pool<'a> {
    /// The whole class file.
    pub bytes: &'a [u8],
    /// Where each entry's tag is. The unusable indexes hold 0, where the magic number's first byte
    /// reads as no valid tag.
    offsets: Vec<u32>,
    /// The offset of the first byte after the pool.
    pub end: usize,
}

impl<'a> Pool<'a> {
    /// The offset of the pool's count in a class file.
    pub const START: usize = 8;

    pub fn parse(bytes: &'a [u8]) -> Result<Self, Malformed> {
        ensure(i32::try_from(bytes.len()).is_ok(), "its length is", bytes.len())?;
        let count = usize::from(Reader::at(bytes, Self::START).u16()?);
        ensure(count <= bytes.len(), "it is too short for a constant pool of size", count)?;
        let mut offsets = vec![0; count];
        let (mut index, mut at) = (1, Self::START + 2);
        while index < count {
            let Some(&[tag, high, low]) = bytes.get(at..at + 3) else {
                return Err(Malformed::new("it ends inside constant", index));
            };
            offsets[index] = at as u32;
            at += match tag {
                UTF8 => 3 + usize::from(u16::from_be_bytes([high, low])),
                CLASS | STRING | METHOD_TYPE | MODULE | PACKAGE => 3,
                METHOD_HANDLE => 4,
                INTEGER | FLOAT | FIELD..=NAME_AND_TYPE | DYNAMIC | INVOKE_DYNAMIC => 5,
                LONG | DOUBLE => {
                    index += 1;
                    9
                }
                _ => return Err(Malformed::new("a constant has the tag", tag)),
            };
            index += 1;
        }
        ensure(index == count && at <= bytes.len(), "the constant pool overruns its size", count)?;
        Ok(Self { bytes, offsets, end: at })
    }

    /// One more than the highest index.
    pub fn count(&self) -> u16 {
        self.offsets.len() as u16
    }

    /// The index and tag of every entry.
    pub fn entries(&self) -> impl Iterator<Item = (u16, u8)> {
        let used = self.offsets.iter().enumerate().filter(|&(_, &at)| at != 0);
        used.map(|(index, &at)| (index as u16, self.bytes[at as usize]))
    }

    /// An entry's tag, and the class file from the entry's contents on.
    #[inline]
    pub fn entry(&self, index: u16) -> Result<(u8, &'a [u8]), Malformed> {
        match self.offsets.get(usize::from(index)) {
            Some(&at) if at != 0 => Ok((self.bytes[at as usize], &self.bytes[at as usize + 1..])),
            _ => Err(Malformed::new("there is no constant", index)),
        }
    }

    #[inline]
    fn expect(&self, index: u16, expected: u8) -> Result<&'a [u8], Malformed> {
        let (tag, contents) = self.entry(index)?;
        ensure(tag == expected, "the wrong kind of constant is at index", index)?;
        Ok(contents)
    }

    #[inline]
    pub fn utf8(&self, index: u16) -> Result<&'a [u8], Malformed> {
        Reader::new(self.expect(index, UTF8)?).table(1)
    }

    pub fn class_name(&self, index: u16) -> Result<&'a [u8], Malformed> {
        self.utf8(u16_at(self.expect(index, CLASS)?, 0))
    }

    /// The name and descriptor of a field, method or dynamic entry.
    #[inline(always)]
    pub fn name_and_type(&self, index: u16) -> Result<(&'a [u8], &'a [u8]), Malformed> {
        let (tag, contents) = self.entry(index)?;
        let is_member = matches!(tag, FIELD..=INTERFACE_METHOD | DYNAMIC | INVOKE_DYNAMIC);
        ensure(is_member, "no field or method is at index", index)?;
        let pair = self.expect(u16_at(contents, 2), NAME_AND_TYPE)?;
        Ok((self.utf8(u16_at(pair, 0))?, self.utf8(u16_at(pair, 2))?))
    }

    /// The class of a field or method entry.
    pub fn owner(&self, index: u16) -> Result<&'a [u8], Malformed> {
        self.class_name(u16_at(self.entry(index)?.1, 0))
    }

    /// Where a slice of the class file starts.
    #[inline]
    pub fn offset_of(&self, part: &[u8]) -> usize {
        part.as_ptr().addr() - self.bytes.as_ptr().addr()
    }
}
