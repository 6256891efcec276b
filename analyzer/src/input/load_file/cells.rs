//! Numbers, as a spreadsheet may have written them again.

use std::borrow::Cow;

use super::text::Fault;
use crate::Time;

/// What a lone point or comma means before exactly three digits.
#[derive(Clone, Copy, PartialEq)]
pub enum Numbers {
    /// The column has no fractions, so either marks the thousands.
    Whole,
    DecimalPoint,
    DecimalPointOrComma,
}

/// `None` for text, and for a number below 0.
pub fn number(text: &str, numbers: Numbers) -> Option<f64> {
    let is_spacer = |c: char| c.is_whitespace() || "'’".contains(c);
    let mut text = Cow::from(text);
    if text.contains(is_spacer) {
        text = text.replace(is_spacer, "").into();
    }
    if let Some(at) = text.rfind([',', '.']) {
        let (whole, mark, rest) = (&text[..at], &text[at..=at], &text[at + 1..]);
        let is_fraction = !whole.contains(mark)
            && (rest.len() != 3
                || whole.len() > 3
                || numbers == Numbers::DecimalPointOrComma
                || numbers == Numbers::DecimalPoint && mark == ".");
        let mut groups = if is_fraction { whole } else { &text }.split([',', '.']);
        // A spreadsheet that takes `221.899000` for a whole number saves it as `221.899.000`.
        let is_misread = numbers != Numbers::Whole && whole.contains(mark);
        if is_misread || groups.by_ref().skip(1).any(|group| group.len() != 3) {
            return None;
        }
        let point = if is_fraction { "." } else { "" };
        text = format!("{}{point}{rest}", whole.replace([',', '.'], "")).into();
    }
    text.parse().ok().filter(|number: &f64| number.is_finite() && *number >= 0.0)
}

pub fn milliseconds(cell: Option<&str>, numbers: Numbers) -> Result<Time, Fault> {
    /// A year.
    const LONGEST: f64 = 3.2e10;
    let text = cell.unwrap_or_default();
    let time = number(text, numbers).filter(|&it| it < LONGEST).map(|it| Time(it * 1e6));
    time.ok_or_else(|| {
        let why = format!(
            "`{text}` is no response time in milliseconds; use the file as the tool wrote it"
        );
        Fault::new(text, why)
    })
}

/// A request that got no answer has 0 or some words in its place.
pub fn status(cell: Option<&str>) -> Option<u16> {
    number(cell?, Numbers::Whole).filter(|it| (100.0..1000.0).contains(it)).map(|it| it as u16)
}

#[cfg(test)]
mod tests {
    use super::Numbers::*;
    use super::*;

    #[test]
    fn a_mark_is_read_by_what_the_column_can_hold() {
        for (text, numbers, expected) in [
            ("1,234", Whole, Some(1234.0)),
            ("1.234", Whole, Some(1234.0)),
            ("17,00", Whole, Some(17.0)),
            ("1 798 620 273 527", Whole, Some(1_798_620_273_527.0)),
            ("1.798.620.273.527,00", Whole, Some(1_798_620_273_527.0)),
            ("1798620273.527", Whole, Some(1_798_620_273.527)),
            ("1.234", DecimalPoint, Some(1.234)),
            ("1,234", DecimalPoint, Some(1234.0)),
            ("1,234.500", DecimalPoint, Some(1234.5)),
            ("1,234", DecimalPointOrComma, Some(1.234)),
            ("221.899.000", DecimalPointOrComma, None),
            ("30.12.2026", Whole, None),
            ("-1", Whole, None),
            ("NaN", Whole, None),
        ] {
            assert_eq!(number(text, numbers), expected, "{text}");
        }
    }
}
