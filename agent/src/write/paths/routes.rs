//! Routes, such as `/owners/{id}`: their one spelling, and which paths they fit.

use rustc_hash::{FxHashMap, FxHashSet};

use super::ids::decode;

const MOST_KNOWN: usize = 16_384;

/// Joins the parts with one slash each, and leaves the regular expression out of `{id: \d+}`.
pub fn join<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    let mut route = String::new();
    for part in parts.into_iter().map(|part| part.trim_matches('/')).filter(|it| !it.is_empty()) {
        route.push('/');
        let (mut braces, mut in_expression) = (0_u32, false);
        for letter in part.chars() {
            match letter {
                '{' => braces += 1,
                '}' => braces = braces.saturating_sub(1),
                _ => {}
            }
            in_expression = braces > 0 && (in_expression || letter == ':');
            if !in_expression && (braces == 0 || letter != ' ') {
                route.push(letter);
            }
        }
    }
    if route.is_empty() { "/".into() } else { route }
}

/// Without path parameters, such as `;jsessionid=`.
fn segments(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').filter_map(|it| it.split(';').next()).filter(|it| !it.is_empty())
}

/// Whether a request for `path` can have this route.
pub fn fits(route: &str, path: &str) -> bool {
    let mut actual = segments(path);
    for pattern in segments(route) {
        if pattern == "**" || pattern.starts_with("{*") {
            return true;
        }
        let fits =
            |it: &str| fits_segment(pattern, it) || fits_segment(pattern, &decode(it, false));
        if !actual.next().is_some_and(fits) {
            return false;
        }
    }
    actual.next().is_none()
}

/// What a pattern spells out, around its variables and wildcards.
fn literals(pattern: &str) -> impl Iterator<Item = &str> {
    pattern.split(['{', '}']).step_by(2).flat_map(|text| text.split(['*', '?']))
}

fn fits_segment(pattern: &str, segment: &str) -> bool {
    let mut literals = literals(pattern).peekable();
    let Some(mut rest) = literals.next().and_then(|first| segment.strip_prefix(first)) else {
        return false;
    };
    while let Some(literal) = literals.next() {
        match rest.split_once(literal) {
            _ if literals.peek().is_none() => return rest.ends_with(literal),
            Some((_, after)) => rest = after,
            None => return false,
        }
    }
    rest.is_empty()
}

/// The routes that requests have shown or an application has declared, by their first segments.
/// So one that begins with a variable is never found: it would take the paths of other servlets.
#[derive(Default)]
pub struct Routes {
    by_first: FxHashMap<String, Vec<String>>,
    all: FxHashSet<String>,
}

impl Routes {
    /// Says whether it is a new one.
    pub fn add(&mut self, route: &str) -> bool {
        let is_new = self.all.len() < MOST_KNOWN && !self.all.contains(route);
        if is_new {
            self.all.insert(route.into());
            let first = segments(route).next().unwrap_or_default();
            self.by_first.entry(first.into()).or_default().push(route.into());
        }
        is_new
    }

    /// Of the routes that fit, the one that spells out the most.
    pub fn find(&self, path: &str) -> Option<&str> {
        let first = segments(path).next().unwrap_or_default();
        let routes = self.by_first.get(first).filter(|_| !first.contains(['{', '*']))?;
        let fitting = routes.iter().filter(|route| fits(route, path));
        let exactness =
            |route: &&String| (literals(route).map(str::len).sum::<usize>(), !route.contains('*'));
        fitting.max_by_key(exactness).map(String::as_str)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_are_joined_by_single_slashes_without_their_expressions() {
        assert_eq!(
            join(["/api/", "/owners", "{id : \\d{1,9}}/pets/", "/"]),
            "/api/owners/{id}/pets"
        );
        assert_eq!(join(["", "/a:b/{name}.{type:xml|json}"]), "/a:b/{name}.{type}");
        assert_eq!(join(["", "/"]), "/");
    }

    #[test]
    fn a_route_fits_its_own_paths_and_no_others() {
        for (route, path, expected) in [
            ("/", "/", true),
            ("/", "/home", false),
            ("/home", "/home/;jsessionid=1", true),
            ("/home", "/old/home", false),
            ("/home", "/homes", false),
            ("/users/{name}", "/users/ann", true),
            ("/users/{name}", "/users", false),
            ("/users/{name}", "/users/ann/pets", false),
            ("/files/{name}.{type}", "/files/a.b.pdf", true),
            ("/files/{name}.pdf", "/files/a.pdf.txt", false),
            ("/files/*.p?f", "/files/a.pdf", true),
            ("/files/**", "/files/a/b", true),
            ("/files/{*rest}", "/files", true),
            ("/café/{id}", "/caf%C3%A9/1", true),
        ] {
            assert_eq!(fits(route, path), expected, "{route} and {path}");
        }
    }

    #[test]
    fn the_most_exact_route_is_found_and_none_that_begins_with_a_variable() {
        let mut routes = Routes::default();
        for route in ["/users/**", "/users/{name}", "/users/me", "/{page}", "/**"] {
            assert!(routes.add(route) && !routes.add(route));
        }
        let found = ["/users/me", "/users/bob", "/users/bob/x", "/other"].map(|it| routes.find(it));
        assert_eq!(found, [Some("/users/me"), Some("/users/{name}"), Some("/users/**"), None]);
    }
}
