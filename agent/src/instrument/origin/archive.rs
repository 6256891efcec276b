//! Reads the names in a jar, and its manifest. The jar may lie within another.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;

use flate2::read::DeflateDecoder;
use rawzip::{CompressionMethod, ReaderAt, ZipArchive, ZipArchiveEntryWayfinder, ZipLocator};

/// The main section comes first. A signed jar's manifest goes on with a digest of each class.
const MOST_OF_MANIFEST: u64 = 64 << 10;

/// A part of a file.
struct Window {
    file: File,
    range: Range<u64>,
}

impl ReaderAt for Window {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let at = self.range.start.saturating_add(offset);
        let length = self.range.end.saturating_sub(at).min(buffer.len() as u64);
        self.file.read_at(&mut buffer[..length as usize], at)
    }
}

pub struct Archive(ZipArchive<Window>);

fn buffer() -> Vec<u8> {
    vec![0; rawzip::RECOMMENDED_BUFFER_SIZE]
}

impl Archive {
    pub fn open(path: &Path) -> Option<Self> {
        let file = File::open(path).ok()?;
        Self::within(Window { range: 0..file.metadata().ok()?.len(), file })
    }

    fn within(window: Window) -> Option<Self> {
        let length = window.range.end - window.range.start;
        ZipLocator::new().locate_in_reader(window, &mut buffer(), length).ok().map(Self)
    }

    pub fn for_each_name(&self, mut visit: impl FnMut(&str)) {
        let mut buffer = buffer();
        let mut entries = self.0.entries(&mut buffer);
        while let Ok(Some(entry)) = entries.next_entry() {
            visit(&String::from_utf8_lossy(entry.file_path().as_ref()));
        }
    }

    fn find(&self, name: &str) -> Option<(ZipArchiveEntryWayfinder, CompressionMethod)> {
        let mut buffer = buffer();
        let mut entries = self.0.entries(&mut buffer);
        loop {
            let entry = entries.next_entry().ok()??;
            if entry.file_path().as_ref() == name.as_bytes() {
                return Some((entry.wayfinder(), entry.compression_method()));
            }
        }
    }

    /// `None` for a compressed one, whose names could be had only by inflating all of it.
    pub fn nested(self, name: &str) -> Option<Self> {
        let (place, _) = self.find(name).filter(|it| it.1 == CompressionMethod::STORE)?;
        let (start, end) = self.0.get_entry(place).ok()?.compressed_data_range();
        let Window { file, range } = self.0.into_inner();
        Self::within(Window { file, range: range.start + start..range.start + end })
    }

    /// With its continuation lines joined.
    pub fn manifest(&self) -> Option<String> {
        let (place, method) = self.find("META-INF/MANIFEST.MF")?;
        let entry = self.0.get_entry(place).ok()?;
        let reader: Box<dyn Read> = match method {
            CompressionMethod::STORE => Box::new(entry.reader()),
            _ => Box::new(DeflateDecoder::new(entry.reader())),
        };
        let mut bytes = Vec::new();
        reader.take(MOST_OF_MANIFEST).read_to_end(&mut bytes).ok()?;
        Some(String::from_utf8_lossy(&bytes).replace("\r\n", "\n").replace("\n ", ""))
    }
}
