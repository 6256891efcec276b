use std::collections::BTreeMap;
use std::time::Duration;

use super::counted::FREE_PATHS;
use super::*;

/// Requests, and every text that has been written for them.
#[derive(Default)]
struct Trace {
    paths: Paths,
    mapping: String,
    requests: Vec<TextId>,
    written: Vec<Text>,
}

impl Trace {
    fn serve(&mut self, path: &str, route: Option<&str>, status: u16) {
        let (route, deployed) = (route.map(String::from), deployed_length(&self.mapping, path));
        let http = HttpName {
            verb: "GET".into(),
            path: path.into(),
            deployed,
            route,
            parameters: Vec::new(),
        };
        let RequestName::Http { path, .. } = self.paths.name(&http, Some(status)) else { panic!() };
        self.requests.push(path);
    }

    fn get(&mut self, path: &str) {
        self.serve(path, None, 200);
    }

    /// The requests of each name, as a reader finds them `seconds` from now.
    fn rows(&mut self, seconds: u64, is_end: bool) -> BTreeMap<String, usize> {
        self.paths.review(Instant::now() + Duration::from_secs(seconds), is_end);
        self.written.extend(self.paths.take_unwritten());
        let texts = FxHashMap::from_iter(self.written.iter().map(|it| (it.id, &it.text)));
        let mut rows = BTreeMap::new();
        for id in &self.requests {
            *rows.entry(texts.get(id).map_or("none", |it| it).to_owned()).or_default() += 1;
        }
        rows
    }

    #[track_caller]
    fn assert_ends_with<const N: usize>(&mut self, rows: [(&str, usize); N]) {
        assert_eq!(self.rows(0, true), rows.map(|(name, count)| (name.to_owned(), count)).into());
        assert!(!self.written.iter().any(|it| it.text.contains("hush")), "{:?}", self.written);
    }
}

/// A word with no digit, which is not taken for an id.
fn word(number: usize) -> String {
    number.to_string().bytes().map(|digit| char::from(digit - b'0' + b'k')).collect()
}

#[test]
fn a_few_words_are_kept_and_many_are_never_written() {
    let mut trace = Trace::default();
    for number in 0..300 {
        trace.get(&format!("/users/hush{}/posts/hush{}", word(number / 3), word(number)));
        trace.get(&format!("/api/{}", ["orders", "carts", "items"][number % 3]));
        trace.rows(0, false);
    }
    trace.get("/rare");
    trace.assert_ends_with([
        ("/users/{id}/posts/{id}", 300),
        ("/api/orders", 100),
        ("/api/carts", 100),
        ("/api/items", 100),
        ("/rare", 1),
    ]);
}

#[test]
fn a_dozen_words_that_come_once_are_names_but_pages_never_are() {
    let mut trace = Trace::default();
    (0..12).for_each(|number| trace.get(&format!("/reset/hush{}", word(number))));
    trace.assert_ends_with([("/reset/{id}", 12)]);
    (0..100).for_each(|number| trace.get(&format!("/shop/{}.jsp", word(number))));
    assert_eq!(trace.rows(0, true).len(), 101);
}

#[test]
fn a_busy_position_settles_before_the_end_and_a_quiet_one_does_not() {
    let mut trace = Trace::default();
    (0..200).for_each(|_| trace.get("/api/orders"));
    trace.get("/users/ann");
    let mut names = |seconds| Vec::from_iter(trace.rows(seconds, false).into_keys());
    assert_eq!(names(1), ["/api/{id}", "/users/{id}"]);
    assert_eq!(names(31), ["/api/orders", "/users/{id}"]);
}

#[test]
fn a_route_replaces_the_paths_that_it_fits_even_earlier_ones() {
    let mut trace = Trace::default();
    trace.serve("/users/hushA", None, 401);
    trace.serve("/users/hushB", None, 404);
    trace.serve("/hush", None, 404);
    trace.rows(0, false);
    trace.serve("/users/hushC", Some("/users/{name}"), 200);
    trace.serve("/users/hushD", None, 401);
    trace.assert_ends_with([("/users/{name}", 4), (NOT_FOUND, 1)]);
}

#[test]
fn missing_paths_fold_no_real_ones() {
    let mut trace = Trace::default();
    (0..5000).for_each(|number| trace.serve(&format!("/api/hush{}", word(number)), None, 404));
    trace.get("/api/orders");
    trace.assert_ends_with([(NOT_FOUND, 5000), ("/api/orders", 1)]);
}

