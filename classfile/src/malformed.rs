//! The error for bytes that are not a valid class file.

/// Why some bytes are not a class file that can be rewritten. Hand them to the JVM unchanged, so
/// that it gives its own verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the class file is damaged or uses an unknown format: {problem} {value}")]
pub struct Malformed {
    /// A phrase that the value completes.
    problem: &'static str,
    value: usize,
}

impl Malformed {
    #[cold]
    pub(crate) fn new(problem: &'static str, value: impl Into<usize>) -> Self {
        Self { problem, value: value.into() }
    }
}

#[inline]
pub(crate) fn ensure(
    holds: bool,
    problem: &'static str,
    value: impl Into<usize>,
) -> Result<(), Malformed> {
    if holds { Ok(()) } else { Err(Malformed::new(problem, value)) }
}
