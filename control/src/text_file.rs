//! Reads a text file in the encodings that editors save it in.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::{Diagnostic, format_size};

/// Reads UTF-8, or UTF-16 with a byte-order mark. A file of over `most_bytes` is refused.
pub fn read_text(path: &Path, most_bytes: u64) -> Result<String, Diagnostic> {
    let name = path.display().to_string();
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(most_bytes.saturating_add(1)).read_to_end(&mut bytes))
        .map_err(|error| Diagnostic::new(format!("cannot read {name}: {error}; check the path")))?;
    if bytes.len() as u64 > most_bytes {
        let most = format_size(most_bytes);
        return Err(Diagnostic::new(format!(
            "{name} is larger than {most}; check that it is the file you meant"
        )));
    }
    match bytes.as_slice() {
        [0xff, 0xfe, rest @ ..] => utf16(&name, rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(&name, rest, u16::from_be_bytes),
        _ => String::from_utf8(bytes).map_err(|error| {
            let at = error.utf8_error().valid_up_to();
            let text = String::from_utf8_lossy(error.as_bytes());
            Diagnostic::at(&name, &text, at..at + 3, "this is not UTF-8 text; save it as UTF-8")
        }),
    }
}

fn utf16(name: &str, bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, Diagnostic> {
    let (pairs, odd) = bytes.as_chunks::<2>();
    let text: Result<String, _> = char::decode_utf16(pairs.iter().copied().map(unit)).collect();
    text.ok()
        .filter(|_| odd.is_empty())
        .ok_or_else(|| Diagnostic::new(format!("{name} is damaged UTF-16 text; save it as UTF-8")))
}
