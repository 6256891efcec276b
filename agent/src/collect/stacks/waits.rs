//! The native methods in which a thread has been found asleep.

use rustc_hash::FxHashSet;

use crate::jvm::stacks::{MethodKey, NativeCall};

/// The JDK's classes that use or poll sockets. On Java 8 and 11, `SocketDispatcher` reads through
/// the native method for files, so the caller's class counts too.
const SOCKET_CLASSES: [&str; 5] = [
    "java.net.SocketInputStream",
    "sun.nio.ch.EPoll",
    "sun.nio.ch.EPollArrayWrapper",
    "sun.nio.ch.Net",
    "sun.nio.ch.SocketDispatcher",
];

#[derive(Default)]
pub struct Waits {
    methods: FxHashSet<MethodKey>,
    calls: FxHashSet<NativeCall>,
    socket_calls: FxHashSet<NativeCall>,
}

impl Waits {
    /// `class_of` is asked only for a new call.
    pub fn add(&mut self, call: NativeCall, class_of: impl FnMut(MethodKey) -> Option<String>) {
        if !self.calls.insert(call) {
            return;
        }
        self.methods.insert(call.method);
        let mut classes = std::iter::once(call.method).chain(call.caller).filter_map(class_of);
        if classes.any(|class| SOCKET_CLASSES.contains(&&*class)) {
            self.socket_calls.insert(call);
        }
    }

    pub fn contains(&self, method: MethodKey) -> bool {
        self.methods.contains(&method)
    }

    /// Any other call may also compute for long, as an embedded database does between its waits for
    /// the disk.
    pub fn is_at_socket(&self, call: NativeCall) -> bool {
        self.socket_calls.contains(&call)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_native_method_that_may_compute_is_not_taken_for_a_socket() {
        let (sockets, files) = ("sun.nio.ch.SocketDispatcher", "sun.nio.ch.FileDispatcherImpl");
        for (classes, is_at_socket) in [
            ([sockets, "sun.nio.ch.NioSocketImpl"], true),
            ([files, sockets], true),
            ([files, files], false),
            (["org.sqlite.core.NativeDB", "org.sqlite.core.DB"], false),
        ] {
            let (mut waits, method) = (Waits::default(), MethodKey::default());
            let call = NativeCall { method, caller: Some(method) };
            assert!(!waits.contains(method));
            let mut innermost_first = classes.iter();
            waits.add(call, |_| innermost_first.next().map(|&it| it.to_owned()));
            assert!(waits.contains(method));
            assert_eq!(waits.is_at_socket(call), is_at_socket, "{classes:?}");
        }
    }
}
