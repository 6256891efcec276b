//! Moves the requests that are still running out of a file that is about to be deleted.

use std::fs::File;
use std::io::{self, Write};

use rustc_hash::{FxHashMap, FxHashSet};
use tracecast_trace::{Chunk, ChunkReader, Entry, Record, RequestId, TraceWriter};

/// The bytes of events that each has in a file.
pub(super) type Unended = FxHashMap<RequestId, u64>;

/// Copies the smallest of `requests`, up to `most` bytes, and gives those.
pub(super) fn copy(
    requests: Unended,
    most: u64,
    from: &File,
    to: &mut TraceWriter<impl Write>,
) -> io::Result<Unended> {
    let mut by_size = Vec::from_iter(requests);
    by_size.sort_unstable_by_key(|(_, bytes)| *bytes);
    let mut total = 0;
    let fitting = by_size.into_iter().take_while(|(_, bytes)| {
        total += bytes;
        total <= most
    });
    let requests = Unended::from_iter(fitting);
    let reader = (!requests.is_empty()).then(|| ChunkReader::open(from).ok()).flatten();
    let (mut threads, mut used) = (Vec::new(), FxHashSet::default());
    for chunk in reader.into_iter().flatten().flatten().flat_map(|it| it.decode()) {
        match chunk {
            Chunk::Records(records) => {
                threads.extend(records.into_iter().filter_map(|it| match it {
                    Record::Thread(thread) => Some(thread),
                    _ => None,
                }))
            }
            Chunk::Requests(entries) => {
                for entry in entries.iter().flatten() {
                    if let Entry::Fragment(fragment) = entry
                        && requests.contains_key(&fragment.header.request)
                    {
                        used.insert(fragment.header.thread);
                        to.fragment(&fragment)?;
                    }
                }
            }
        }
    }
    threads.into_iter().filter(|it| used.contains(&it.id)).try_for_each(|it| to.record(it))?;
    Ok(requests)
}
