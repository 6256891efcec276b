//! Names from the traced program, which anyone who can send it a request may have chosen.

use std::borrow::Cow;

/// Control characters, line separators, and the marks that reorder text.
pub fn steers_terminal(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}')
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The text on one line: white space becomes a blank, and other control characters an escape.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(steers_terminal) {
        return text.into();
    }
    let mut safe = String::new();
    for c in text.chars() {
        match c {
            '\n' | '\r' | '\t' => safe.push(' '),
            _ if steers_terminal(c) => safe.extend(c.escape_unicode()),
            _ => safe.push(c),
        }
    }
    safe.into()
}

/// `Cart::add` for `com.shop.Cart::add`, and `Object@1f` for `java.lang.Object@1f`, in each word.
pub fn without_packages(text: &str) -> String {
    let words = text.split(' ').map(|word| {
        let class = word.find("::").or(word.find('@')).filter(|_| !word.contains('/'));
        class.and_then(|end| word[..end].rfind('.')).map_or(word, |dot| &word[dot + 1..])
    });
    words.collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_reordering_marks_become_visible() {
        assert_eq!(printable("a\u{1b}[2J\nb\u{9b}\u{202e}é"), r"a\u{1b}[2J b\u{9b}\u{202e}é");
    }

    #[test]
    fn only_classes_lose_their_packages() {
        assert_eq!(without_packages("  a.b.C$D::e (x)"), "  C$D::e (x)");
        assert_eq!(without_packages("java.lang.Object@1f"), "Object@1f");
        assert_eq!(without_packages("GET /a.b/c@d.jsp"), "GET /a.b/c@d.jsp");
    }
}
