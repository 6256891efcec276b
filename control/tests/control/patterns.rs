use proptest::prelude::*;
use tracecast_control::{Glob, PathPattern, Pattern};

use crate::{assert_says, seeded};

fn pattern(text: &str) -> Pattern {
    text.parse().unwrap()
}

#[test]
fn a_pattern_selects_by_class_and_method() {
    for (text, selects) in [
        ("com.shop.Cart::add", true),
        ("com.shop.Cart", true),
        ("com.*", true),
        ("*Cart::a*", true),
        ("com/shop/Cart#add", true),
        ("com.shop", false),
        ("Cart", false),
        ("com.shop.Cart::ad", false),
        ("@com.shop.Cart", false),
    ] {
        assert_eq!(pattern(text).matches("com.shop.Cart", "add"), selects, "{text}");
    }
}

#[test]
fn a_pattern_tells_its_parts() {
    let (named, annotated) = (pattern("com.shop.*Dao::<init>"), pattern("@com.shop.Timed"));
    assert_eq!((named.class_prefix(), named.names_method()), ("com.shop.", true));
    assert!(named.may_match_class("com.shop.a.UserDao") && !named.may_match_class("com.shop.User"));
    assert_eq!(annotated.annotation().and_then(Glob::as_literal), Some("com.shop.Timed"));
    assert!(annotated.may_match_class("any.Class") && !annotated.names_method());
}

#[test]
fn a_mistaken_pattern_gets_its_fix() {
    for (text, fix) in [
        ("Cart.add()", "write `Cart::add`"),
        ("com.shop.Cart::add(int, int)", "write `com.shop.Cart::add`"),
        ("com.shop.Cart.add", "write `com.shop.Cart::add`"),
        ("com/shop/Cart.class", "write `com.shop.Cart`"),
        ("com.shop.", "write `com.shop.*`"),
        ("::add", "write `*::add`"),
        ("Cart::", "write `Cart`"),
        ("Cart:add", "':'"),
        ("com\\.shop\\..*", "regular expression"),
        ("a.*, b.*", "several patterns"),
        (" ", "empty"),
        ("@", "empty"),
    ] {
        assert_says(text.parse::<Pattern>().unwrap_err(), fix);
    }
}

/// The definition of a match, by trying every split. `#` stands for a placeholder.
fn by_backtracking(pattern: &[u8], text: &[u8]) -> bool {
    let rest_from = |at: usize| by_backtracking(&pattern[1..], &text[at..]);
    match pattern.first() {
        None => text.is_empty(),
        Some(b'*') => (0..=text.len()).any(rest_from),
        Some(b'#') => (1..=text.len()).take_while(|&at| text[at - 1] != b'/').any(rest_from),
        first => text.first() == first && rest_from(1),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, ..seeded() })]

    #[test]
    fn a_glob_agrees_with_backtracking(glob in "[ab*]{0,6}", text in "[ab]{0,7}") {
        let expected = by_backtracking(glob.as_bytes(), text.as_bytes());
        prop_assert_eq!(Glob::new(&glob).matches(&text), expected);
        prop_assert_eq!(Glob::new(&glob).to_string(), glob);
    }

    #[test]
    fn a_path_pattern_agrees_with_backtracking(typed in "[/*][a/*#]{0,4}", path in "[a/]{0,6}") {
        let pattern: PathPattern = typed.replace('#', "{id}").parse().unwrap();
        prop_assert_eq!(pattern.matches(&path), by_backtracking(typed.as_bytes(), path.as_bytes()));
    }

    #[test]
    fn any_text_is_refused_or_reads_back(text in "[aB.*:#@/( é]{0,7}") {
        if let Ok(parsed) = text.parse::<Pattern>() {
            prop_assert_eq!(parsed.to_string().parse(), Ok(parsed));
        }
    }
}
