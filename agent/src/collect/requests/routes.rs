//! The route that a framework matched, such as `/owners/{id}`.

use tracecast_control::hook::Role;

use super::{Call, async_servlet, http};
use crate::jvm::listener_classes::Reader;
use crate::jvm::{Env, Getter, Object};
use crate::record::{CallDepth, Name, Recorder};
use crate::write::paths;

const LONGEST: usize = 300;

/// The first route of a request stays: later ones are forwards to views and error pages. So may the
/// first be, if a filter has forwarded the request.
pub fn read(recorder: &mut Recorder, call: &Call<'_>) -> CallDepth {
    let request = recorder
        .request()
        .filter(|it| recorder.is_first_segment() || it.state.lock().is_open())
        .cloned();
    let unrouted = request.filter(
        |request| matches!(&request.state.lock().name, Name::Http(http) if http.route.is_none()),
    );
    if let (Some(request), Some(source)) = (unrouted, call.first) {
        recorder.begin_agent_work();
        let route = if call.hook.role == Role::SpringRoute {
            let fits = |route: &str| match &request.state.lock().name {
                Name::Http(http) => paths::fits(route, &http.path),
                Name::Known(_) => false,
            };
            // A filter may also change the path by a wrapper, as for a proxy's prefix.
            spring(call.env, source).filter(|it| {
                fits(it) || async_servlet::is_first_dispatch(call.env, source) == Some(true)
            })
        } else {
            jersey(call.env, source)
        };
        if let Name::Http(http) = &mut request.state.lock().name {
            http.route = route;
        }
    }
    call.plain(recorder)
}

fn spring(env: Env<'_>, request: &Object) -> Option<String> {
    static ROUTE: Reader = Reader::new(http::SERVLET_REQUESTS, "ServletReader", c"springRoute");
    let route = ROUTE.read(env, request, false, LONGEST).filter(|route| !route.is_empty())?;
    Some(paths::join([&*route]))
}

fn jersey(env: Env<'_>, request: &Object) -> Option<String> {
    static URI_INFO: Getter =
        Getter::new(&[(c"getUriInfo", c"()Lorg/glassfish/jersey/server/ExtendedUriInfo;")]);
    static BASE: Getter = Getter::new(&[(c"getBaseUri", c"()Ljava/net/URI;")]);
    static PATH: Getter = Getter::new(&[(c"getRawPath", c"()Ljava/lang/String;")]);
    static TEMPLATES: Getter = Getter::new(&[(c"getMatchedTemplates", c"()Ljava/util/List;")]);
    static SIZE: Getter = Getter::new(&[(c"size", c"()I")]);
    static ELEMENT: Getter = Getter::new(&[(c"get", c"(I)Ljava/lang/Object;")]);
    static TEMPLATE: Getter = Getter::new(&[(c"getTemplate", c"()Ljava/lang/String;")]);
    let templates = TEMPLATES.object(env, &*URI_INFO.object(env, request)?)?;
    let template =
        |index| TEMPLATE.text(env, &*ELEMENT.object_at(env, &templates, index)?, LONGEST);
    // The innermost resource comes first.
    let parts = (0..SIZE.int(env, &templates)?).rev().filter_map(template);
    let base = PATH.text(env, &*BASE.object(env, request)?, LONGEST);
    Some(paths::join(Vec::from_iter(base.into_iter().chain(parts)).iter().map(String::as_str)))
}
