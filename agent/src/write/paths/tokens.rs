//! Tells the words of paths that may be tokens, though too few were seen for their number to show it.

/// What follows one of these segments is mostly a secret, as in `/reset/TOKEN`.
const LABELS: &str = "reset|token|verify|verification|confirm|confirmation|activate|activation|\
    invite|invitation|unsubscribe|recover|recovery|magic|otp|secret|key|share|session";
/// Words of any language have fewer consonants in a row, and are shorter.
const MOST_CONSONANTS: usize = 5;
const LONGEST_WORD: usize = 24;
/// A name of this length has over a fifth of vowels, and one number at most.
const LONG: usize = 12;

/// `before` is the path up to the word.
pub fn may_be_token(before: &str, word: &str) -> bool {
    let last = before.rsplit('/').next().unwrap_or_default().to_ascii_lowercase();
    let is_label = |part: &str| LABELS.split('|').any(|it| it == part);
    last.split(['-', '_']).any(is_label) || looks_random(word)
}

/// Random letters change their case, or to and from digits, far more often than names do.
fn looks_random(word: &str) -> bool {
    let stem = word.split('.').next().unwrap_or_default().as_bytes();
    let goes_on = |a: &u8, b: &u8| {
        a.is_ascii_alphabetic() && b.is_ascii_lowercase()
            || a.is_ascii_uppercase() && b.is_ascii_uppercase()
            || a.is_ascii_digit() && b.is_ascii_digit()
    };
    let parts = Vec::from_iter(stem.chunk_by(goes_on).filter(|it| it[0].is_ascii_alphanumeric()));
    let is_vowel = |it: &u8| b"aeiouy".contains(&it.to_ascii_lowercase());
    let letters = Vec::from_iter(stem.iter().copied().filter(u8::is_ascii_alphabetic));
    let vowels = letters.iter().filter(|it| is_vowel(it)).count();
    let lacks_vowels = letters.len() >= LONG && vowels * 5 <= letters.len();
    let numbers = parts.iter().filter(|part| part[0].is_ascii_digit()).count();
    let has_numbers_within = stem.len() >= LONG && numbers >= 2;
    let is_unspeakable = |part: &&[u8]| {
        let mut runs = part.split(is_vowel);
        part.len() > LONGEST_WORD || runs.any(|run| run.len() > MOST_CONSONANTS)
    };
    let is_choppy = parts.len() >= 4 && stem.len() < 3 * parts.len();
    // The digits of an escape are a letter's.
    (is_choppy || lacks_vowels || has_numbers_within) && !word.contains('%')
        || parts.iter().any(is_unspeakable)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_names_of_endpoints_are_no_tokens() {
        let words = "orders getOrderById v2 oauth2 sha256 how-to-pay user_info strengths \
            caf%C3%A9 exportAsPDF jquery.min.js healthcheck";
        assert_eq!(words.split(' ').find(|word| may_be_token("/api", word)), None);
    }

    #[test]
    fn nearly_all_random_tokens_are_known_by_their_looks() {
        let letters = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
        let mut state = 1_u64;
        let mut letter = || {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            char::from(letters[(state >> 33) as usize % letters.len()])
        };
        let tokens = (0..1000).map(|_| String::from_iter((0..16).map(|_| letter())));
        let missed =
            tokens.filter(|it| !may_be_token("/api", it) && super::super::ids::fold(it) == *it);
        let missed = missed.count();
        assert!(missed < 50, "{missed}");
    }
}
