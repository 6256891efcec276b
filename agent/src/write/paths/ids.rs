//! The parts of a URL that are ids by their looks, and the parameters of its query.

pub const ID: &str = "{id}";

const MOST_SEGMENTS: usize = 12;
const LONGEST_PATH: usize = 200;
const LONGEST_VALUE: usize = 64;

/// Replaces numbers and ids with `{id}`, and drops path parameters such as `;jsessionid=`.
pub fn fold(path: &str) -> String {
    let mut folded = String::with_capacity(path.len());
    for (index, segment) in path.split('/').enumerate() {
        if index > 0 {
            folded.push('/');
        }
        if index > MOST_SEGMENTS {
            folded.push_str("...");
            break;
        }
        let segment = segment.split(';').next().unwrap_or_default();
        let is_extension = |text: &str| {
            (1..=5).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_alphabetic())
        };
        let stem = segment
            .rsplit_once('.')
            .filter(|(_, extension)| is_extension(extension))
            .map_or(segment, |(stem, _)| stem);
        if ["@", "%40", "%2540"].iter().any(|at| segment.contains(at)) {
            folded.push_str(ID);
        } else if is_id(stem) {
            folded.extend([ID, &segment[stem.len()..]]);
        } else {
            folded.push_str(segment);
        }
        if folded.len() > LONGEST_PATH {
            folded.truncate(folded.floor_char_boundary(LONGEST_PATH));
            folded.push_str("...");
            break;
        }
    }
    folded
}

/// The length of the whole segments with which both `path` and its `mapping` begin.
pub fn deployed_length(mapping: &str, path: &str) -> usize {
    let pairs = mapping.split('/').zip(path.split('/')).skip(1);
    let same = pairs.take_while(|(ours, theirs)| theirs.split(';').next() == Some(ours));
    if path.starts_with('/') { same.map(|(_, theirs)| theirs.len() + 1).sum() } else { 0 }
}

/// Words have a few digits at most, as in `v2` or `sha256`. Numbers, dates, codes and hashes have more.
fn is_id(text: &str) -> bool {
    // The digits of an escape such as `%C3%A9` are a letter's.
    let mut parts = text.split('%');
    let bytes = parts
        .next()
        .into_iter()
        .chain(parts.map(|part| part.get(2..).unwrap_or_default()))
        .flat_map(str::bytes);
    let count = |kind: fn(&u8) -> bool| bytes.clone().filter(kind).count();
    let (digits, letters) = (count(u8::is_ascii_digit), count(u8::is_ascii_alphabetic));
    let is_hex = count(u8::is_ascii_hexdigit) == digits + letters;
    let is_token = letters + digits >= 20 && digits >= 2 && count(u8::is_ascii_uppercase) >= 2;
    digits >= 4
        || digits > 0 && (letters == 0 && !text.contains('%') || is_hex && digits + letters >= 8)
        || is_token
}

/// The first value of each `wanted` parameter, decoded. No other is kept.
pub fn parameters(query: &str, wanted: &[&str]) -> Vec<(String, String)> {
    let value_of = |name: &&str| {
        let mut pairs = query.split('&').filter_map(|pair| pair.split_once('='));
        let (_, value) = pairs.find(|(key, _)| decode(key, true) == *name)?;
        Some((name.to_string(), decode(value, true).chars().take(LONGEST_VALUE).collect()))
    };
    wanted.iter().filter_map(value_of).collect()
}

/// In a query, a plus is a space.
pub fn decode(text: &str, is_query: bool) -> String {
    let (mut bytes, mut rest) = (Vec::new(), text.as_bytes());
    while let Some((&byte, after)) = rest.split_first() {
        let digit = |at: usize| char::from(*after.get(at)?).to_digit(16);
        rest = match (byte, digit(0), digit(1)) {
            (b'%', Some(high), Some(low)) => {
                bytes.push((high * 16 + low) as u8);
                &after[2..]
            }
            _ => {
                bytes.push(if byte == b'+' && is_query { b' ' } else { byte });
                after
            }
        };
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_and_ids_are_folded() {
        for (path, folded) in [
            ("/owners/42/pets/7", "/owners/{id}/pets/{id}"),
            ("/orders/123e4567-e89b-12d3-a456-426614174000", "/orders/{id}"),
            ("/commits/deadbee1/", "/commits/{id}/"),
            ("/invoices/INV-2041.pdf", "/invoices/{id}.pdf"),
            ("/days/2031-01-02/-3.5", "/days/{id}/{id}"),
            ("/users/ann%40example.org", "/users/{id}"),
            ("/users/ann%2540example.org", "/users/{id}"),
            ("/reset/Zk3xQpLmVbTyHs9wRnCdEa", "/reset/{id}"),
            ("/cart;jsessionid=ABC/items", "/cart/items"),
        ] {
            assert_eq!(fold(path), folded);
        }
    }

    #[test]
    fn a_mapping_vouches_only_for_the_segments_that_it_spells_out() {
        for (mapping, path, deployed) in [
            ("/shop/cart", "/shop/cart;jsessionid=1", "/shop/cart;jsessionid=1"),
            ("/shop/users/*", "/shop/users/ann", "/shop/users"),
            ("/shop/", "/shop/ann", "/shop"),
            ("/shop*.pdf", "/shop/ann.pdf", ""),
            ("/api/user", "/api/userann", "/api"),
            ("/shop/cart", "/shop/ann/../cart", "/shop"),
            ("", "*", ""),
        ] {
            assert_eq!(&path[..deployed_length(mapping, path)], deployed);
        }
    }

    #[test]
    fn words_are_kept() {
        for path in [
            "/",
            "/api/v2/oauth2/sha256",
            "/index.jsp",
            "/facade/decade",
            "/caf%C3%A9/%E6%97%A5%E6%9C%AC",
        ] {
            assert_eq!(fold(path), path);
        }
    }

    #[test]
    fn a_long_path_is_cut_between_letters() {
        assert_eq!(fold(&format!("/{}", "é".repeat(500))), format!("/{}...", "é".repeat(99)));
    }

    #[test]
    fn only_the_wanted_parameters_are_kept() {
        let found = parameters(
            "password=x&action=buy+n%6Fw%&action=sell&flag",
            &["action", "flag", "page"],
        );
        assert_eq!(found, [("action".to_owned(), "buy now%".to_owned())]);
    }
}
