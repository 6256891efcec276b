//! Annotations, as far as their types and lengths.

use super::attribute::Attributes;
use super::pool::Pool;
use crate::bytes::Reader;
use crate::malformed::{Malformed, ensure};

/// Bounds the recursion, which runs on whatever stack the class-loading thread has left.
const DEEPEST_NESTING: u8 = 32;

/// The annotations' type descriptors. The JVM loads a class whose annotations are damaged, so
/// damage only ends the list.
pub fn types<'a>(attributes: Attributes<'a>, pool: &Pool<'a>) -> Vec<&'a [u8]> {
    let mut found = Vec::new();
    for attribute in attributes.iter(pool) {
        if let b"RuntimeVisibleAnnotations" | b"RuntimeInvisibleAnnotations" = attribute.name {
            let mut reader = Reader::new(attribute.body);
            let count = reader.u16().unwrap_or(0);
            found.extend((0..count).map_while(|_| pool.utf8(read(&mut reader).ok()?).ok()));
        }
    }
    found
}

/// Reads past one annotation, and gives the index of its type.
pub fn read(reader: &mut Reader) -> Result<u16, Malformed> {
    read_nested(reader, 0)
}

fn read_nested(reader: &mut Reader, depth: u8) -> Result<u16, Malformed> {
    let type_index = reader.u16()?;
    for _ in 0..reader.u16()? {
        reader.u16()?;
        skip_value(reader, depth)?;
    }
    Ok(type_index)
}

fn skip_value(reader: &mut Reader, depth: u8) -> Result<(), Malformed> {
    ensure(depth < DEEPEST_NESTING, "annotations nest to the depth", depth)?;
    match reader.u8()? {
        b'@' => read_nested(reader, depth + 1).map(drop),
        b'[' => (0..reader.u16()?).try_for_each(|_| skip_value(reader, depth + 1)),
        b'e' => reader.take(4).map(drop),
        _ => reader.take(2).map(drop),
    }
}
