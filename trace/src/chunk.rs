//! The chunk: the unit of checksums, of compression and of parallel decoding.

use crate::{Damaged, Entry, Events, Fragment, FragmentHeader, Record, varint};

/// The high byte and the line ends show up a transfer in text mode.
pub const MAGIC: [u8; 8] = *b"\x89TCT\r\n\x1a\n";
/// Starts each chunk, so that a reader can find the next one after damage.
pub const MARKER: [u8; 4] = *b"\xf7tck";
pub const HEADER_BYTES: usize = 17;
/// The most that a chunk holds, stored or unpacked.
pub const MAX_BYTES: usize = 16 << 20;

pub const FRAGMENT: u64 = 1;
pub const END: u64 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChunkKind {
    Records = 1,
    Requests = 2,
}

pub struct Header {
    pub kind: u8,
    pub length: u32,
    pub checksum: u32,
}

impl Header {
    pub fn encode(&self) -> [u8; HEADER_BYTES] {
        let mut bytes = [0; HEADER_BYTES];
        bytes[..4].copy_from_slice(&MARKER);
        bytes[4] = self.kind;
        bytes[5..9].copy_from_slice(&self.length.to_le_bytes());
        bytes[9..13].copy_from_slice(&self.checksum.to_le_bytes());
        let own_checksum = crc32fast::hash(&bytes[..13]);
        bytes[13..].copy_from_slice(&own_checksum.to_le_bytes());
        bytes
    }

    pub fn decode(bytes: &[u8; HEADER_BYTES]) -> Option<Self> {
        let word = |at: usize| u32::from_le_bytes(std::array::from_fn(|index| bytes[at + index]));
        let sound = bytes[..4] == MARKER
            && word(13) == crc32fast::hash(&bytes[..13])
            && word(5) as usize <= MAX_BYTES;
        sound.then(|| Self { kind: bytes[4], length: word(5), checksum: word(9) })
    }

    pub fn known_kind(&self) -> Option<ChunkKind> {
        [ChunkKind::Records, ChunkKind::Requests].into_iter().find(|&kind| kind as u8 == self.kind)
    }
}

/// Appends a whole chunk: the header, each `packed` part compressed, then `plain` as it is.
pub fn encode(kind: ChunkKind, packed: &[&[u8]], plain: &[u8], out: &mut Vec<u8>) {
    let start = out.len();
    out.resize(start + HEADER_BYTES, 0);
    for part in packed {
        let compressed = lz4_flex::block::compress(part);
        varint::write(part.len() as u64, |byte| out.push(byte));
        varint::write(compressed.len() as u64, |byte| out.push(byte));
        out.extend_from_slice(&compressed);
    }
    out.extend_from_slice(plain);
    let (header, body) = out[start..].split_at_mut(HEADER_BYTES);
    let (length, checksum) = (body.len() as u32, crc32fast::hash(body));
    header.copy_from_slice(&Header { kind: kind as u8, length, checksum }.encode());
}

fn unpack(bytes: &mut &[u8]) -> Result<Vec<u8>, Damaged> {
    /// No LZ4 block grows by more than this.
    const MAX_RATIO: u64 = 256;
    let length = varint::read(bytes)?;
    let stored = varint::read(bytes)?;
    let compressed = varint::take(bytes, stored)?;
    if length > (stored * MAX_RATIO).min(MAX_BYTES as u64) {
        return Err(Damaged("a chunk claims to be larger than it can be"));
    }
    match lz4_flex::block::decompress(compressed, length as usize) {
        Ok(unpacked) if unpacked.len() as u64 == length => Ok(unpacked),
        _ => Err(Damaged("a chunk does not decompress")),
    }
}

/// A chunk as it lies in the file. Decoding needs nothing else, so any thread can do it.
#[derive(Clone, Debug)]
pub struct StoredChunk {
    pub(crate) kind: ChunkKind,
    pub(crate) checksum: u32,
    pub(crate) body: Vec<u8>,
}

#[derive(Clone, Debug)]
pub enum Chunk {
    Records(Vec<Record>),
    Requests(Entries),
}

impl StoredChunk {
    /// A chunk with this body and the right checksum, for trying the decoder on arbitrary bytes.
    pub fn from_body(kind: ChunkKind, body: Vec<u8>) -> Self {
        Self { kind, checksum: crc32fast::hash(&body), body }
    }

    pub fn kind(&self) -> ChunkKind {
        self.kind
    }

    pub fn stored_bytes(&self) -> usize {
        HEADER_BYTES + self.body.len()
    }

    pub fn decode(self) -> Result<Chunk, Damaged> {
        if crc32fast::hash(&self.body) != self.checksum {
            return Err(Damaged("a chunk's checksum is wrong"));
        }
        let mut rest = self.body.as_slice();
        let first = unpack(&mut rest)?;
        match self.kind {
            ChunkKind::Records => {
                let (mut bytes, mut records) = (first.as_slice(), Vec::new());
                while !bytes.is_empty() {
                    records.extend(Record::decode(&mut bytes)?);
                }
                Ok(Chunk::Records(records))
            }
            ChunkKind::Requests => {
                let ops = unpack(&mut rest)?;
                let values_at = self.body.len() - rest.len();
                Ok(Chunk::Requests(Entries { headers: first, ops, body: self.body, values_at }))
            }
        }
    }
}

/// The fragments and request ends of one chunk.
#[derive(Clone, Debug)]
pub struct Entries {
    headers: Vec<u8>,
    ops: Vec<u8>,
    body: Vec<u8>,
    values_at: usize,
}

impl Entries {
    /// In the order in which they were written. Iteration ends after an error.
    pub fn iter(&self) -> impl Iterator<Item = Result<Entry<'_>, Damaged>> {
        let mut headers = self.headers.as_slice();
        let mut events = Events { ops: &self.ops, values: &self.body[self.values_at..] };
        std::iter::from_fn(move || {
            let entry = next_entry(&mut headers, &mut events).transpose()?;
            if entry.is_err() {
                headers = &[];
            }
            Some(entry)
        })
    }
}

fn next_entry<'a>(
    headers: &mut &[u8],
    rest: &mut Events<'a>,
) -> Result<Option<Entry<'a>>, Damaged> {
    while !headers.is_empty() {
        match varint::read_tagged(headers)? {
            (FRAGMENT, body) => {
                let (header, ops, values): (FragmentHeader, u64, u64) = varint::read_body(body)?;
                let ops = varint::take(&mut rest.ops, ops)?;
                let values = varint::take(&mut rest.values, values)?;
                return Ok(Some(Entry::Fragment(Fragment {
                    header,
                    events: Events { ops, values },
                })));
            }
            (END, body) => return Ok(Some(Entry::End(varint::read_body(body)?))),
            _ => {}
        }
    }
    Ok(None)
}
