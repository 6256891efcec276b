//! JMeter's results as CSV.
//!
//! Not every row is a request. A transaction controller has one for the sum of its samplers. So has
//! a sampler that follows a redirect or fetches a page's images, before a row for each request that
//! it made, its *sub-results*. Only the next row of the same thread tells such a sum from a request.

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::cells::{Numbers, milliseconds, status};
use super::table::{Table, splittings};
use super::text::Text;
use super::{Hints, Moment, Sent, Visit};
use crate::Time;

pub const NEEDED: [&str; 2] = ["timeStamp", "elapsed"];
/// What JMeter 5 saves by default.
const USUAL: [&str; 17] = [
    "timeStamp",
    "elapsed",
    "label",
    "responseCode",
    "responseMessage",
    "threadName",
    "dataType",
    "success",
    "failureMessage",
    "bytes",
    "sentBytes",
    "grpThreads",
    "allThreads",
    "URL",
    "Latency",
    "IdleTime",
    "Connect",
];
/// It is the same in every language.
const OF_CONTROLLER: &str = "Number of samples in transaction";
/// An open thread group has a new thread for each arrival.
const MOST_HELD: usize = 50_000;

pub fn without_header(first_line: &str) -> Option<Table> {
    let is_success = |cell: &str| ["true", "false"].iter().any(|it| cell.eq_ignore_ascii_case(it));
    let mut ways = splittings(first_line);
    let (delimiter, _) = ways.find(|(_, it)| it.len() == USUAL.len() && is_success(&it[7]))?;
    Some(Table::assume(delimiter, &USUAL, &NEEDED))
}

/// A row that waits for the next of its thread.
struct Held {
    at: Moment,
    elapsed: Time,
    label: Option<String>,
    url: Option<String>,
    status: Option<u16>,
    has_failed: bool,
    /// When the sum ends that it is a part of, if it is.
    sum_ends: i64,
}

impl Held {
    /// JMeter numbers sub-results from 0, unless told not to. Either way the first begins with its
    /// sum, and a thread's next sampler cannot.
    fn is_sum_before(&self, next: &Self, has_threads: bool) -> bool {
        let labels = self.label.as_deref().zip(next.label.as_deref());
        let is_numbered = labels.is_some_and(|(own, next)| next.strip_suffix("-0") == Some(own));
        let is_part = self.at.micros < self.sum_ends;
        let has_millis = self.at.micros % super::SECOND != 0;
        let begins_alike = next.at == self.at && next.elapsed < self.elapsed;
        is_numbered || has_threads && has_millis && begins_alike && !is_part
    }

    fn send(&self, thread: &str, visit: Visit<'_>) {
        visit(&Sent {
            at: self.at,
            verb: None,
            url: self.url.as_deref(),
            label: self.label.as_deref(),
            status: self.status,
            has_failed: self.has_failed,
            elapsed: Some(self.elapsed),
            user: Some(thread).filter(|it| !it.is_empty()),
        });
    }
}

pub fn read(text: Text, table: Table, hints: Hints, visit: Visit<'_>) -> Result<Option<usize>> {
    let [stamp, elapsed] = NEEDED;
    let wanted = [
        stamp,
        elapsed,
        "label",
        "responseCode",
        "responseMessage",
        "threadName",
        "dataType",
        "success",
        "URL",
    ];
    let (mut held, mut has_types) = (FxHashMap::<String, Held>::default(), false);
    let cut_line = table.each_row(text, wanted, |row| {
        let [stamp, elapsed, label, code, message, thread, data_type, success, url] = row;
        let mut next = Held {
            at: Moment::parse(stamp, hints.dates)?,
            elapsed: milliseconds(elapsed, Numbers::Whole)?,
            label: label.map(String::from),
            url: url.filter(|&url| url != "null").map(String::from),
            status: status(code),
            has_failed: success.is_some_and(is_false),
            sum_ends: 0,
        };
        // Where messages are not saved, a controller is known by having fetched nothing.
        has_types |= data_type.is_some();
        let is_empty = has_types && data_type.is_none() && url == Some("null");
        if is_empty || message.is_some_and(|message| message.starts_with(OF_CONTROLLER)) {
            return Ok(());
        }
        let name = thread.unwrap_or_default();
        if let Some(last) = held.get_mut(name) {
            next.sum_ends = last.sum_ends;
            if last.is_sum_before(&next, thread.is_some()) {
                next.sum_ends = last.sum_ends.max(last.at.micros + (last.elapsed.0 / 1e3) as i64);
            } else {
                last.send(name, visit);
            }
            *last = next;
            return Ok(());
        }
        if held.len() == MOST_HELD {
            held.drain().for_each(|(thread, row)| row.send(&thread, visit));
        }
        held.insert(name.to_owned(), next);
        Ok(())
    })?;
    held.iter().for_each(|(thread, row)| row.send(thread, visit));
    Ok(cut_line)
}

/// A spreadsheet writes the word again in its own language.
fn is_false(cell: &str) -> bool {
    const WORDS: [&str; 8] = ["false", "falsch", "faux", "falso", "onwaar", "falskt", "fałsz", "0"];
    WORDS.contains(&cell.to_lowercase().as_str())
}
