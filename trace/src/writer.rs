//! Gathers records and requests into chunks.

use std::io::{self, Write};

use crate::chunk::{self, ChunkKind};
use crate::{FORMAT_VERSION, Fragment, Record, RequestEnd, varint};

/// A chunk is closed once it holds this much: little to lose to damage, enough to compress well.
const CHUNK_TARGET: usize = 256 << 10;
/// Leaves room for the rest of the chunk, and for data that compression makes larger.
const MAX_ITEM: usize = chunk::MAX_BYTES / 2;

/// Writes whole chunks only, each in one call, and the pending records before the requests.
pub struct TraceWriter<W> {
    out: W,
    records: Vec<u8>,
    headers: Vec<u8>,
    ops: Vec<u8>,
    values: Vec<u8>,
    encoded: Vec<u8>,
}

impl<W: Write> TraceWriter<W> {
    pub fn new(mut out: W) -> io::Result<Self> {
        out.write_all(&[&chunk::MAGIC[..], &FORMAT_VERSION.to_le_bytes()].concat())?;
        let [records, headers, ops, values, encoded] = Default::default();
        Ok(Self { out, records, headers, ops, values, encoded })
    }

    pub fn record(&mut self, record: impl Into<Record>) -> io::Result<()> {
        let before = self.records.len();
        record.into().encode(&mut self.records);
        if let Err(error) = check_size(self.records.len() - before) {
            self.records.truncate(before);
            return Err(error);
        }
        self.flush_if_full()
    }

    pub fn fragment(&mut self, fragment: &Fragment<'_>) -> io::Result<()> {
        let (ops, values) = (fragment.events.ops, fragment.events.values);
        check_size(ops.len() + values.len())?;
        let header = (fragment.header, ops.len() as u64, values.len() as u64);
        varint::write_tagged(chunk::FRAGMENT, &header, &mut self.headers);
        self.ops.extend_from_slice(ops);
        self.values.extend_from_slice(values);
        self.flush_if_full()
    }

    pub fn end(&mut self, end: &RequestEnd) -> io::Result<()> {
        varint::write_tagged(chunk::END, end, &mut self.headers);
        self.flush_if_full()
    }

    /// Writes all that is pending. After an error it is gone, and the file may end in mid-chunk.
    pub fn flush(&mut self) -> io::Result<()> {
        self.encoded.clear();
        if !self.records.is_empty() {
            chunk::encode(ChunkKind::Records, &[&self.records], &[], &mut self.encoded);
        }
        if !self.headers.is_empty() {
            let packed = [self.headers.as_slice(), &self.ops];
            chunk::encode(ChunkKind::Requests, &packed, &self.values, &mut self.encoded);
        }
        for pending in [&mut self.records, &mut self.headers, &mut self.ops, &mut self.values] {
            pending.clear();
        }
        self.out.write_all(&self.encoded)?;
        self.out.flush()
    }

    pub fn get_ref(&self) -> &W {
        &self.out
    }

    /// Flushes, and gives the output back.
    pub fn finish(mut self) -> io::Result<W> {
        self.flush()?;
        Ok(self.out)
    }

    fn flush_if_full(&mut self) -> io::Result<()> {
        let pending = self.records.len() + self.headers.len() + self.ops.len() + self.values.len();
        if pending >= CHUNK_TARGET { self.flush() } else { Ok(()) }
    }
}

fn check_size(bytes: usize) -> io::Result<()> {
    if bytes <= MAX_ITEM {
        return Ok(());
    }
    let message = format!("an item of {bytes} bytes does not fit a chunk; the limit is {MAX_ITEM}");
    Err(io::Error::new(io::ErrorKind::InvalidInput, message))
}
