//! Gives a running thread's stack the frame that it has just left.
//!
//! Compiled code polls for a safepoint at a return only after it has removed its frame. So a method
//! with no poll within it is on no stack, however long it runs, and its caller is found at the call.
//! Under the Serial and Parallel collectors, that is any method whose time goes to loops that count.

use rustc_hash::FxHashMap;
use tracecast_trace::HIDDEN_CODE;

use crate::failure;
use crate::jvm::stacks::{Location, MethodKey};
use crate::jvm::{Env, compiled_code};

/// Past this many, all are forgotten.
const MOST_LOCATIONS: usize = 32_768;
/// A call's share of the running samples is judged each time that it has had this many more.
const ENOUGH: u64 = 32;
/// From one sample in so many, it is a hot spot.
const HOT: u64 = 10;

#[derive(Clone, Copy)]
enum Known {
    /// Reading a call costs as much as several samples, and most places are never met again.
    SeenOnce,
    /// With its samples.
    Calls(Option<MethodKey>, u64),
}

#[derive(Default)]
pub struct Returns {
    places: FxHashMap<Location, Known>,
    samples: u64,
}

impl Returns {
    /// The method that a running thread has returned from, if its innermost frame is `at` a call.
    pub fn left_at(&mut self, env: Env<'_>, at: Location) -> Option<MethodKey> {
        if self.places.len() == MOST_LOCATIONS {
            *self = Self::default();
        }
        self.samples += 1;
        let tools = env.tools();
        let (callee, samples) = match self.places.get(&at) {
            Some(&Known::Calls(callee, samples)) => (callee, samples + 1),
            Some(Known::SeenOnce) => (tools.callee_at(env, at), 2),
            None => {
                self.places.insert(at, Known::SeenOnce);
                return None;
            }
        };
        self.places.insert(at, Known::Calls(callee, samples));
        if samples.is_multiple_of(ENOUGH)
            && samples * HOT >= self.samples
            && callee.is_some_and(|it| tools.is_abstract(it))
            && compiled_code::omits_polls_in_loops(tools)
        {
            failure::note_once(HIDDEN_CODE);
        }
        callee
    }
}
