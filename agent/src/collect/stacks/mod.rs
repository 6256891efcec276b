//! The stack sampler: a thread that asks JVMTI for other threads' stacks, with no signal and no
//! changed class.
//!
//! At each tick the [`sampler`] makes a [`survey`] of the platform [`threads`] and the parked virtual
//! ones. A [`look`] at each that it chose finds its [`status`], and has the JVM [`walk`] its stack
//! into the [`tree`], with the frame that it [`returns`] from. The [`sample`] of a blocked thread names the
//! lock's [`owner`]. The [`pace`] keeps all that within the budget.

mod choice;
mod cpu_share;
mod inlined;
mod look;
mod missing_scopes;
mod output;
mod owner;
mod pace;
mod polls;
mod sample;
mod sampler;
mod status;
mod survey;
mod threads;
mod tree;
mod waits;
mod wakeups;
mod walk;

use std::sync::Arc;

use crossbeam_queue::SegQueue;

use self::output::Output;
use self::pace::Pace;
use self::sampler::Sampler;
pub use self::threads::{thread_ended, thread_started};
use super::{Collector, Context, Started, memory, native};
use crate::clock::scheduler;
use crate::failure;
use crate::jvm::{Capability, Env};

/// What a new sampler's thread begins with.
static STARTS: SegQueue<(Pace, Arc<Output>)> = SegQueue::new();

struct Stacks(Arc<Output>);

pub fn start(env: Env<'_>, context: &Context<'_>) -> Started {
    let Some(interval) = context.settings.interval else { return Ok(None) };
    let output = Arc::new(Output::new(interval));
    STARTS.push((Pace::new(interval, context.settings.budget), Arc::clone(&output)));
    let tools = env.tools();
    let started = tools.require_thread_cpu_time().and_then(|()| tools.require(Capability::Code));
    if let Err(error) = started.and_then(|()| tools.run_agent_thread(env, c"Tracecast stack", run))
    {
        failure::warn(format_args!("stacks are not sampled: {error}"));
        output.close();
        STARTS.pop();
        return Ok(None);
    }
    Ok(Some(Box::new(Stacks(output))))
}

fn run(env: Env<'_>) {
    let Some((pace, output)) = STARTS.pop() else { return };
    native::threads::note_housekeeper();
    scheduler::ask_for_short_turns();
    memory::as_agent(|| Sampler::new(env, pace, output).run(env));
}

impl Collector for Stacks {
    /// The sampler may be waiting for a thread that never stops, so nobody waits for it.
    fn stop(&mut self, _: Env<'_>) {
        self.0.close();
    }
}
