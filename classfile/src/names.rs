//! Names in the class file's modified UTF-8.

use std::borrow::Cow;

use crate::bytes::Put;
use crate::view::pool;
use crate::{ClassFile, Malformed};

/// Decodes modified UTF-8. Lone surrogates and stray bytes become U+FFFD.
pub fn decode_name(name: &[u8]) -> Cow<'_, str> {
    if let Ok(plain) = str::from_utf8(name) {
        return Cow::Borrowed(plain);
    }
    let low = |byte: u8| u16::from(byte & 0x3f);
    let mut rest = name;
    let units = std::iter::from_fn(|| {
        let (unit, length) = match *rest {
            [] => return None,
            [a @ 0..=0x7f, ..] => (u16::from(a), 1),
            [a @ 0xc0..=0xdf, b @ 0x80..=0xbf, ..] => (low(a) << 6 | low(b), 2),
            [a @ 0xe0..=0xef, b @ 0x80..=0xbf, c @ 0x80..=0xbf, ..] => {
                (u16::from(a & 0x0f) << 12 | low(b) << 6 | low(c), 3)
            }
            _ => (0xfffd, 1),
        };
        rest = &rest[length..];
        Some(unit)
    });
    char::decode_utf16(units).map(|unit| unit.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
}

/// Encodes a name in modified UTF-8.
pub fn encode_name(name: &str) -> Cow<'_, [u8]> {
    if name.bytes().all(|byte| byte != 0 && byte < 0xf0) {
        return Cow::Borrowed(name.as_bytes());
    }
    let mut encoded = Vec::new();
    for unit in name.encode_utf16() {
        let low = |shift: u16| 0x80 | (unit >> shift) as u8 & 0x3f;
        match unit {
            1..=0x7f => encoded.push(unit as u8),
            0 | 0x80..=0x7ff => encoded.extend([0xc0 | (unit >> 6) as u8, low(0)]),
            _ => encoded.extend([0xe0 | (unit >> 12) as u8, low(6), low(0)]),
        }
    }
    Cow::Owned(encoded)
}

/// Replaces `from` by `to` inside every Utf8 constant, and so in descriptors and strings too.
pub fn rename_class(bytes: &[u8], from: &str, to: &str) -> Result<Vec<u8>, Malformed> {
    let class = ClassFile::parse(bytes)?;
    let (from, to) = (encode_name(from), encode_name(to));
    let mut out = Vec::with_capacity(bytes.len());
    let mut copied = 0;
    for (index, _) in class.pool.entries().filter(|&(_, tag)| tag == pool::UTF8) {
        let mut text = class.pool.utf8(index)?;
        let start = class.pool.offset_of(text);
        out.extend_from_slice(&bytes[copied..start]);
        copied = start + text.len();
        let new_start = out.len();
        while let Some((&first, rest)) = text.split_first() {
            if let Some(rest) = text.strip_prefix(&*from).filter(|_| !from.is_empty()) {
                out.extend_from_slice(&to);
                text = rest;
            } else {
                out.push(first);
                text = rest;
            }
        }
        let length = out.len() - new_start;
        let length = u16::try_from(length)
            .map_err(|_| Malformed::new("renaming gives a constant the length", length))?;
        out.set_u16(new_start - 2, length);
    }
    out.extend_from_slice(&bytes[copied..]);
    Ok(out)
}
