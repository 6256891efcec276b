//! Gives an id to each other end of a wait, and finds the library that talks to it.

use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};
use tracecast_control::waits::{is_database_client, is_transport};
use tracecast_trace::{CodeOrigin, Destination, DestinationId, DestinationKind, Resource};

use super::Call;
use crate::instrument::{classes, origin};
use crate::jvm::{Env, Object};
use crate::record::outbox;

/// Past this many, as in a crawler, a new destination has no peer and no pool.
const MOST_WITH_PEERS: usize = 1024;
const MOST: usize = 2 * MOST_WITH_PEERS;
/// TLS and an HTTP client of the JDK put some twenty frames between a socket and its user.
const DEEPEST_CALLER: u16 = 48;

static KNOWN: Mutex<FxHashMap<Destination, DestinationId>> =
    Mutex::new(FxHashMap::with_hasher(FxBuildHasher));

pub fn id(
    kind: DestinationKind,
    library: String,
    peer: Option<String>,
    pool: Option<Resource>,
) -> Option<DestinationId> {
    let mut wanted = Destination { id: DestinationId(0), kind, library, peer, pool };
    let mut known = KNOWN.lock();
    if known.len() >= MOST_WITH_PEERS && !known.contains_key(&wanted) {
        (wanted.peer, wanted.pool) = (None, None);
    }
    if let Some(&id) = known.get(&wanted) {
        return Some(id);
    }
    let id = (known.len() < MOST).then(|| DestinationId(known.len() as u32 + 1))?;
    known.insert(wanted.clone(), id);
    drop(known);
    outbox::record(Destination { id, ..wanted });
    Some(id)
}

/// The code on whose behalf the JDK waits.
pub struct Caller {
    pub library: String,
    /// What it talks to through a socket.
    pub kind: DestinationKind,
}

pub fn caller(env: Env<'_>) -> Caller {
    let (mut library, mut kind) = (None, DestinationKind::Remote);
    let is_jdks = |name: &str| ["java.", "sun.", "jdk."].iter().any(|it| name.starts_with(it));
    for class in env.tools().calling_classes_within(env, DEEPEST_CALLER) {
        let Some(facts) = classes::facts(env, &class) else { continue };
        if is_jdks(&facts.name) || is_transport(&facts.name) {
            continue;
        }
        if library.is_none() {
            library = library_of(env, &class);
        }
        let is_jdbc = |name: &str| {
            matches!(name, "java.sql.ResultSet" | "java.sql.Statement" | "java.sql.Connection")
        };
        if is_database_client(&facts.name) || facts.is_a(&is_jdbc) {
            kind = DestinationKind::Database;
            break;
        }
    }
    Caller { library: library.unwrap_or_else(|| CodeOrigin::Jdk.library().to_owned()), kind }
}

/// The library that has the hooked method. The JDK's HTTP client goes by its module.
pub fn client_of(call: &Call<'_>) -> Option<String> {
    static CLIENTS: Mutex<Vec<(&str, String)>> = Mutex::new(Vec::new());
    let class = call.site.name.class.as_str();
    let known = CLIENTS.lock().iter().find(|it| it.0 == class).map(|it| it.1.clone());
    known.or_else(|| {
        let library = library_of(call.env, &*call.env.class_of(call.this?)?);
        let library = library.unwrap_or_else(|| "java.net.http".to_owned());
        CLIENTS.lock().push((class, library.clone()));
        Some(library)
    })
}

/// `None` for a class of the JDK.
fn library_of(env: Env<'_>, class: &Object) -> Option<String> {
    let origin = Some(origin::of_class(env, class)).filter(|it| *it != CodeOrigin::Jdk);
    origin.map(|it| it.library().to_owned())
}
