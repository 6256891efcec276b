//! Defines the listeners' classes in the loader of a container, once in that loader's life.

use parking_lot::Mutex;
use tracecast_classfile::rename_class;

use super::containers::Container;
use crate::jvm::{Env, Getter, Local, Object, Weak};

const PACKAGE: &str = "tracecast/listener/";

/// Each class of that package, by its simple name. The build script lists them.
static CLASSES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/listener_classes.rs"));

/// A class lasts as long as its loader, so weak references do.
struct Defined {
    /// `None` for the boot loader.
    loader: Option<Weak>,
    name: &'static str,
    /// `None` if it does not fit this version of the container.
    class: Option<Weak>,
}

static DEFINED: Mutex<Vec<Defined>> = Mutex::new(Vec::new());

/// The classes `Requests` and the container's listener, as the class of `server` sees them.
pub fn of<'a>(env: Env<'a>, container: &Container, server: &Object) -> Option<[Local<'a>; 2]> {
    let mut classes = std::iter::successors(env.class_of(server), |class| env.superclass(class));
    let neighbour =
        classes.find(|class| env.tools().class_name(class).as_deref() == Some(container.server))?;
    Some([define(env, &neighbour, "Requests")?, define(env, &neighbour, container.listener)?])
}

/// Defines the class and those nested in it.
fn define<'a>(env: Env<'a>, neighbour: &Object, name: &'static str) -> Option<Local<'a>> {
    let loader = env.tools().class_loader(env, neighbour);
    let is_same_loader = |known: &Defined| match (&known.loader, &loader) {
        (Some(known), Some(loader)) => known.is(env, loader),
        (known, loader) => known.is_none() && loader.is_none(),
    };
    let mut defined = DEFINED.lock();
    defined.retain(|known| !known.loader.as_ref().is_some_and(|it| it.is_cleared(env)));
    if let Some(known) = defined.iter().find(|it| it.name == name && is_same_loader(it)) {
        return known.class.as_ref()?.upgrade(env);
    }
    let is_javax = name == "TomcatValve" && has_javax_requests(env, neighbour);
    let one = |(simple, bytes): &(&str, &[u8])| {
        let mut bytes = bytes.to_vec();
        if is_javax {
            bytes = rename_class(&bytes, "jakarta", "javax").ok()?;
        }
        env.define_beside(neighbour, &format!("{PACKAGE}{simple}"), &bytes)
    };
    let is_nested = |simple: &str| simple.strip_prefix(name).is_some_and(|it| it.starts_with('$'));
    let class = CLASSES.iter().find(|(simple, _)| *simple == name).and_then(one).filter(|_| {
        CLASSES.iter().filter(|(simple, _)| is_nested(simple)).all(|nested| one(nested).is_some())
    });
    defined.push(Defined {
        loader: loader.and_then(|loader| Weak::new(env, &loader)),
        name,
        class: class.as_ref().and_then(|class| Weak::new(env, class)),
    });
    class
}

/// Both servlet APIs may be on the class path, so this asks which one Tomcat implements.
fn has_javax_requests(env: Env<'_>, tomcat: &Object) -> bool {
    static INTERFACES: Getter = Getter::new(&[(c"getInterfaces", c"()[Ljava/lang/Class;")]);
    let request = env.load_beside(tomcat, c"org.apache.catalina.connector.Request");
    let interfaces = request.and_then(|class| INTERFACES.objects(env, &class)).unwrap_or_default();
    interfaces.iter().filter_map(|it| env.tools().class_name(it)).any(|it| it.starts_with("javax."))
}
