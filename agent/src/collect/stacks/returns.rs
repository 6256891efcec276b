//! Gives a running thread's stack the frame that it has just left.
//!
//! Compiled code polls for a safepoint at a return only after it has removed its frame. So a method
//! with no poll within it is on no stack, however long it runs, and its caller is found at the call.
//! Under the Serial and Parallel collectors, that is any method whose time goes to loops that count.

use rustc_hash::FxHashMap;

use crate::jvm::Env;
use crate::jvm::stacks::{Location, MethodKey};

/// Past this many, all are forgotten.
const MOST_LOCATIONS: usize = 32_768;

#[derive(Clone, Copy)]
enum Known {
    /// Reading a call costs as much as several samples, and most places are never met again.
    SeenOnce,
    Calls(Option<MethodKey>),
}

#[derive(Default)]
pub struct Returns(FxHashMap<Location, Known>);

impl Returns {
    /// The method that a running thread has returned from, if its innermost frame is `at` a call.
    pub fn left_at(&mut self, env: Env<'_>, at: Location) -> Option<MethodKey> {
        if self.0.len() == MOST_LOCATIONS {
            self.0.clear();
        }
        let known = match self.0.get(&at) {
            Some(&Known::Calls(callee)) => return callee,
            Some(Known::SeenOnce) => Known::Calls(env.tools().callee_at(env, at)),
            None => Known::SeenOnce,
        };
        self.0.insert(at, known);
        if let Known::Calls(callee) = known { callee } else { None }
    }
}
