//! A text file of any size, perhaps gzipped, read a line or a row at a time.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;

use anyhow::{Context, Error, Result, anyhow};
use encoding_rs_io::DecodeReaderBytes;
use flate2::bufread::MultiGzDecoder;
use tracecast_control::Diagnostic;

use crate::format::printable;
use crate::input::progress::Watched;

const GZIP: [u8; 2] = [0x1f, 0x8b];
/// The format shows within this many bytes.
const HEAD: u64 = 64 << 10;
const LONGEST_LINE: usize = 1 << 20;
/// Of a line in an error.
const LONGEST_SHOWN: usize = 300;

/// What is wrong with a line.
pub struct Fault {
    /// The part of it that is.
    value: String,
    why: String,
}

impl Fault {
    pub fn new(value: &str, why: impl Into<String>) -> Self {
        Self { value: value.to_owned(), why: why.into() }
    }
}

pub struct Text {
    name: String,
    head: String,
    bytes: Box<dyn Read>,
    /// Read since the last line or row ended.
    unended: usize,
    last_byte: u8,
}

impl Text {
    pub fn open(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let open = || -> io::Result<_> {
            let mut file = BufReader::new(Watched(File::open(path)?));
            let stored: Box<dyn Read> = match file.fill_buf()?.starts_with(&GZIP) {
                true => Box::new(MultiGzDecoder::new(file)),
                false => Box::new(file),
            };
            let (mut bytes, mut head) = (DecodeReaderBytes::new(stored), Vec::new());
            bytes.by_ref().take(HEAD).read_to_end(&mut head)?;
            Ok((head, bytes))
        };
        let (head, rest) = open().with_context(|| format!("{name} cannot be read"))?;
        Ok(Self {
            name,
            head: String::from_utf8_lossy(&head).into_owned(),
            bytes: Box::new(Cursor::new(head).chain(rest)),
            unended: 0,
            last_byte: b'\n',
        })
    }

    pub fn head(&self) -> &str {
        &self.head
    }

    /// What ends a line. A carriage return before a line feed is then trimmed as a space.
    pub fn line_end(&self) -> u8 {
        if self.head.contains('\r') && !self.head.contains('\n') { b'\r' } else { b'\n' }
    }

    pub fn note_end_of_line(&mut self) {
        self.unended = 0;
    }

    /// Once all is read: whether the last line has no end.
    pub fn breaks_off(&self) -> bool {
        !b"\r\n".contains(&self.last_byte)
    }

    pub fn error(&self, number: usize, line: &str, Fault { value, why }: Fault) -> Error {
        let line = printable(&line[..line.floor_char_boundary(LONGEST_SHOWN)]);
        let at = line.find(&value).unwrap_or_default();
        Diagnostic::at(&self.name, &line, at..at + value.len(), why).on_line(number).into()
    }

    pub fn first_line_error(&self, why: &str) -> Error {
        let mut lines = self.head.lines().zip(1..);
        let (line, number) = lines.find(|(line, _)| !line.trim().is_empty()).unwrap_or(("", 1));
        self.error(number, line, Fault::new(line, why))
    }

    pub fn unreadable(&self, number: usize, error: impl std::fmt::Display) -> Error {
        anyhow!("{} cannot be read from line {number} on: {error}", self.name)
    }

    /// Gives `take` each line that is not empty. Returns the number of a last one that breaks off.
    pub fn each_line(
        self,
        mut take: impl FnMut(&str) -> Result<(), Fault>,
    ) -> Result<Option<usize>> {
        let end = self.line_end();
        let (mut input, mut bytes) = (BufReader::new(self), Vec::new());
        for number in 1.. {
            bytes.clear();
            let read = input.read_until(end, &mut bytes);
            if read.map_err(|error| input.get_ref().unreadable(number, error))? == 0 {
                break;
            }
            input.get_mut().note_end_of_line();
            let line = String::from_utf8_lossy(&bytes);
            // Files that were joined keep their byte-order marks.
            let line = line.trim().trim_start_matches('\u{feff}');
            match if line.is_empty() { Ok(()) } else { take(line) } {
                Ok(()) => {}
                Err(_) if number > 1 && bytes.last() != Some(&end) => return Ok(Some(number)),
                Err(fault) => return Err(input.get_ref().error(number, line, fault)),
            }
        }
        Ok(None)
    }
}

impl Read for Text {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.unended > LONGEST_LINE {
            return Err(io::Error::other(
                "that line is over 1 MiB long, or a quote in it is left open",
            ));
        }
        let read = self.bytes.read(buffer)?;
        self.unended += read;
        self.last_byte = buffer[..read].last().copied().unwrap_or(self.last_byte);
        Ok(read)
    }
}
