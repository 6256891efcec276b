//! A trace as plain values that can be compared.

use std::io::Cursor;

use tracecast_trace::*;

#[derive(Clone, Debug, PartialEq)]
pub enum Item {
    Record(Record),
    Fragment(FragmentHeader, Vec<Event>),
    End(RequestEnd),
}

pub fn encoded(events: &[Event]) -> EventBuffer {
    let mut buffer = EventBuffer::default();
    events.iter().for_each(|event| buffer.push(event));
    buffer
}

/// The file, and where each chunk ends in it.
pub fn write(chunks: &[Vec<Item>]) -> (Vec<u8>, Vec<usize>) {
    let mut writer = TraceWriter::new(Vec::new()).unwrap();
    let mut ends = Vec::new();
    for items in chunks {
        for item in items {
            match item {
                Item::Record(record) => writer.record(record.clone()),
                Item::Fragment(header, events) => {
                    writer.fragment(&Fragment { header: *header, events: encoded(events).events() })
                }
                Item::End(end) => writer.end(end),
            }
            .unwrap();
        }
        writer.flush().unwrap();
        ends.push(writer.get_ref().len());
    }
    (writer.finish().unwrap(), ends)
}

pub fn items(chunk: StoredChunk) -> Result<Vec<Item>, Damaged> {
    let item = |entry| match entry? {
        Entry::Fragment(fragment) => {
            Ok(Item::Fragment(fragment.header, fragment.events.collect::<Result<_, _>>()?))
        }
        Entry::End(end) => Ok(Item::End(end)),
    };
    match chunk.decode()? {
        Chunk::Records(records) => Ok(records.into_iter().map(Item::Record).collect()),
        Chunk::Requests(entries) => entries.iter().map(item).collect(),
    }
}

/// The sound chunks, and how many signs of damage there were, and whether the file was cut.
pub fn read(file: &[u8]) -> (Vec<Vec<Item>>, u64, bool) {
    let mut reader = ChunkReader::open(Cursor::new(file)).unwrap();
    let chunks: Vec<_> = reader.by_ref().map(|chunk| items(chunk.unwrap())).collect();
    let damaged = chunks.iter().filter(|chunk| chunk.is_err()).count() as u64;
    let Condition { cut, damaged_ranges, .. } = reader.condition();
    (chunks.into_iter().flatten().collect(), damaged + damaged_ranges, cut)
}
