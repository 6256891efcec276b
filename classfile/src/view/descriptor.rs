//! Method descriptors.

use crate::Malformed;

/// Calls `visit` with each parameter's descriptor, and gives the result's. None of them is empty.
#[inline]
pub fn parameters<'a>(
    descriptor: &'a [u8],
    mut visit: impl FnMut(&'a [u8]),
) -> Result<&'a [u8], Malformed> {
    let invalid =
        || Malformed::new("a method descriptor is invalid; its length is", descriptor.len());
    let mut rest = descriptor.strip_prefix(b"(").ok_or_else(invalid)?;
    loop {
        if let [b')', result @ ..] = rest {
            return if result.is_empty() { Err(invalid()) } else { Ok(result) };
        }
        let mut last = rest.iter().position(|&byte| byte != b'[').ok_or_else(invalid)?;
        if rest[last] == b'L' {
            last = rest.iter().position(|&byte| byte == b';').ok_or_else(invalid)?;
        }
        visit(&rest[..=last]);
        rest = &rest[last + 1..];
    }
}

/// How many local variable or stack slots a value of this type takes.
#[inline]
pub fn slots(descriptor: &[u8]) -> usize {
    match descriptor {
        b"J" | b"D" => 2,
        _ => 1,
    }
}
