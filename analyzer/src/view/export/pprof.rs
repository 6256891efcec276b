//! A gzipped `profile.proto` of github.com/google/pprof, with the fields in use.

use std::io::Write;

use anyhow::Result;
use flate2::Compression;
use flate2::write::GzEncoder;
use prost::Message;
use rustc_hash::FxHashMap;
use tracecast_control::Glob;

use super::stacks::{Frame, Stacks};
use super::{Destination, Exported, Format};
use crate::Traces;
use crate::format::printable;
use crate::input::fleet::{By, Launch};

pub struct Pprof {
    pub to: Destination,
    pub by: Option<By>,
}

impl Format for Pprof {
    fn export(&self, traces: Traces, only: Option<&Glob>) -> Result<Exported> {
        let dates = Vec::from_iter(traces.files.iter().map(|trace| {
            let (from, to) = trace.window_up_to(trace.end());
            [from, to].map(|moment| Launch::of(trace).date(moment))
        }));
        let start = dates.iter().map(|[start, _]| *start).min().unwrap_or_default();
        let end = dates.iter().map(|[_, end]| *end).max().unwrap_or_default();
        self.to.write(|out| {
            let stacks = Stacks::of(traces, only, self.by)?;
            let mut out = GzEncoder::new(out, Compression::default());
            let (mut tables, mut samples) = (Tables::new(), 0);
            // Messages that follow one another read as one, so the samples need not be kept.
            stacks.each(|stack| {
                let labels = [("transaction", stack.transaction)].into_iter();
                let labels = labels.chain(stack.group.map(|group| ("node", &*group.node)));
                let sample = Sample {
                    location_id: stack.frames.iter().rev().map(|it| tables.location(it)).collect(),
                    value: stack.values.iter().map(|&value| signed(value)).collect(),
                    label: labels.map(|(key, text)| tables.pair(key, text)).collect(),
                };
                samples += 1;
                let part = Profile { sample: vec![sample], ..Profile::default() };
                Ok(out.write_all(&part.encode_to_vec())?)
            })?;
            let types = stacks.metrics.iter().map(|metric| tables.pair(metric, unit(metric)));
            let rest = Profile {
                sample_type: types.collect(),
                default_sample_type: tables.string("cpu"),
                time_nanos: signed(start.0),
                duration_nanos: signed(end.since(start).0),
                ..tables.profile
            };
            out.write_all(&rest.encode_to_vec())?;
            out.finish()?;
            Ok(stacks.exported(samples))
        })
    }
}

fn unit(metric: &str) -> &'static str {
    match metric {
        _ if ["cpu", "wall"].contains(&metric) || metric.ends_with("_ns") => "nanoseconds",
        _ if metric.ends_with("_bytes") => "bytes",
        _ => "count",
    }
}

fn signed(number: u64) -> i64 {
    number.try_into().unwrap_or(i64::MAX)
}

struct Tables {
    profile: Profile,
    strings: FxHashMap<String, i64>,
    /// By the name and the descriptor. Each function has one location, with the same id.
    locations: FxHashMap<(i64, i64), u64>,
}

impl Tables {
    const MAPPING: u64 = 1;

    fn new() -> Self {
        let (profile, strings, locations) = Default::default();
        let mut tables = Self { profile, strings, locations };
        tables.string("");
        // Without it, pprof looks for a binary to find the names in.
        let filename = tables.string("java");
        tables.profile.mapping.push(Mapping { id: Self::MAPPING, filename, has_functions: true });
        tables
    }

    /// pprof prints these to a terminal as they are.
    fn string(&mut self, text: &str) -> i64 {
        if let Some(&known) = self.strings.get(text) {
            return known;
        }
        let new = self.profile.string_table.len() as i64;
        self.profile.string_table.push(printable(text).into_owned());
        self.strings.insert(text.to_owned(), new);
        new
    }

    fn pair(&mut self, first: &str, second: &str) -> Pair {
        Pair { first: self.string(first), second: self.string(second) }
    }

    fn location(&mut self, frame: &Frame<'_>) -> u64 {
        let key @ (name, _) = (self.string(frame.name), self.string(frame.descriptor));
        if let Some(&known) = self.locations.get(&key) {
            return known;
        }
        // A name that equals its system name is taken for C++, and `<init>` for a template.
        let system_name = match frame.descriptor {
            "" => 0,
            descriptor => self.string(&format!("{}{descriptor}", frame.name)),
        };
        let id = self.profile.function.len() as u64 + 1;
        self.profile.function.push(Function { id, name, system_name });
        let line = vec![Line { function_id: id }];
        self.profile.location.push(Location { id, mapping_id: Self::MAPPING, line });
        self.locations.insert(key, id);
        id
    }
}

#[derive(Message)]
struct Profile {
    #[prost(message, repeated, tag = "1")]
    sample_type: Vec<Pair>,
    #[prost(message, repeated, tag = "2")]
    sample: Vec<Sample>,
    #[prost(message, repeated, tag = "3")]
    mapping: Vec<Mapping>,
    #[prost(message, repeated, tag = "4")]
    location: Vec<Location>,
    #[prost(message, repeated, tag = "5")]
    function: Vec<Function>,
    #[prost(string, repeated, tag = "6")]
    string_table: Vec<String>,
    #[prost(int64, tag = "9")]
    time_nanos: i64,
    #[prost(int64, tag = "10")]
    duration_nanos: i64,
    #[prost(int64, tag = "14")]
    default_sample_type: i64,
}

/// Two strings: a `ValueType`'s type and unit, or a `Label`'s key and text.
#[derive(Message)]
struct Pair {
    #[prost(int64, tag = "1")]
    first: i64,
    #[prost(int64, tag = "2")]
    second: i64,
}

#[derive(Message)]
struct Sample {
    /// The innermost first.
    #[prost(uint64, repeated, tag = "1")]
    location_id: Vec<u64>,
    #[prost(int64, repeated, tag = "2")]
    value: Vec<i64>,
    #[prost(message, repeated, tag = "3")]
    label: Vec<Pair>,
}

#[derive(Message)]
struct Mapping {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(int64, tag = "5")]
    filename: i64,
    #[prost(bool, tag = "7")]
    has_functions: bool,
}

#[derive(Message)]
struct Location {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(uint64, tag = "2")]
    mapping_id: u64,
    #[prost(message, repeated, tag = "4")]
    line: Vec<Line>,
}

#[derive(Message)]
struct Line {
    #[prost(uint64, tag = "1")]
    function_id: u64,
}

#[derive(Message)]
struct Function {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(int64, tag = "2")]
    name: i64,
    #[prost(int64, tag = "3")]
    system_name: i64,
}
