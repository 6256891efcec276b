//! Any bytes give an error or sound events, as a file and as the body of a chunk.

#![no_main]
#![forbid(unsafe_code)]

use std::hint::black_box;
use std::io::Cursor;

use tracecast_trace::{Chunk, ChunkKind, ChunkReader, Entry, StoredChunk};

const MARKER: &[u8] = b"\xf7tck";
const CHUNK_HEADER: usize = 17;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(reader) = ChunkReader::open(Cursor::new(bytes)) {
        reader.map(|chunk| chunk.expect("memory cannot fail to be read")).for_each(decode);
    }

    // Checksums would stop nearly every mutation, so each body is also tried under a right one.
    let markers = (0..bytes.len()).filter(|&at| bytes[at..].starts_with(MARKER));
    let bounds: Vec<_> = markers.chain([bytes.len()]).collect();
    for chunk in bounds.windows(2).map(|bounds| &bytes[bounds[0]..bounds[1]]) {
        if let Some((header, body)) = chunk.split_at_checked(CHUNK_HEADER) {
            let kind = if header[4] % 2 == 1 { ChunkKind::Records } else { ChunkKind::Requests };
            decode(StoredChunk::from_body(kind, body.to_vec()));
        }
    }
});

fn decode(chunk: StoredChunk) {
    let Ok(Chunk::Requests(entries)) = black_box(chunk.decode()) else { return };
    for entry in entries.iter().flatten() {
        let Entry::Fragment(fragment) = entry else { continue };
        for interval in fragment.events.flatten().map(|event| event.interval) {
            assert!(interval.run_queue <= interval.off_cpu);
            assert!(interval.off_cpu + interval.agent <= interval.wall);
        }
    }
}
