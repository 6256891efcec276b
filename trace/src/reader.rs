//! Finds the chunks of a trace, past any damage and up to any cut.

use std::io::{self, BufReader, Read, Seek, SeekFrom};

use crate::chunk::{HEADER_BYTES, Header, MAGIC};
use crate::{ChunkKind, FORMAT_VERSION, OpenError, StoredChunk};

/// The signature and the version.
const START_BYTES: usize = MAGIC.len() + 2;

/// What was wrong between the chunks. A chunk that is damaged inside fails when it is decoded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Condition {
    /// The file ends inside a chunk. One that was cut between two has no [`crate::Closed`] record.
    pub cut: bool,
    /// Ranges of bytes, each a chunk or more, that were passed over to find the next header.
    pub damaged_ranges: u64,
    /// The bytes that say what kind of file it is are wrong, but a sound chunk header follows them.
    pub damaged_signature: bool,
}

/// Iterates over the chunks of known kinds that were in the file when it was opened.
pub struct ChunkReader<R> {
    input: BufReader<R>,
    remaining: u64,
    version: u16,
    only: Option<ChunkKind>,
    condition: Condition,
}

impl<R: Read + Seek> ChunkReader<R> {
    pub fn open(mut input: R) -> Result<Self, OpenError> {
        let length = input.seek(SeekFrom::End(0))?;
        input.rewind()?;
        let mut start = Vec::new();
        input.by_ref().take((START_BYTES + HEADER_BYTES) as u64).read_to_end(&mut start)?;
        let first = start.split_off(START_BYTES.min(start.len()));
        input.seek(SeekFrom::Start(start.len() as u64))?;
        let has_chunk = first.first_chunk().and_then(Header::decode).is_some();
        let damaged_signature = has_chunk && !start.starts_with(&MAGIC);
        if damaged_signature {
            start[..MAGIC.len()].copy_from_slice(&MAGIC);
        }
        let version = match start.strip_prefix(&MAGIC) {
            Some(&[0, 0]) => return Err(OpenError::NotATrace),
            Some(&[low, high]) => u16::from_le_bytes([low, high]),
            None if start.is_empty() => return Err(OpenError::Empty),
            None if !MAGIC.starts_with(&start) => return Err(OpenError::NotATrace),
            _ => return Err(OpenError::CutInHeader),
        };
        if version > FORMAT_VERSION {
            return Err(OpenError::NewerVersion(version));
        }
        Ok(Self {
            input: BufReader::new(input),
            remaining: length.saturating_sub(start.len() as u64),
            version,
            only: None,
            condition: Condition { damaged_signature, ..Condition::default() },
        })
    }

    /// Seeks past the chunks of other kinds.
    pub fn only(self, kind: ChunkKind) -> Self {
        Self { only: Some(kind), ..self }
    }

    /// Reads no further than `length` bytes into the file, so that two passes over a trace that
    /// is still growing see the same chunks. Call it before the first chunk is read.
    pub fn up_to(self, length: u64) -> Self {
        let remaining = self.remaining.min(length.saturating_sub(START_BYTES as u64));
        Self { remaining, ..self }
    }

    pub fn version(&self) -> u16 {
        self.version
    }

    /// Complete once iteration has ended.
    pub fn condition(&self) -> Condition {
        self.condition
    }

    /// Fills `bytes`, or notes a cut if the file has too few.
    fn fill(&mut self, bytes: &mut [u8]) -> io::Result<bool> {
        let enough = self.advance(bytes.len() as u64);
        if enough {
            self.input.read_exact(bytes)?;
        }
        Ok(enough)
    }

    fn advance(&mut self, bytes: u64) -> bool {
        let enough = bytes <= self.remaining;
        self.condition.cut |= !enough;
        self.remaining = self.remaining.saturating_sub(bytes);
        enough
    }

    fn next_header(&mut self) -> io::Result<Option<Header>> {
        let mut window = [0; HEADER_BYTES];
        if self.remaining == 0 || !self.fill(&mut window)? {
            return Ok(None);
        }
        let mut header = Header::decode(&window);
        self.condition.damaged_ranges += u64::from(header.is_none());
        while header.is_none() && self.remaining > 0 {
            window.rotate_left(1);
            self.fill(&mut window[HEADER_BYTES - 1..])?;
            header = Header::decode(&window);
        }
        Ok(header)
    }

    fn next_chunk(&mut self) -> io::Result<Option<StoredChunk>> {
        while let Some(header) = self.next_header()? {
            if !self.advance(header.length.into()) {
                break;
            }
            match header.known_kind().filter(|&kind| self.only.is_none_or(|only| only == kind)) {
                Some(kind) => {
                    let mut body = vec![0; header.length as usize];
                    self.input.read_exact(&mut body)?;
                    return Ok(Some(StoredChunk { kind, checksum: header.checksum, body }));
                }
                None => self.input.seek_relative(header.length.into())?,
            }
        }
        Ok(None)
    }
}

impl<R: Read + Seek> Iterator for ChunkReader<R> {
    type Item = io::Result<StoredChunk>;

    fn next(&mut self) -> Option<Self::Item> {
        let chunk = self.next_chunk();
        if chunk.is_err() {
            self.remaining = 0;
        }
        chunk.transpose()
    }
}
