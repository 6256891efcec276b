//! Reading and writing the class file's big-endian numbers.

use crate::malformed::{Malformed, ensure};

/// A cursor that reports the end of its bytes as an error.
#[derive(Clone, Debug)]
pub(crate) struct Reader<'a> {
    rest: &'a [u8],
}

impl<'a> Reader<'a> {
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes }
    }

    #[inline]
    pub fn at(bytes: &'a [u8], offset: usize) -> Self {
        Self { rest: bytes.get(offset..).unwrap_or_default() }
    }

    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    /// What has been read since `rest()` returned `earlier`.
    #[inline]
    pub fn since(&self, earlier: &'a [u8]) -> &'a [u8] {
        &earlier[..earlier.len() - self.rest.len()]
    }

    #[inline]
    pub fn take(&mut self, length: usize) -> Result<&'a [u8], Malformed> {
        let Some((taken, rest)) = self.rest.split_at_checked(length) else {
            return Err(Malformed::new("it ends inside an item of length", length));
        };
        self.rest = rest;
        Ok(taken)
    }

    #[inline]
    pub fn u8(&mut self) -> Result<u8, Malformed> {
        Ok(self.take(1)?[0])
    }

    #[inline]
    pub fn u16(&mut self) -> Result<u16, Malformed> {
        Ok(u16_at(self.take(2)?, 0))
    }

    #[inline]
    pub fn i32(&mut self) -> Result<i32, Malformed> {
        Ok(i32_at(self.take(4)?, 0))
    }

    /// Bytes that follow their own four-byte length.
    #[inline]
    pub fn block(&mut self) -> Result<&'a [u8], Malformed> {
        let length = self.i32()?.cast_unsigned();
        self.take(length as usize)
    }

    /// Rows of `width` bytes that follow their own two-byte count.
    #[inline]
    pub fn table(&mut self, width: usize) -> Result<&'a [u8], Malformed> {
        let rows = self.u16()?;
        self.take(usize::from(rows) * width)
    }

    pub fn finish(&self) -> Result<(), Malformed> {
        ensure(self.rest.is_empty(), "an item is followed by spare bytes:", self.rest.len())
    }
}

/// For bytes whose length has been checked.
#[inline]
pub(crate) fn u16_at(bytes: &[u8], at: usize) -> u16 {
    u16::from_be_bytes([bytes[at], bytes[at + 1]])
}

/// For bytes whose length has been checked.
#[inline]
pub(crate) fn i32_at(bytes: &[u8], at: usize) -> i32 {
    i32::from_be_bytes([bytes[at], bytes[at + 1], bytes[at + 2], bytes[at + 3]])
}

pub(crate) trait Put {
    fn put_u16(&mut self, value: u16);
    fn set_u16(&mut self, at: usize, value: u16);
    /// Writes an attribute: its name, its length, then whatever `body` appends.
    fn put_attribute<T>(&mut self, name: u16, body: impl FnOnce(&mut Self) -> T) -> T;
}

impl Put for Vec<u8> {
    #[inline]
    fn put_u16(&mut self, value: u16) {
        self.extend_from_slice(&value.to_be_bytes());
    }

    #[inline]
    fn set_u16(&mut self, at: usize, value: u16) {
        self[at..at + 2].copy_from_slice(&value.to_be_bytes());
    }

    fn put_attribute<T>(&mut self, name: u16, body: impl FnOnce(&mut Self) -> T) -> T {
        self.put_u16(name);
        self.extend_from_slice(&[0; 4]);
        let start = self.len();
        let result = body(self);
        let length = (self.len() - start) as u32;
        self[start - 4..start].copy_from_slice(&length.to_be_bytes());
        result
    }
}
