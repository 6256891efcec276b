//! Gives a request the name, route, status and error that a row reads.

use tracecast_control::hook::chain::{Part, Template};
use tracecast_trace::Outcome;

use super::chains::Chains;
use super::{entry_points, http, trace_parent};
use crate::clock;
use crate::instrument::classes;
use crate::record::{Name, Request, texts};
use crate::write::paths;

const LONGEST: usize = 300;
const SWITCHING_PROTOCOLS: u16 = 101;

pub fn apply(chains: &Chains<'_>, request: &Request) {
    let reading = chains.reading;
    let text = |choices| chains.text(choices, request, LONGEST);
    if let Some(target) = chains.text(&reading.path, request, http::LONGEST_HEAD) {
        let (path, query) = path_and_query(&target);
        let (scheme, verb) = (text(&reading.scheme), text(&reading.verb));
        let mut name = http::name(
            scheme.as_deref().unwrap_or(""),
            verb.as_deref().unwrap_or(""),
            "",
            path,
            query,
        );
        let mut state = request.state.lock();
        if let Name::Http(earlier) = &mut state.name
            && verb.is_none()
        {
            name.verb = std::mem::take(&mut earlier.verb);
        }
        state.name = Name::Http(Box::new(name));
    }
    if let Some(name) = text(&reading.name) {
        request.state.lock().name_for_now(name);
    }
    if let Some(parent) = text(&reading.trace_parent).and_then(|it| trace_parent::parse(&it)) {
        request.state.lock().trace_parent = Some(parent);
    }
    if let Some(route) = text(&reading.route).and_then(|route| template(&route))
        && let Name::Http(http) = &mut request.state.lock().name
    {
        http.route = Some(route);
    }
    let number = |text: &str| text.parse().ok().or_else(|| super::grpc::status(text));
    let status = text(&reading.status).and_then(|it| number(it.split(' ').next()?));
    // HTTP/2 sends 200 for a gRPC call, however that has ended.
    let says_less = |status| {
        let state = request.state.lock();
        status == 200 && state.status.is_some() && matches!(state.name, Name::Known(_))
    };
    let is_final = |status| status >= 200 || status == SWITCHING_PROTOCOLS;
    if let Some(status) = status.filter(|&it| is_final(it) && !says_less(it)) {
        let mut state = request.state.lock();
        state.note_life(clock::now());
        // The application has dealt with an error that came before a good answer.
        if state.status.replace(status).is_none()
            && status < 400
            && state.is_keyed()
            && matches!(state.name, Name::Http(_))
        {
            state.outcome = Outcome::Returned;
        }
    }
    if let Some(outcome) = error(chains, request) {
        request.state.lock().outcome = outcome;
    }
}

/// An exception is known by its class alone, since its message may hold anything.
fn error(chains: &Chains<'_>, request: &Request) -> Option<Outcome> {
    let env = chains.call.env;
    let named = |text: String| Outcome::Threw(texts::SYMBOLS.id(&text));
    chains.reading.error.iter().find_map(|template: &Template| {
        let [Part::Value(chain)] = &template.0[..] else {
            return chains.text(std::slice::from_ref(template), request, LONGEST).map(named);
        };
        let found = chains.follow(chain, Some(request))?;
        let class = found.object().and_then(|it| classes::facts_of_object(env, it));
        if class.is_some_and(|class| class.is_a(&|name| name == "java.lang.Throwable")) {
            return Some(entry_points::threw(env, found.object()));
        }
        chains.text_of(found, LONGEST).map(named)
    })
}

/// A client may send a whole URL, whose authority may hold a password.
fn path_and_query(target: &str) -> (&str, &str) {
    let target = target.split('#').next().unwrap_or_default();
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    match path.split_once("://").filter(|_| !path.starts_with('/')) {
        Some((_, rest)) => (rest.find('/').map_or("/", |at| &rest[at..]), query),
        None => (path, query),
    }
}

/// With `{id}` where a framework writes `:id`, and without the conditions that Ktor writes as
/// segments, such as `(method:GET)`. A route that takes every path says nothing.
fn template(route: &str) -> Option<String> {
    let route = paths::join([route]);
    let mut plain = String::with_capacity(route.len() + 2);
    for segment in route.split('/').filter(|it| !it.is_empty() && !it.starts_with(['(', '['])) {
        match segment.strip_prefix(':') {
            Some(name) => plain.extend(["/{", name, "}"]),
            None => plain.extend(["/", segment]),
        }
    }
    match &*plain {
        "/*" | "/**" => None,
        "" => Some("/".into()),
        _ => Some(plain),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_target_keeps_only_its_path_and_a_route_gets_braces() {
        assert_eq!(path_and_query("/a/b?to=http://c/d#e"), ("/a/b", "to=http://c/d"));
        assert_eq!(path_and_query("http://ann:secret@shop/a?b"), ("/a", "b"));
        assert_eq!(path_and_query("http://ann:secret@shop"), ("/", ""));
        assert_eq!(template("//orders//:id/lines/").unwrap(), "/orders/{id}/lines");
        assert_eq!(template("/a/{id}/[page]/(method:GET)").unwrap(), "/a/{id}");
        assert_eq!((template("/**"), template("")), (None, Some("/".into())));
    }
}
