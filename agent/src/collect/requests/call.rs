//! One call of a hooked method, and the ways in which a role can record it.

use tracecast_control::hook::{Hook, Role};
use tracecast_trace::MethodId;

use super::pools;
use crate::instrument::Site;
use crate::jvm::{Env, Object};
use crate::record::{CallDepth, Recorder, thread};

/// The receiver, and the arguments that the hook's row asks for.
#[derive(Clone, Copy)]
pub struct Captures<'a> {
    pub this: Option<&'a Object>,
    pub first: Option<&'a Object>,
    pub second: Option<&'a Object>,
}

#[derive(Clone, Copy)]
pub enum Ending<'a> {
    /// With the result, if it is an object. The receiver stands for `true`.
    Returned(Option<&'a Object>),
    /// With the exception, if the probe knows it.
    Threw(Option<&'a Object>),
}

pub struct Call<'a> {
    pub env: Env<'a>,
    pub site: &'static Site,
    pub hook: &'static Hook,
    pub this: Option<&'a Object>,
    pub first: Option<&'a Object>,
    pub second: Option<&'a Object>,
    claim: u8,
}

/// Records a call as if it had no hook: only if its method is traced for its own sake.
pub fn plain(recorder: &mut Recorder, env: Env<'_>, site: &Site) -> CallDepth {
    site.plain().map_or(CallDepth::NONE, |method| thread::enter_on(recorder, env, method))
}

impl<'a> Call<'a> {
    pub fn new(
        env: Env<'a>,
        site: &'static Site,
        claim: u8,
        captures: Captures<'a>,
    ) -> Option<Self> {
        let Captures { this, first, second } = captures;
        Some(Self { env, site, hook: site.hook(claim)?, this, first, second, claim })
    }

    /// The id under which the hook's own calls are recorded.
    pub fn method(&self) -> Option<MethodId> {
        self.site.method(self.claim)
    }

    /// The first argument if the row asks for one, or else the receiver.
    pub fn subject(&self) -> Option<&'a Object> {
        if self.hook.arguments[0].is_some() { self.first } else { self.this }
    }

    /// The argument at this position, if the probes pass it.
    pub fn argument(&self, position: u8) -> Option<&'a Object> {
        let mut passed = self.site.arguments().into_iter().zip([self.first, self.second]);
        passed.find(|(at, _)| *at == Some(position))?.1
    }

    /// Asks for the role to be told of the call's end.
    pub fn claim(&self, depth: CallDepth) -> CallDepth {
        depth.with_claim(self.claim)
    }

    pub fn plain(&self, recorder: &mut Recorder) -> CallDepth {
        plain(recorder, self.env, self.site)
    }

    /// A plain call, whose end the role is told of if the thread is in a request.
    pub fn watched(&self, recorder: &mut Recorder) -> CallDepth {
        let depth = self.plain(recorder);
        if recorder.is_recording() { self.claim(depth) } else { depth }
    }

    /// Records the call as the hook's, if the thread is in a request.
    pub fn recorded(&self, recorder: &mut Recorder) -> CallDepth {
        self.method().map_or(CallDepth::NONE, |method| recorder.enter(method))
    }

    /// Records a call to a service. One passes through layers, such as a pool's wrapper and the
    /// driver, and gives `None` in all but the outermost.
    pub fn service(&self, recorder: &mut Recorder) -> Option<CallDepth> {
        let service = match self.hook.role {
            Role::Borrow | Role::Acquire => pools::SERVICE,
            role if role.is_jdbc() => "jdbc",
            _ => self.hook.category.as_deref().unwrap_or_default(),
        };
        let covers = |open| open == service || open == pools::SERVICE && self.hook.role.is_jdbc();
        if !recorder.is_recording() || recorder.notes.services.iter().any(|(_, open)| covers(*open))
        {
            return None;
        }
        let depth = Some(recorder.enter_even_if_unsampled(self.method()?))
            .filter(|depth| depth.get() != 0)?;
        recorder.enter_service(depth, service);
        Some(self.claim(depth))
    }

    /// An inner layer of a service: recorded only if it would be anyway, but in its category.
    pub fn nested(&self, recorder: &mut Recorder) -> CallDepth {
        if recorder.is_recording() && self.site.plain().is_some() {
            self.recorded(recorder)
        } else {
            self.plain(recorder)
        }
    }
}