#[test]
fn a_busy_path_keeps_all_its_requests_among_endless_others() {
    let mut trace = Trace::default();
    for number in 0..30_000 {
        trace.get(&format!("/{}/page", word(number)));
        if number >= 20_000 && number % 100 == 0 {
            trace.get("/checkout/pay");
        }
    }
    let rows = trace.rows(0, true);
    assert_eq!(rows["/checkout/pay"], 100);
    assert!(
        rows.len() < 2 * FREE_PATHS
            && trace.paths.served.paths.len() <= FREE_PATHS + MOST_WAITING + 1
    );
}

#[test]
fn the_paths_of_servlets_are_kept_at_once_however_many_there_are() {
    let mut trace = Trace::default();
    for number in 0..100 {
        trace.mapping = format!("/shop/{}", word(number));
        trace.get(&trace.mapping.clone());
        trace.mapping = "/shop/".into();
        trace.get(&format!("/shop/hush{}", word(number)));
    }
    let rows = trace.rows(0, false);
    assert_eq!((rows.len(), rows["/shop/k"], rows["/shop/{id}"]), (101, 1, 100));
}

#[test]
fn rejected_paths_fold_neither_served_ones_nor_a_busy_rejected_one() {
    for status in [301, 302, 400, 401, 403, 405, 429] {
        let mut trace = Trace::default();
        trace.serve("/api/orders", None, status);
        for number in 0..100 {
            trace.serve(&format!("/api/hush{}", word(number / 2)), None, status);
            trace.rows(0, false);
        }
        (0..500).for_each(|_| trace.get("/api/orders"));
        (0..100).for_each(|_| trace.serve("/api/login", None, status));
        trace.serve("/api/logo", None, 304);
        trace.assert_ends_with([
            ("/api/orders", 501),
            ("/api/login", 100),
            ("/api/logo", 1),
            ("/api/{id}", 100),
        ]);
    }
}

#[test]
fn a_scanner_that_comes_again_folds_no_served_path() {
    let mut trace = Trace::default();
    (0..500).for_each(|number| trace.serve(&format!("/api/hush{}", word(number % 50)), None, 401));
    trace.get("/api/orders");
    trace.serve("/api/orders", None, 401);
    trace.assert_ends_with([("/api/orders", 2), ("/api/{id}", 500)]);
}

#[test]
fn a_rejected_name_is_folded_with_the_served_ones() {
    let mut trace = Trace::default();
    (0..10).for_each(|_| trace.serve("/users/hush", None, 403));
    (0..50).for_each(|number| trace.get(&format!("/users/hush{}", word(number))));
    trace.assert_ends_with([("/users/{id}", 60)]);
}

#[test]
fn a_single_token_is_never_written_and_a_rare_endpoint_is() {
    let mut trace = Trace::default();
    for path in
        ["/reset/hushed", "/password-reset/hushed", "/files/hushKqzvXwpmRtbn", "/files/list"]
    {
        (0..2).for_each(|_| trace.get(path));
    }
    (0..10).for_each(|_| trace.get("/reset/form"));
    trace.assert_ends_with([
        ("/reset/{id}", 2),
        ("/reset/form", 10),
        ("/password-reset/{id}", 2),
        ("/files/{id}", 2),
        ("/files/list", 2),
    ]);
}

#[test]
fn paths_that_are_served_once_fold_no_busy_one() {
    for one_offs in [15, 3000] {
        let mut trace = Trace::default();
        (0..300).for_each(|_| trace.get("/api/orders/new"));
        (0..one_offs).for_each(|number| trace.get(&format!("/api/hush{}", word(number))));
        trace.rows(0, false);
        (0..300).for_each(|_| trace.get("/api/carts"));
        // The first request of a word cannot be told from a one-off.
        let first = usize::from(one_offs > 40);
        trace.assert_ends_with([
            ("/api/orders/new", 300),
            ("/api/carts", 300 - first),
            ("/api/{id}", one_offs + first),
        ]);
    }
}

#[test]
fn the_busiest_of_many_users_stays_folded() {
    let mut trace = Trace::default();
    for rank in 1..=100 {
        (0..100 / rank).for_each(|_| trace.get(&format!("/users/hush{}", word(rank))));
        trace.rows(0, false);
    }
    trace.assert_ends_with([("/users/{id}", 482)]);
}
