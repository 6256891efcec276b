//! Ends a trace before it outgrows `max-size` or fills its disk.

use std::fs::File;

use tracecast_control::{Settings, format_size, trace_file};

use crate::failure;

/// What is not yet written is up to a chunk, and the trace has yet to be closed.
const FOR_CLOSING: u64 = 320 << 10;
/// No request begins once the room is down to this share of what it was, so that those under way can end.
const FOR_REQUESTS_ONE_IN: u64 = 16;
const MOST_FOR_REQUESTS: u64 = 8 << 20;

pub(super) struct Space {
    limit: Option<u64>,
    /// The trace's size at the last look.
    looked_at: Option<u64>,
    is_used_up: bool,
}

impl Space {
    /// `is_stream` is true of a pipe or a device, which keeps nothing.
    pub fn new(settings: &Settings, is_stream: bool) -> Self {
        let limit = settings.max_size.filter(|_| settings.keep.is_none() && !is_stream);
        Self { limit, looked_at: None, is_used_up: false }
    }

    /// Whether only the trace's end may still be written.
    pub fn is_used_up(&self) -> bool {
        self.is_used_up
    }

    /// `bytes` is the trace's size, and `file` its newest file.
    pub fn check(&mut self, bytes: u64, file: Option<&File>) {
        if self.looked_at.replace(bytes) == Some(bytes) || self.is_used_up {
            return;
        }
        let under_limit = self.limit.map_or(u64::MAX, |limit| limit.saturating_sub(bytes));
        let on_disk = file.and_then(trace_file::room_on_disk).unwrap_or(u64::MAX);
        let room = under_limit.min(on_disk);
        let for_requests =
            (room.saturating_add(bytes) / FOR_REQUESTS_ONE_IN).min(MOST_FOR_REQUESTS);
        self.is_used_up = room < FOR_CLOSING;
        match self.limit.filter(|_| under_limit <= on_disk) {
            _ if room >= FOR_CLOSING + for_requests => {}
            Some(limit) => failure::stop(format_args!(
                "the trace has reached its limit of {}; raise `max-size`, or set `rotate` and `keep`",
                format_size(limit)
            )),
            None => failure::stop(trace_file::DISK_FULL),
        }
    }
}
