//! Streams the requests out of a load test's results or an access log.

mod access_log;
mod cells;
mod jmeter;
mod k6;
mod moment;
mod table;
mod text;

use std::fmt;
use std::path::Path;

use anyhow::{Result, bail};
use serde::Serialize;

pub use self::moment::{DateOrder, Moment, SECOND};
use self::table::Table;
use self::text::Text;
use crate::Time;

/// One request, as far as its file tells of it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sent<'a> {
    pub at: Moment,
    pub verb: Option<&'a str>,
    /// A whole URL, or a path with its query.
    pub url: Option<&'a str>,
    /// What the test's author called it.
    pub label: Option<&'a str>,
    pub status: Option<u16>,
    pub has_failed: bool,
    pub elapsed: Option<Time>,
    /// The simulated user who sent it, and who then waited for its answer.
    pub user: Option<&'a str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    Jmeter,
    K6,
    AccessLog,
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Jmeter => "JMeter's results",
            Self::K6 => "k6's results",
            Self::AccessLog => "an access log",
        })
    }
}

/// What a file cannot say of itself.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hints {
    pub dates: Option<DateOrder>,
    /// The unit of the response time with which each line of an access log ends.
    pub elapsed_unit: Option<Time>,
}

pub struct Read {
    pub format: Format,
    /// The number of a last line that breaks off, as in a file that is still being written.
    pub cut_line: Option<usize>,
}

type Visit<'a> = &'a mut dyn FnMut(&Sent<'_>);

/// The content decides on the format, whatever the file's name.
pub fn read(path: &Path, hints: Hints, visit: Visit<'_>) -> Result<Option<Read>> {
    let text = Text::open(path)?;
    let name = path.display();
    let Some(first) = text.head().lines().map(str::trim).find(|line| !line.is_empty()) else {
        return Ok(None);
    };
    let (format, cut_line) = if let Some(table) = Table::find(text.head(), &jmeter::NEEDED) {
        (Format::Jmeter, jmeter::read(text, table, hints, visit)?)
    } else if let Some(table) = Table::find(text.head(), &k6::NEEDED) {
        (Format::K6, k6::read_csv(text, table, hints, visit)?)
    } else if first.starts_with('{') {
        (Format::K6, k6::read_json(text, visit)?)
    } else if first.starts_with('<') && text.head().contains("<testResults") {
        bail!("{name} has JMeter's results as XML; set jmeter.save.saveservice.output_format=csv");
    } else if let Some(table) = jmeter::without_header(first) {
        (Format::Jmeter, jmeter::read(text, table, hints, visit)?)
    } else if text.head().lines().any(access_log::is_entry) {
        (Format::AccessLog, access_log::read(text, hints, visit)?)
    } else {
        return Err(text.first_line_error(
            "this is not JMeter's CSV, which has the columns timeStamp and elapsed, nor k6's \
             output, nor an access log in the common or combined format; give one of those",
        ));
    };
    Ok(Some(Read { format, cut_line }))
}
