//! The files of one trace. There is one, unless `rotate` is set.
//!
//! Each file can be read by itself, and a request lies wholly in the file that was the newest when
//! it began. So an older file stays open for a while, for its requests to finish in.

use std::collections::VecDeque;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use tracecast_control::{Rotation, Settings};
use tracecast_trace::{Closed, Piece, Record, RequestEnd, RequestId, Ticks};

use super::destination::{Destination, numbered};
use super::stacks::FileStacks;
use crate::clock;
use crate::record::outbox;
use crate::record::stack_table::SampleBatch;

/// Longer than a request waits for work that it handed off.
const STAYS_OPEN: Duration = Duration::from_secs(12);
const MOST_OPEN: usize = 8;

struct Open {
    destination: Destination,
    first_request: RequestId,
    opened: Instant,
    /// When a newer file took its place.
    followed: Option<(Instant, Ticks)>,
    stacks: FileStacks,
}

impl Open {
    fn bytes(&self) -> u64 {
        self.destination.out.get_ref().bytes
    }
}

pub(super) struct Files {
    /// The oldest first. Empty only once all are closed.
    open: VecDeque<Open>,
    closed: VecDeque<(PathBuf, u64)>,
    closed_bytes: u64,
    first_path: Option<PathBuf>,
    count: u64,
    settings: Settings,
}

impl Files {
    pub fn new(first: Destination, first_request: RequestId, settings: Settings) -> Self {
        let (open, closed, first_path) = (VecDeque::new(), VecDeque::new(), first.path.clone());
        let mut files = Self { open, closed, closed_bytes: 0, first_path, count: 0, settings };
        files.add(first, first_request);
        files
    }

    fn add(&mut self, destination: Destination, first_request: RequestId) {
        if let Some(newest) = self.open.back_mut() {
            newest.followed = Some((Instant::now(), clock::now()));
        }
        self.open.push_back(Open {
            destination,
            first_request,
            opened: Instant::now(),
            followed: None,
            stacks: FileStacks::default(),
        });
        self.count += 1;
        outbox::count_file();
    }

    /// The newest file's; `None` for a client.
    pub fn path(&self) -> Option<&Path> {
        let newest = self.open.back().map(|file| file.destination.path.as_deref());
        newest.unwrap_or_else(|| self.closed.back().map(|(path, _)| path.as_path()))
    }

    /// Of all files so far, deleted ones too.
    pub fn bytes(&self) -> u64 {
        self.closed_bytes + self.open.iter().map(Open::bytes).sum::<u64>()
    }

    fn of(&mut self, request: RequestId) -> Option<&mut Destination> {
        self.open
            .iter_mut()
            .rfind(|file| file.first_request <= request)
            .map(|file| &mut file.destination)
    }

    pub fn piece(&mut self, piece: &Piece<'_>) -> io::Result<()> {
        self.of(piece.header.request).map_or(Ok(()), |file| file.out.piece(piece))
    }

    pub fn end(&mut self, end: &RequestEnd) -> io::Result<()> {
        self.of(end.request).map_or(Ok(()), |file| file.out.end(end))
    }

    /// A sample goes into the file of its request, or else into the newest.
    pub fn samples(&mut self, batch: &SampleBatch) -> io::Result<()> {
        for (sample, thread) in &batch.samples {
            let is_its = |file: &&mut Open| {
                sample.segment.is_none_or(|(request, _)| file.first_request <= request)
            };
            if let Some(file) = self.open.iter_mut().rfind(is_its) {
                file.stacks.add(&batch.table, *sample, thread.as_deref());
            }
        }
        self.open.iter_mut().try_for_each(|file| {
            file.stacks.take_records().try_for_each(|record| file.destination.out.record(record))
        })
    }

    /// For what a request in any open file may need.
    pub fn record_in_all(&mut self, record: &Record) -> io::Result<()> {
        self.open.iter_mut().try_for_each(|file| file.destination.out.record(record.clone()))
    }

    pub fn record(&mut self, record: impl Into<Record>) -> io::Result<()> {
        self.open.back_mut().map_or(Ok(()), |file| file.destination.out.record(record))
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.open.iter_mut().try_for_each(|file| file.destination.out.flush())
    }

    /// An error if the file has been deleted and no other is to follow it.
    pub fn check_deleted(&self) -> io::Result<bool> {
        let is_deleted = self.open.back().is_some_and(|newest| newest.destination.is_deleted());
        if is_deleted && self.settings.rotate.is_none() {
            return Err(io::Error::new(io::ErrorKind::NotFound, "it has been deleted"));
        }
        Ok(is_deleted)
    }

    pub fn is_due_to_rotate(&self) -> bool {
        let Some(newest) = self.open.back().filter(|_| self.first_path.is_some()) else {
            return false;
        };
        // Under a cap there must always be an older file to delete.
        self.settings.keep.is_some_and(|keep| newest.bytes() >= keep / 2)
            || match self.settings.rotate {
                Some(Rotation::Bytes(bytes)) => newest.bytes() >= bytes,
                Some(Rotation::Time(time)) => newest.opened.elapsed() >= time,
                None => false,
            }
    }

    pub fn rotate(&mut self, first_request: RequestId) -> io::Result<()> {
        let Some(first) = &self.first_path else { return Ok(()) };
        let next = Destination::near(&numbered(first, self.count), self.settings.overwrite)?;
        self.add(next, first_request);
        Ok(())
    }

    /// Closes the older files that have had their time, and deletes those that the cap has no room for.
    pub fn tidy(&mut self) -> io::Result<()> {
        loop {
            let kept = self
                .open
                .iter()
                .map(Open::bytes)
                .chain(self.closed.iter().map(|(_, bytes)| *bytes));
            let is_over_cap = self.settings.keep.is_some_and(|keep| kept.sum::<u64>() > keep);
            let followed = self.open.front().and_then(|oldest| oldest.followed);
            if let Some((path, _)) = self.closed.pop_front_if(|_| is_over_cap) {
                // Someone may have moved it away, to keep it.
                let _ = std::fs::remove_file(path);
            } else if followed.is_some_and(|(since, _)| {
                is_over_cap || self.open.len() > MOST_OPEN || since.elapsed() > STAYS_OPEN
            }) {
                self.close_oldest()?;
            } else {
                return Ok(());
            }
        }
    }

    pub fn close(&mut self) -> io::Result<()> {
        while !self.open.is_empty() {
            self.close_oldest()?;
        }
        self.tidy()
    }

    fn close_oldest(&mut self) -> io::Result<()> {
        let Some(Open { destination: Destination { mut out, path, .. }, followed, .. }) =
            self.open.pop_front()
        else {
            return Ok(());
        };
        // The mark of good order comes in a chunk of its own, after all the rest.
        out.flush()?;
        out.record(Closed { at: followed.map_or_else(clock::now, |(_, at)| at) })?;
        let bytes = out.finish()?.bytes;
        self.closed_bytes += bytes;
        // With no cap, only the last is ever asked for.
        if self.settings.keep.is_none() {
            self.closed.clear();
        }
        self.closed.extend(path.map(|path| (path, bytes)));
        Ok(())
    }
}
