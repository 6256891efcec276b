//! The rows of a CSV file, as a tool wrote it or as a spreadsheet saved it again.

use anyhow::Result;
use csv::{ByteRecord, ReaderBuilder, StringRecord, Terminator};

use super::text::{Fault, Text};

const DELIMITERS: [u8; 4] = *b",;\t|";
/// People put a title above the header, and Excel may put `sep=;` there.
const MOST_LINES_ABOVE: usize = 20;

pub struct Table {
    delimiter: u8,
    /// The names of the columns, if the file has no header.
    assumed: Option<&'static [&'static str]>,
    /// The columns by which a header is known.
    needed: &'static [&'static str],
}

/// The cells of the columns that were asked for. One that is empty or missing is `None`.
pub type Row<'a, const N: usize> = [Option<&'a str>; N];

/// The cells of one line, split in each way that there is.
pub fn splittings(line: &str) -> impl Iterator<Item = (u8, StringRecord)> {
    DELIMITERS.into_iter().filter_map(move |delimiter| {
        let mut reader = ReaderBuilder::new();
        reader.delimiter(delimiter).has_headers(false);
        Some((delimiter, reader.from_reader(line.as_bytes()).records().next()?.ok()?))
    })
}

/// A cell without the spaces around it, or the byte-order mark of a file that was appended.
fn bare(cell: &str) -> &str {
    cell.trim().trim_start_matches('\u{feff}')
}

fn place<'a>(header: impl IntoIterator<Item = &'a str>, name: &str) -> Option<usize> {
    header.into_iter().position(|cell| bare(cell).eq_ignore_ascii_case(name))
}

fn is_header(cells: &StringRecord, needed: &[&str]) -> bool {
    needed.iter().all(|name| place(cells, name).is_some())
}

impl Table {
    /// The table whose header has the `needed` columns, if one begins near the top.
    pub fn find(head: &str, needed: &'static [&'static str]) -> Option<Self> {
        let lines = head.split(['\n', '\r']).filter(|line| !line.is_empty());
        let mut ways = lines.take(MOST_LINES_ABOVE).flat_map(splittings);
        let (delimiter, _) = ways.find(|(_, cells)| is_header(cells, needed))?;
        Some(Self { delimiter, assumed: None, needed })
    }

    pub fn assume(
        delimiter: u8,
        columns: &'static [&'static str],
        needed: &'static [&'static str],
    ) -> Self {
        Self { delimiter, assumed: Some(columns), needed }
    }

    /// A spreadsheet that writes a decimal comma does not divide cells by commas.
    pub fn may_have_decimal_commas(&self) -> bool {
        self.delimiter != b','
    }

    /// Gives `take` each row that is not empty. A header may come again, as where a second test was
    /// appended. Returns the number of a last line that breaks off.
    pub fn each_row<const N: usize>(
        &self,
        text: Text,
        wanted: [&str; N],
        mut take: impl FnMut(Row<'_, N>) -> Result<(), Fault>,
    ) -> Result<Option<usize>> {
        let end = text.line_end();
        let mut builder = ReaderBuilder::new();
        builder.delimiter(self.delimiter).terminator(Terminator::Any(end));
        let mut reader = builder.has_headers(false).flexible(true).from_reader(text);
        let mut layout =
            self.assumed.map(|all| (wanted.map(|it| place(all.iter().copied(), it)), all.len()));
        let (mut spare, mut number) = (ByteRecord::new(), 0);
        loop {
            match reader.read_byte_record(&mut spare) {
                Ok(true) => reader.get_mut().note_end_of_line(),
                Ok(false) => return Ok(None),
                Err(error) => return Err(reader.get_ref().unreadable(number + 1, error)),
            }
            // The reader stands after the row, and counts line feeds.
            let inner = spare.as_slice().iter().filter(|&&byte| byte == b'\n').count();
            number = (reader.position().line() as usize).saturating_sub(1 + inner).max(number + 1);
            let cells = StringRecord::from_byte_record_lossy(spare);
            let outcome = match layout {
                _ if is_header(&cells, self.needed) => {
                    layout = Some((wanted.map(|name| place(&cells, name)), cells.len()));
                    Ok(())
                }
                Some((places, width)) if cells.iter().any(|cell| !bare(cell).is_empty()) => {
                    pick(&cells, places, width).and_then(&mut take)
                }
                _ => Ok(()),
            };
            if let Err(fault) = outcome {
                let is_last =
                    reader.read_byte_record(&mut ByteRecord::new()).is_ok_and(|more| !more);
                if is_last && inner == 0 && number > 2 && reader.get_ref().breaks_off() {
                    return Ok(Some(number));
                }
                let line = Vec::from_iter(&cells).join(&char::from(self.delimiter).to_string());
                return Err(reader.get_ref().error(number, line.trim_end(), fault));
            }
            number += inner;
            spare = cells.into_byte_record();
        }
    }
}

fn pick<const N: usize>(
    cells: &StringRecord,
    places: [Option<usize>; N],
    width: usize,
) -> Result<Row<'_, N>, Fault> {
    let cell = |at| cells.get(at).map(bare).filter(|cell| !cell.is_empty());
    let is_short = places.iter().flatten().any(|&at| at >= cells.len());
    if is_short || (width..cells.len()).any(|at| cell(at).is_some()) {
        let why = format!(
            "this row has {} cells for {width} columns; mend its delimiters and quotes, or delete it",
            cells.len()
        );
        return Err(Fault::new(&cells[0], why));
    }
    Ok(places.map(|at| at.and_then(cell)))
}
