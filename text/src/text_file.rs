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
    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    if is_malformed {
        let at = text.find(char::REPLACEMENT_CHARACTER).unwrap_or_default();
        let message = format!("this is not {} text; save it as UTF-8", encoding.name());
        return Err(Diagnostic::at(&name, &text, at..at + 3, message));
    }
    Ok(text.into_owned())
}
