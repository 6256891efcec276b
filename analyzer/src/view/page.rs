//! Text for a terminal: lines, and tables that fit its width.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::Table;
use crate::format::{printable, without_packages};

const GAP: usize = 2;
const SHORTEST_CLASS: usize = 6;
/// A name is never cut to less than this. Figures are never cut, so a line may still wrap.
const NARROWEST: usize = 18;

/// A table's column, with its heading.
#[derive(Clone, Copy, Debug)]
pub enum Column<'a> {
    /// Set flush right.
    Figure(&'a str),
    /// Set flush left, and never cut.
    Label(&'a str),
    /// Set flush left. To fit, it loses its packages, then the end of its class, then its own end.
    Name(&'a str),
}

/// How a line stands out where there is colour. Its words must say the same without.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Heading,
    Good,
    Doubtful,
    Bad,
}

impl Tone {
    pub fn paint(self, text: &str) -> String {
        let code = match self {
            Self::Plain => return text.to_owned(),
            Self::Heading => 1,
            Self::Good => 32,
            Self::Doubtful => 33,
            Self::Bad => 31,
        };
        format!("\x1b[{code}m{text}\x1b[0m")
    }
}

/// Everything put on a page is made [`printable`].
#[derive(Debug, Default)]
pub struct Page {
    width: Option<usize>,
    has_colour: bool,
    text: String,
}

impl Page {
    /// With no width, as for a file or a pipe, nothing is cut or wrapped.
    pub fn new(width: Option<usize>) -> Self {
        Self { width, ..Self::default() }
    }

    pub fn with_colour(self, has_colour: bool) -> Self {
        Self { has_colour, ..self }
    }

    pub fn into_text(self) -> String {
        self.text
    }

    /// A line that wraps between words, under its own indentation.
    pub fn line(&mut self, line: impl AsRef<str>) {
        let line = printable(line.as_ref());
        let words = line.trim_start_matches(' ');
        let indent = line.len() - words.len();
        let mut used = 0;
        for word in words.split(' ') {
            let gap = match used {
                0 => " ".repeat(indent),
                _ if self.width.is_some_and(|width| used + 1 + word.width() > width) => {
                    used = 0;
                    self.text.push('\n');
                    " ".repeat(indent)
                }
                _ => " ".to_owned(),
            };
            used += gap.len() + word.width();
            self.text.extend([&gap, word]);
        }
        self.text.push('\n');
    }

    /// A line that is to be copied, and so is neither wrapped nor cut.
    pub fn verbatim(&mut self, line: impl AsRef<str>) {
        self.text.extend([&printable(line.as_ref()), "\n"]);
    }

    /// A line after an empty one.
    pub fn section(&mut self, heading: impl AsRef<str>) {
        self.gap();
        self.line(heading);
    }

    /// A heading over several sections.
    pub fn title(&mut self, title: &str) {
        self.gap();
        let title = cut_end(&printable(title), self.width.unwrap_or(usize::MAX));
        self.toned_line(Tone::Heading, &title);
        self.toned_line(Tone::Heading, &"=".repeat(title.width()));
    }

    fn toned_line(&mut self, tone: Tone, line: &str) {
        let tone = if self.has_colour { tone } else { Tone::Plain };
        self.text.extend([&tone.paint(line), "\n"]);
    }

    pub fn gap(&mut self) {
        if !self.text.is_empty() {
            self.text.push('\n');
        }
    }

    /// Labels, with their values lined up beside them.
    pub fn facts(&mut self, facts: impl IntoIterator<Item = (impl ToString, String)>) {
        let rows = facts.into_iter().map(|(label, value)| vec![label.to_string(), value]);
        self.table(&[Column::Label(""), Column::Label("")], rows);
    }

    pub fn show<R>(&mut self, table: Table<R, String>) {
        table.lay_out(|columns, rows| self.table(columns, rows.into_iter().map(|it| it.1)));
    }

    /// A table with no rows prints nothing, and one whose headings are all empty has none.
    pub fn table(&mut self, columns: &[Column<'_>], rows: impl IntoIterator<Item = Vec<String>>) {
        self.toned_table(columns, rows.into_iter().map(|row| (Tone::Plain, row)));
    }

    pub fn toned_table(
        &mut self,
        columns: &[Column<'_>],
        rows: impl IntoIterator<Item = (Tone, Vec<String>)>,
    ) {
        let safe = |row: Vec<String>| row.iter().map(|cell| printable(cell).into_owned()).collect();
        let (mut tones, mut rows): (Vec<Tone>, Vec<Vec<String>>) =
            rows.into_iter().map(|(tone, row)| (tone, safe(row))).unzip();
        let headings = columns.iter().map(|column| match column {
            Column::Figure(heading) | Column::Label(heading) | Column::Name(heading) => *heading,
        });
        if !rows.is_empty() && headings.clone().any(|heading| !heading.is_empty()) {
            rows.insert(0, headings.map(|it| printable(it).into_owned()).collect());
            tones.insert(0, Tone::Heading);
        }
        self.lay_out(columns, &tones, rows);
    }

    /// Figures are never cut. If they leave the names no room, they go into two tables.
    fn lay_out(&mut self, columns: &[Column<'_>], tones: &[Tone], whole: Vec<Vec<String>>) {
        const FEWEST_FIGURES: usize = 4;
        let mut rows = whole.clone();
        let widths = self.fit(columns, &mut rows);
        let is_figure = |&index: &usize| matches!(columns[index], Column::Figure(_));
        let figures = Vec::from_iter((0..columns.len()).filter(is_figure));
        let needed = widths.iter().map(|width| width + GAP).sum::<usize>();
        if self.width.is_some_and(|width| needed > width + GAP) && figures.len() >= FEWEST_FIGURES {
            for (half, shown) in figures.chunks(figures.len().div_ceil(2)).enumerate() {
                let kept = (0..columns.len()).filter(|it| !is_figure(it) || shown.contains(it));
                let kept = Vec::from_iter(kept);
                let cells = |row: &Vec<String>| {
                    kept.iter().filter_map(|&at| row.get(at)).cloned().collect()
                };
                if half > 0 {
                    self.gap();
                }
                let columns = Vec::from_iter(kept.iter().map(|&at| columns[at]));
                self.lay_out(&columns, tones, whole.iter().map(cells).collect());
            }
            return;
        }
        for (row, &tone) in rows.iter().zip(tones) {
            let mut line = String::new();
            for ((cell, column), &width) in row.iter().zip(columns).zip(&widths) {
                let cell = cut(cell, width);
                let padding = " ".repeat(width.saturating_sub(cell.width()));
                match column {
                    Column::Figure(_) => line.extend([padding, cell]),
                    Column::Label(_) | Column::Name(_) => line.extend([cell, padding]),
                }
                line.push_str(&" ".repeat(GAP));
            }
            self.toned_line(tone, line.trim_end());
        }
    }

    fn fit(&self, columns: &[Column<'_>], rows: &mut [Vec<String>]) -> Vec<usize> {
        let measure = |rows: &[Vec<String>]| -> Vec<usize> {
            let width = |index| {
                rows.iter().filter_map(|row| row.get(index)).map(|cell: &String| cell.width()).max()
            };
            (0..columns.len()).map(|index| width(index).unwrap_or(0)).collect()
        };
        let excess = |widths: &[usize]| {
            let needed = widths.iter().map(|width| width + GAP).sum::<usize>();
            self.width.map_or(0, |width| needed.saturating_sub(width + GAP))
        };
        let names =
            || (0..columns.len()).filter(|&index| matches!(columns[index], Column::Name(_)));
        let mut widths = measure(rows);
        if excess(&widths) > 0 {
            for (row, index) in (0..rows.len()).flat_map(|row| names().map(move |it| (row, it))) {
                if let Some(cell) = rows[row].get_mut(index) {
                    *cell = without_packages(cell);
                }
            }
            widths = measure(rows);
        }
        while excess(&widths) > 0
            && let Some(widest) = names().max_by_key(|&index| widths[index])
            && widths[widest] > NARROWEST
        {
            widths[widest] -= 1;
        }
        widths
    }
}

/// A method's name tells more than the end of its class's does. Text after a colon goes first.
fn cut(text: &str, width: usize) -> String {
    let excess = text.width().saturating_sub(width);
    match text.split_once("::").filter(|(class, _)| !class.trim_start().contains(' ')) {
        Some((class, method)) if excess > 0 && !method.contains(": ") => {
            let spare = class.trim_start().width().saturating_sub(SHORTEST_CLASS);
            let class = cut_end(class, class.width() - excess.min(spare));
            cut_end(&format!("{class}::{method}"), width)
        }
        _ => cut_end(text, width),
    }
}

fn cut_end(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.to_owned();
    }
    let mut used = 0;
    let kept = text.chars().take_while(|c| {
        used += c.width().unwrap_or(0);
        used < width
    });
    kept.chain(['…']).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table(width: Option<usize>) -> String {
        let mut page = Page::new(width);
        let rows = [["com.shop.checkout.ShoppingCart::addAllTheItems", "12"], ["注文", "3"]];
        let rows = rows.map(|row| row.map(str::to_owned).to_vec());
        page.table(&[Column::Name("method"), Column::Figure("calls")], rows);
        page.into_text()
    }

    #[test]
    fn a_name_loses_its_package_and_then_its_end_to_fit() {
        assert!(table(None).contains("com.shop.checkout.ShoppingCart::addAllTheItems     12\n"));
        assert!(table(Some(40)).contains("\nShoppingCart::addAllTheItems     12\n"));
        let expected = "method                    calls\n\
                        Shoppin…::addAllTheItems     12\n\
                        注文                          3\n";
        assert_eq!(table(Some(31)), expected);
        assert!(table(Some(25)).contains("\nShopp…::addAllThe…     12\n"));
    }

    #[test]
    fn a_line_wraps_under_its_indentation() {
        let mut page = Page::new(Some(12));
        page.line("  one two three four");
        assert_eq!(page.into_text(), "  one two\n  three four\n");
    }
}
