//! Why a valid method is left without probes.

use crate::Malformed;

/// Why a method did not get all the probes in its plan. It reads as the end of the sentence
/// "The method was skipped because ...".
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, thiserror::Error)]
pub enum SkipReason {
    #[error("probes would take it past the JVM's limit of 65,535 bytes of code")]
    CodeTooLong,
    #[error("probes would take it past 8,000 bytes of code, and the JVM would never compile it")]
    WouldNotCompile,
    #[error("probes would stretch one of its conditional jumps past the JVM's limit of 32 KB")]
    JumpTooFar,
    #[error("its class has no room left in the constant pool")]
    PoolFull,
    #[error("it has no room left for the probes' local variables")]
    TooManyLocals,
    #[error("it has no room left for the probes' exception handlers")]
    TooManyHandlers,
    #[error("it has so many variables and branches that rewriting would hold up class loading")]
    TooComplex,
    #[error("it uses the operand stack or `this` in a way that probes cannot preserve")]
    UnusualCode,
    #[error("it is an empty `finalize`, and probes would make the JVM finalize every instance")]
    EmptyFinalizer,
    #[error("its synchronized blocks have an unusual shape; only their lock times are missing")]
    UnusualMonitor,
    #[error(
        "it is static and synchronized in a class from before Java 5; only its lock time is missing"
    )]
    NoClassConstant,
}

impl SkipReason {
    /// Whether only monitor probes were left out, and the rest of the plan was carried out.
    pub fn is_partial(self) -> bool {
        matches!(self, Self::UnusualMonitor | Self::NoClassConstant)
    }
}

/// What stops the work on one method: a fault of the whole class, or a limit of this method.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error(transparent)]
    Malformed(#[from] Malformed),
    #[error(transparent)]
    Skip(#[from] SkipReason),
}
