//! Finds the model's transaction for a request of a load file.

use std::collections::BTreeMap;

use percent_encoding::percent_decode_str;
use rustc_hash::FxHashMap;
use tracecast_control::{Naming, PathPattern, Rules};
use tracecast_simulator::Model;
use tracecast_trace::NOT_FOUND;

use crate::input::load_file::Sent;

const VERBS: [&str; 7] = ["GET", "POST", "PUT", "DELETE", "PATCH", "HEAD", "OPTIONS"];
/// A pattern takes time by the length of a path, which a server's clients choose.
const LONGEST_PATH: usize = 2048;

pub enum Match {
    /// Indexes of the model's transactions. There are several if the file does not tell the verb.
    Transactions(Vec<usize>),
    /// A rule leaves it out of the trace too.
    Ignored,
    None,
}

/// The transactions with one path.
struct Route {
    /// What every path that fits begins with.
    prefix: String,
    pattern: PathPattern,
    /// `/files/**` takes `/files` too.
    stem: Option<String>,
    verbs: Vec<(String, usize)>,
}

pub struct Routes<'a> {
    rules: &'a Rules,
    rewrites: &'a [(String, String)],
    by_name: FxHashMap<&'a str, usize>,
    /// `doBuy` under `buy`.
    by_action: FxHashMap<String, usize>,
    /// Those that spell out the most come first.
    routes: Vec<Route>,
}

/// The verb and the path of a name such as `GET /owners/{id}`.
pub fn verb_and_path(name: &str) -> Option<(&str, &str)> {
    let is_verb = |verb: &str| verb.bytes().all(|byte| byte.is_ascii_uppercase());
    name.split_once(' ').filter(|(verb, path)| is_verb(verb) && path.starts_with(['/', '*']))
}

/// The `Buy` of a servlet's `doBuy`.
pub fn action(name: &str) -> Option<&str> {
    name.strip_prefix("do").filter(|it| it.starts_with(|first: char| first.is_ascii_uppercase()))
}

/// Decoded, without `;jsessionid=` and the like, and without a slash at the end.
fn plain(path: &str) -> String {
    let segments =
        path.split('/').filter_map(|it| it.split(';').next()).filter(|it| !it.is_empty());
    let path = String::from_iter(segments.flat_map(|segment| ["/", segment]));
    if path.is_empty() { "/".into() } else { percent_decode_str(&path).decode_utf8_lossy().into() }
}

/// The path and the query. `None` for what is no HTTP URL.
pub fn split(url: &str) -> Option<(&str, &str)> {
    let rest = match url.strip_prefix("http://").or(url.strip_prefix("https://")) {
        Some(rest) => rest.find(['/', '?']).map_or("", |at| &rest[at..]),
        None => Some(url).filter(|url| url.starts_with('/'))?,
    };
    let rest = rest.split('#').next()?;
    let (path, query) = rest.split_once('?').unwrap_or((rest, ""));
    Some((
        if path.is_empty() { "/" } else { &path[..path.floor_char_boundary(LONGEST_PATH)] },
        query,
    ))
}

impl Route {
    fn new(path: &str, verbs: Vec<(String, usize)>) -> Option<Self> {
        // The agent cuts a long path, and Spring names the rest of one.
        let open = path.split_once("{*").map(|(start, _)| start).or(path.strip_suffix("..."));
        let path = open.map_or(path.to_owned(), |start| format!("{start}**")).replace('?', "{one}");
        let path = if path.starts_with('/') { plain(&path) } else { path };
        Some(Self {
            prefix: path.split(['{', '*']).next()?.to_owned(),
            stem: path.strip_suffix("/**").or(path.strip_suffix("/*")).map(String::from),
            pattern: path.parse().ok()?,
            verbs,
        })
    }

    fn exactness(&self) -> (usize, bool) {
        let text = self.pattern.as_str();
        let spelled = text.split(['{', '}']).step_by(2).flat_map(|it| it.split('*')).map(str::len);
        (spelled.sum(), !text.contains('*'))
    }

    fn fits(&self, path: &str) -> bool {
        path.starts_with(&self.prefix) && self.pattern.matches(path)
            || self.stem.as_deref() == Some(path)
    }
}

impl<'a> Routes<'a> {
    pub fn new(model: &'a Model, rules: &'a Rules, rewrites: &'a [(String, String)]) -> Self {
        let names = || model.transactions.iter().map(|it| it.name.as_str()).zip(0..);
        let mut paths = BTreeMap::<_, Vec<_>>::new();
        // One that is only ever called has its callers' name with a remark.
        for (name, index) in names().filter(|(name, _)| !name.ends_with(" (called)")) {
            if let Some((verb, path)) = verb_and_path(name) {
                paths.entry(path).or_default().push((verb.to_owned(), index));
            }
        }
        let mut routes = Vec::from_iter(paths.into_iter().filter_map(|it| Route::new(it.0, it.1)));
        routes.sort_by_key(|route| std::cmp::Reverse(route.exactness()));
        let by_action = names().filter_map(|(name, at)| Some((action(name)?.to_lowercase(), at)));
        Self { rules, rewrites, by_name: names().collect(), by_action: by_action.collect(), routes }
    }

