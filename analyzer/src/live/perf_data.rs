//! The counters that HotSpot keeps in a file of `/tmp/hsperfdata_USER`, for tools such as `jstat`.

use std::collections::HashMap;

const MAGIC: [u8; 4] = [0xca, 0xfe, 0xc0, 0xc0];
const MAJOR_VERSION: u8 = 2;
// The offsets of the fields of the file's header, and then of each entry's.
const VERSION_AT: usize = 5;
const READY_AT: usize = 7;
const FIRST_ENTRY_AT: usize = 24;
const ENTRY_COUNT_AT: usize = 28;
const NAME_AT: usize = 4;
const LENGTH_AT: usize = 8;
const TYPE_AT: usize = 12;
const DATA_AT: usize = 16;

/// The counters that are text.
pub struct PerfData(HashMap<String, String>);

impl PerfData {
    /// `None` for a file that is damaged, or whose JVM has not finished starting.
    pub fn parse(file: &[u8]) -> Option<Self> {
        let is_known = file.starts_with(&MAGIC) && file.get(VERSION_AT) == Some(&MAJOR_VERSION);
        if !is_known || file.get(READY_AT) == Some(&0) {
            return None;
        }
        let mut texts = HashMap::new();
        let mut rest = file.get(number(file, FIRST_ENTRY_AT)?..)?;
        for _ in 0..number(file, ENTRY_COUNT_AT)? {
            let entry;
            (entry, rest) = rest.split_at_checked(number(rest, 0)?)?;
            if *entry.get(TYPE_AT)? == b'B' {
                let data =
                    entry.get(number(entry, DATA_AT)?..)?.get(..number(entry, LENGTH_AT)?)?;
                texts.insert(text(entry.get(number(entry, NAME_AT)?..)?), text(data));
            }
        }
        Some(Self(texts))
    }

    pub fn java_version(&self) -> Option<&str> {
        self.get("java.property.java.version")
    }

    /// The main class or jar.
    pub fn main(&self) -> Option<&str> {
        self.get("sun.rt.javaCommand")?.split_whitespace().next()
    }

    pub fn allows_attach(&self) -> Option<bool> {
        Some(self.get("sun.rt.jvmCapabilities")?.starts_with('1'))
    }

    fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str).filter(|text| !text.is_empty())
    }
}

fn number(bytes: &[u8], at: usize) -> Option<usize> {
    u32::from_ne_bytes(*bytes.get(at..)?.first_chunk()?).try_into().ok()
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file() -> Vec<u8> {
        let (name, value) = (b"sun.rt.javaCommand\0", b"shop.jar --secret\0");
        let numbers = |numbers: &[usize]| -> Vec<u8> {
            numbers.iter().flat_map(|&number| (number as u32).to_ne_bytes()).collect()
        };
        let (data_at, length) = (20 + name.len(), value.len());
        let header = [&MAGIC[..], &[1, 2, 0, 1], &numbers(&[0, 0, 0, 0, 32, 1])].concat();
        let sizes = numbers(&[data_at + length, 20, length]);
        [&header[..], &sizes, b"B\0\0\0", &numbers(&[data_at]), name, value].concat()
    }

    #[test]
    fn a_whole_file_is_read_and_a_cut_or_changed_one_does_no_harm() {
        let whole = file();
        assert_eq!(PerfData::parse(&whole).unwrap().main(), Some("shop.jar"));
        for at in 0..whole.len() {
            assert!(PerfData::parse(&whole[..at]).is_none(), "cut at {at}");
            for byte in [0, 0xff] {
                let mut changed = whole.clone();
                changed[at] = byte;
                let allows = PerfData::parse(&changed).and_then(|data| data.allows_attach());
                assert_eq!(allows, None);
            }
        }
    }
}
