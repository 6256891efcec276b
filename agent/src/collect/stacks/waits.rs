//! The native methods in which a thread has been found asleep.

use rustc_hash::FxHashMap;

use crate::jvm::stacks::MethodKey;

/// The classes of the JDK's native methods that use or poll sockets.
const SOCKET_CLASSES: [&str; 5] = [
    "java.net.SocketInputStream",
    "sun.nio.ch.EPoll",
    "sun.nio.ch.EPollArrayWrapper",
    "sun.nio.ch.Net",
    "sun.nio.ch.SocketDispatcher",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaitKind {
    Socket,
    /// It may also compute for long, as an embedded database does between its waits for the disk.
    Other,
}

#[derive(Default)]
pub struct Waits(FxHashMap<MethodKey, WaitKind>);

impl Waits {
    /// `class` is asked only for a new method.
    pub fn add(&mut self, method: MethodKey, class: impl FnOnce() -> Option<String>) {
        self.0.entry(method).or_insert_with(|| match class() {
            Some(class) if SOCKET_CLASSES.contains(&&*class) => WaitKind::Socket,
            _ => WaitKind::Other,
        });
    }

    pub fn kind(&self, method: MethodKey) -> Option<WaitKind> {
        self.0.get(&method).copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_native_method_that_may_compute_is_not_taken_for_a_socket() {
        for (class, kind) in [
            ("sun.nio.ch.SocketDispatcher", WaitKind::Socket),
            ("sun.nio.ch.FileDispatcherImpl", WaitKind::Other),
            ("org.sqlite.core.NativeDB", WaitKind::Other),
        ] {
            let (mut waits, method) = (Waits::default(), MethodKey::default());
            assert_eq!(waits.kind(method), None);
            waits.add(method, || Some(class.to_owned()));
            assert_eq!(waits.kind(method), Some(kind), "{class}");
        }
    }
}
