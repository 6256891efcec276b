//! The files of one trace. There is one, unless `rotate` is set.
//!
//! Each file can be read by itself, and a request lies wholly in one: the file that was the newest when
//! it began. So an older file stays open until its requests have ended. If `keep` has no room for it
//! before that, they move to the newest file.

use std::collections::VecDeque;
use std::io::{self, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use tracecast_control::{Rotation, Settings};
use tracecast_trace::{Closed, Fragment, Record, RequestEnd, RequestId, Ticks};

use super::destination::{Destination, numbered};
use super::earlier::{self, Finished};
use super::space::Space;
use super::stacks::FileStacks;
use super::unended::{self, Unended};
use crate::record::outbox;
use crate::record::stack_table::SampleBatch;
use crate::{clock, failure};

/// By then each request that began in a file has sent it a fragment.
const STAYS_OPEN: Duration = Duration::from_secs(3);
/// Each takes a descriptor. Past this, a request stays unfinished in the oldest.
const MOST_OPEN: usize = 128;
/// With no new request, a file is followed by another only once it has grown by this much.
const LEAST_GROWTH: u64 = 64 << 10;

struct Open {
    destination: Destination,
    number: u64,
    /// Those that began while it was the newest.
    requests: Range<RequestId>,
    unended: Unended,
    opened: Instant,
    /// When a newer file took its place.
    followed: Option<(Instant, Ticks)>,
    stacks: FileStacks,
    /// The size of what every file begins with.
    introduction: Option<u64>,
}

impl Open {
    fn bytes(&self) -> u64 {
        self.destination.out.get_ref().bytes
    }
}

pub(super) struct Files {
    /// The oldest first, as are the next. Empty only once all are closed.
    open: VecDeque<Open>,
    finished: VecDeque<Finished>,
    closed_bytes: u64,
    has_found_earlier: bool,
    has_program_run: bool,
    first_path: Option<PathBuf>,
    first_request: RequestId,
    /// With `overwrite`, the moment before which a file must have been written to be replaced.
    replaces_before: Option<SystemTime>,
    count: u64,
    space: Space,
    settings: Settings,
}

impl Files {
    pub fn new(first: Destination, first_request: RequestId, settings: Settings) -> Self {
        let mut files = Self {
            open: VecDeque::new(),
            finished: VecDeque::new(),
            closed_bytes: 0,
            has_found_earlier: false,
            has_program_run: false,
            first_path: first.path.clone(),
            first_request,
            replaces_before: settings.overwrite.then(SystemTime::now),
            count: 0,
            space: Space::new(&settings, first.path.is_some() && first.regular_file().is_none()),
            settings,
        };
        files.add(first, first_request);
        files
    }

    fn add(&mut self, destination: Destination, first_request: RequestId) {
        if let Some(newest) = self.open.back_mut() {
            newest.followed = Some((Instant::now(), clock::now()));
            newest.requests.end = first_request;
        }
        self.count += 1;
        self.open.push_back(Open {
            destination,
            number: self.count,
            requests: first_request..RequestId(u64::MAX),
            unended: Unended::default(),
            opened: Instant::now(),
            followed: None,
            stacks: FileStacks::default(),
            introduction: None,
        });
        outbox::count_file();
    }

    /// The newest file's; `None` for a client.
    pub fn path(&self) -> Option<&Path> {
        let newest = self.open.back().map(|file| file.destination.path.as_deref());
        newest.unwrap_or_else(|| self.finished.back().map(|file| file.path.as_path()))
    }

    /// Of all files so far, deleted ones too.
    pub fn bytes(&self) -> u64 {
        self.closed_bytes + self.open.iter().map(Open::bytes).sum::<u64>()
    }

    /// There is a new trace now, so with `overwrite` the old one goes.
    pub fn replace_old(&mut self) -> io::Result<()> {
        self.open.iter_mut().try_for_each(|file| file.destination.replace_old())
    }

    /// It may yet fail to start, as on a port that is in use. So an old trace with requests stays until
    /// the new one has one too.
    pub fn note_program_runs(&mut self) -> io::Result<()> {
        if std::mem::replace(&mut self.has_program_run, true)
            || self.open.iter().any(|file| file.destination.would_replace_requests())
        {
            return Ok(());
        }
        self.replace_old()
    }

    fn has_space(&mut self) -> bool {
        let file = self.open.back().and_then(|newest| newest.destination.regular_file());
        self.space.check(self.closed_bytes + self.open.iter().map(Open::bytes).sum::<u64>(), file);
        !self.space.is_used_up()
    }

    fn of(&mut self, request: RequestId) -> Option<&mut Open> {
        if request < self.first_request || !self.has_space() {
            return None;
        }
        let begun = self.open.iter().position(|file| file.unended.contains_key(&request));
        let place =
            begun.or_else(|| self.open.iter().position(|it| it.requests.contains(&request)));
        self.open.get_mut(place.or(self.open.len().checked_sub(1))?)
    }

    pub fn fragment(&mut self, fragment: &Fragment<'_>) -> io::Result<()> {
        let rotates = self.settings.rotate.is_some();
        let Some(file) = self.of(fragment.header.request) else { return Ok(()) };
        if rotates {
            let bytes = size_of_val(&fragment.header)
                + fragment.events.ops.len()
                + fragment.events.values.len();
            *file.unended.entry(fragment.header.request).or_default() += bytes as u64;
        }
        file.destination.replace_old()?;
        file.destination.out.fragment(fragment)
    }

    pub fn end(&mut self, end: &RequestEnd) -> io::Result<()> {
        let Some(file) = self.of(end.request) else { return Ok(()) };
        file.unended.remove(&end.request);
        file.destination.replace_old()?;
        file.destination.out.end(end)
    }

    /// A sample goes into the file of its request, or else into the newest.
    pub fn samples(&mut self, batch: &SampleBatch) -> io::Result<()> {
        for (sample, thread) in &batch.samples {
            let request = sample.segment.map_or(RequestId(u64::MAX), |(request, _)| request);
            if let Some(file) = self.of(request) {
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
        for file in &mut self.open {
            file.destination.out.flush()?;
            file.introduction = file.introduction.or(Some(file.bytes()));
        }
        self.has_space();
        Ok(())
    }

    /// An error if the file has been deleted and no other is to follow it.
    pub fn check_deleted(&self) -> io::Result<bool> {
        let is_deleted = self.open.back().is_some_and(|newest| newest.destination.is_deleted());
        if is_deleted && self.settings.rotate.is_none() {
            return Err(io::Error::new(io::ErrorKind::NotFound, "it has been deleted"));
        }
        Ok(is_deleted)
    }

    /// `has_requests` says whether any has begun since the newest file did.
    pub fn is_due_to_rotate(&self, has_requests: bool) -> bool {
        let Some(newest) = self.open.back().filter(|_| self.first_path.is_some()) else {
            return false;
        };
        let has_grown = newest.introduction.is_some_and(|it| newest.bytes() >= it + LEAST_GROWTH);
        // Under a cap there must always be an older file to delete.
        let is_half_of_cap = self.settings.keep.is_some_and(|keep| newest.bytes() >= keep / 2);
        let is_full = is_half_of_cap
            || match self.settings.rotate {
                Some(Rotation::Bytes(bytes)) => newest.bytes() >= bytes,
                Some(Rotation::Time(time)) => newest.opened.elapsed() >= time,
                None => false,
            };
        // Rotating replaces the old trace.
        let can_wait = newest.destination.is_draft() && !is_half_of_cap;
        is_full && (has_requests || has_grown && !can_wait) && !self.space.is_used_up()
    }

    pub fn rotate(&mut self, first_request: RequestId) -> io::Result<()> {
        self.replace_old()?;
        let Some(first) = &self.first_path else { return Ok(()) };
        let mut next = Destination::near(&numbered(first, self.count), self.replaces_before)?;
        next.replace_old()?;
        self.finished.retain(|file| Some(&file.path) != next.path.as_ref());
        self.add(next, first_request);
        Ok(())
    }

    /// Closes the older files whose requests have ended, and deletes those that the cap has no room for.
    pub fn tidy(&mut self) -> io::Result<()> {
        self.find_earlier();
        let is_done = |file: &Open| {
            let is_old = file.followed.is_some_and(|(since, _)| since.elapsed() > STAYS_OPEN);
            is_old && file.unended.is_empty()
        };
        while let Some(place) = self.open.iter().position(is_done) {
            self.close_file(place)?;
        }
        if self.open.len() > MOST_OPEN {
            let idle = self.open.range(..MOST_OPEN).position(|file| file.unended.is_empty());
            self.close_file(idle.unwrap_or(0))?;
        }
        let older = self.open.len().saturating_sub(1);
        if let Some(place) = self.open.range(..older).position(|file| file.destination.is_deleted())
        {
            self.vacate(place)?;
        }
        while self.is_over_cap() {
            let oldest_open =
                self.open.front().filter(|it| it.followed.is_some()).map(|it| it.number);
            let is_older = |file: &mut Finished| oldest_open.is_none_or(|open| file.number < open);
            match self.finished.pop_front_if(is_older) {
                Some(file) => file.delete(),
                None if oldest_open.is_some() => self.vacate(0)?,
                None => break,
            }
        }
        Ok(())
    }

    /// Until the old trace has been replaced, none of it may go.
    fn find_earlier(&mut self) {
        if let Some(first) = self.first_path.as_ref().filter(|_| self.settings.keep.is_some())
            && !self.open.iter().any(|file| file.destination.is_draft())
            && !std::mem::replace(&mut self.has_found_earlier, true)
        {
            self.finished = earlier::find(first, &self.settings).into();
        }
    }

    fn is_over_cap(&self) -> bool {
        let kept = self.open.iter().map(Open::bytes).chain(self.finished.iter().map(|it| it.bytes));
        self.settings.keep.is_some_and(|keep| kept.sum::<u64>() > keep)
    }

    /// Closes an older file that will not be kept, and saves its requests that are still running.
    fn vacate(&mut self, place: usize) -> io::Result<()> {
        let [older @ .., newest] = self.open.make_contiguous() else { return Ok(()) };
        let Open { destination, unended, .. } = &mut older[place];
        destination.out.flush()?;
        if let Some(file) = destination.regular_file() {
            let (requests, most) =
                (std::mem::take(unended), self.settings.keep.unwrap_or(u64::MAX) / 4);
            newest.unended.extend(unended::copy(
                requests,
                most,
                file,
                &mut newest.destination.out,
            )?);
            (&*file).seek(SeekFrom::End(0))?;
        }
        self.close_file(place)
    }

    pub fn close(&mut self) -> io::Result<()> {
        self.flush()?;
        self.tidy()?;
        self.has_found_earlier = true;
        while !self.open.is_empty() {
            self.close_file(0)?;
        }
        // The last file stays, whatever its size.
        while self.finished.len() > 1 && self.is_over_cap() {
            self.finished.pop_front().into_iter().for_each(Finished::delete);
        }
        Ok(())
    }

    fn close_file(&mut self, place: usize) -> io::Result<()> {
        let Some(Open { mut destination, number, followed, .. }) = self.open.remove(place) else {
            return Ok(());
        };
        // The mark of good order comes in a chunk of its own, after all the rest.
        destination.out.flush()?;
        destination.out.record(Closed { at: followed.map_or_else(clock::now, |(_, at)| at) })?;
        destination.out.flush()?;
        let bytes = destination.out.get_ref().bytes;
        self.closed_bytes += bytes;
        if self.has_program_run {
            destination.keep_beside_old()?;
        }
        if let Some(path) = destination.path.as_ref().filter(|_| destination.is_draft()) {
            failure::say(format_args!(
                "the program did not start, so {} is left as it was",
                path.display()
            ));
        }
        // With no cap, only the last is ever asked for.
        if self.settings.keep.is_none() {
            self.finished.retain(|file| file.number > number);
        }
        if let Some(path) = destination.path.clone().filter(|_| !destination.is_deleted()) {
            let place = self.finished.partition_point(|file| file.number < number);
            self.finished.insert(place, Finished { path, bytes, number });
        }
        Ok(())
    }
}
