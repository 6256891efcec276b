//! Unsigned LEB128: seven bits a byte, lowest first, the top bit set on all but the last.

use crate::Damaged;

/// The most bytes that one number takes.
pub const MAX_BYTES: usize = 10;

#[inline]
pub fn write(mut number: u64, mut push: impl FnMut(u8)) {
    while number >= 0x80 {
        push(number as u8 | 0x80);
        number >>= 7;
    }
    push(number as u8);
}

#[inline]
pub fn read(bytes: &mut &[u8]) -> Result<u64, Damaged> {
    match **bytes {
        [low @ ..0x80, ref rest @ ..] => {
            *bytes = rest;
            Ok(low.into())
        }
        [low, high @ ..0x80, ref rest @ ..] => {
            *bytes = rest;
            Ok(u64::from(low & 0x7f) | u64::from(high) << 7)
        }
        _ => read_long(bytes),
    }
}

fn read_long(bytes: &mut &[u8]) -> Result<u64, Damaged> {
    let mut number = 0;
    for (index, &byte) in bytes.iter().take(MAX_BYTES).enumerate() {
        number |= u64::from(byte & 0x7f) << (7 * index);
        if byte < 0x80 {
            *bytes = &bytes[index + 1..];
            return Ok(number);
        }
    }
    Err(Damaged("a number does not end"))
}

/// Splits `length` bytes off the front.
pub fn take<'a>(bytes: &mut &'a [u8], length: u64) -> Result<&'a [u8], Damaged> {
    usize::try_from(length)
        .ok()
        .and_then(|length| bytes.split_off(..length))
        .ok_or(Damaged("a length points past the end"))
}

/// Appends `body` under its kind and length, so that a reader can pass over a kind it does not know.
pub fn write_tagged(kind: u64, body: &impl serde::Serialize, out: &mut Vec<u8>) {
    write(kind, |byte| out.push(byte));
    let start = out.len();
    // Postcard fails only on a full buffer or a sequence of unknown length. Neither can occur here.
    *out = postcard::to_extend(body, std::mem::take(out)).expect("a record is plain data");
    let end = out.len();
    write((end - start) as u64, |byte| out.push(byte));
    let length_bytes = out.len() - end;
    out[start..].rotate_right(length_bytes);
}

/// Reads what [`write_tagged`] wrote, as its kind and body.
pub fn read_tagged<'a>(bytes: &mut &'a [u8]) -> Result<(u64, &'a [u8]), Damaged> {
    let kind = read(bytes)?;
    let length = read(bytes)?;
    Ok((kind, take(bytes, length)?))
}

/// Decodes a body. Bytes after the last known field are for later versions.
pub fn read_body<T: serde::de::DeserializeOwned>(body: &[u8]) -> Result<T, Damaged> {
    postcard::from_bytes(body).map_err(|_| Damaged("a record does not fit its kind"))
}