    /// In the order in which a trace's requests are named, after a label that is a transaction's name.
    pub fn find(&self, sent: &Sent<'_>) -> Match {
        let named = |name: &str| self.by_name.get(name).map(|&index| vec![index]);
        if let Some(found) = sent.label.and_then(named) {
            return Match::Transactions(found);
        }
        // A test's author often labels a request `GET /cart`.
        let labelled = sent.label.map(|it| verb_and_path(it).map_or(it, |(_, path)| path));
        let Some((path, query)) = sent.url.and_then(split).or(labelled.and_then(split)) else {
            return Match::None;
        };
        let words =
            sent.label.into_iter().flat_map(|it| it.split(|c: char| !c.is_ascii_alphabetic()));
        // The label of a sub-result is its parent's, and what a redirect leads to is fetched by GET.
        let hint = words.clone().find(|word| VERBS.contains(word)).filter(|_| !is_later_part(sent));
        let (verb, path) = (sent.verb.or(hint), self.rewritten(path));
        let decoded = |text: &str| {
            percent_decode_str(&text.replace('+', " ")).decode_utf8_lossy().into_owned()
        };
        let pairs = query.split('&').filter_map(|pair| pair.split_once('='));
        let parameters = std::cell::LazyCell::new(|| {
            Vec::from_iter(pairs.map(|(name, value)| (decoded(name), decoded(value))))
        });

        let by_rule = |verb: &str| {
            let value =
                |wanted: &str| Some(parameters.iter().find(|it| it.0 == wanted)?.1.as_str());
            self.rules.transactions.iter().find_map(|rule| rule.name_request(verb, &path, value))
        };
        let verbs = verb.as_ref().map_or(&VERBS[..], std::slice::from_ref);
        let namings = Vec::from_iter(verbs.iter().filter_map(|verb| by_rule(verb)));
        let mut ruled = Vec::from_iter(namings.iter().filter_map(|naming| match naming {
            Naming::Name(name) => self.by_name.get(name.as_str()).copied(),
            Naming::Ignore => None,
        }));
        ruled.sort_unstable();
        ruled.dedup();
        if !ruled.is_empty() {
            return Match::Transactions(ruled);
        }
        if namings.len() == verbs.len() {
            return if namings.contains(&Naming::Ignore) { Match::Ignored } else { Match::None };
        }

        let path = plain(&path);
        let by_action = || {
            let values = parameters.iter().map(|(_, value)| value.as_str());
            let mut words = values.chain(path.rsplit('/').next());
            words.find_map(|word| self.by_action.get(&word.to_lowercase())).map(|&at| vec![at])
        };
        let by_value = || parameters.iter().find_map(|(_, value)| named(value));
        let by_route = || {
            self.routes.iter().filter(|route| route.fits(&path)).find_map(|route| {
                let fitting = route.verbs.iter().filter(|(own, _)| verb.is_none_or(|it| it == own));
                Some(Vec::from_iter(fitting.map(|(_, index)| *index))).filter(|it| !it.is_empty())
            })
        };
        let not_found = || named(NOT_FOUND).filter(|_| sent.status == Some(404));
        let found = by_route().or_else(by_action).or_else(by_value).or_else(not_found);
        found.map_or(Match::None, Match::Transactions)
    }

    fn rewritten(&self, path: &str) -> String {
        let rewrite = |(from, to): &(String, String)| {
            let rest = path.strip_prefix(from.trim_end_matches('/'))?;
            (rest.is_empty() || rest.starts_with('/'))
                .then(|| [to.trim_end_matches('/'), rest].concat())
        };
        self.rewrites.iter().find_map(rewrite).unwrap_or_else(|| path.to_owned())
    }
}

/// As JMeter's `Order-1`.
fn is_later_part(sent: &Sent<'_>) -> bool {
    let number = sent.label.and_then(|label| label.rsplit_once('-')?.1.parse::<u32>().ok());
    number.is_some_and(|number| number > 0)
}

/// What an unmatched request is listed as. It has no query and no ids, which may be private.
pub fn listed_name(sent: &Sent<'_>) -> String {
    const LONGEST: usize = 200;
    let name = match (sent.url.and_then(split), sent.label) {
        (Some((path, _)), _) => {
            let is_id = |it: &str| {
                let digits = it.bytes().filter(u8::is_ascii_digit).count();
                digits >= 4
                    || digits > 0 && (digits == it.len() || it.len() >= 16)
                    || it.contains('@')
            };
            let path = plain(path);
            let folded =
                Vec::from_iter(path.split('/').map(|it| if is_id(it) { "{id}" } else { it }));
            [sent.verb, Some(&folded.join("/"))].into_iter().flatten().collect::<Vec<_>>().join(" ")
        }
        (None, Some(label)) => label.to_owned(),
        (None, None) => "(no URL)".to_owned(),
    };
    name[..name.floor_char_boundary(LONGEST)].to_owned()
}
