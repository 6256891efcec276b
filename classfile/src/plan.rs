//! What a caller asks the splicer to do.

/// The probes to put into one method. The default puts in none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Plan {
    /// Probes at the method's entry, exits and exception handlers.
    pub call: Option<CallProbe>,
    /// `locked(Object)` once a monitor is held and `unlocking(Object)` before it is released.
    pub monitors: bool,
    /// `sleeping()` before each call of `Thread.sleep` and `woke()` when it returns.
    pub waits: bool,
    /// `executed(long count, int depth)` before each exit probe, with the number of the method's
    /// own instructions that the call has run and not yet reported. It needs `call`.
    pub bytecodes: bool,
}

/// How a method's calls are reported. `method` is the caller's own id, handed back to the probes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallProbe {
    /// `enter`, `exit`, `thrown` and `caught`.
    Timed { method: i32 },
    /// The same, with `enterUntimed` and `exitUntimed` for the first two.
    Untimed { method: i32 },
    /// The gate's entry probe, `exitHook`, `thrownHook` and `caught`. These also get the receiver
    /// and the parameters at the zero-based positions in `arguments`, as they were at entry.
    Hook { method: i32, gate: Gate, arguments: [Option<u8>; 2] },
}

/// Which entry probe a hook calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gate {
    /// `enterHook`
    InRequest,
    /// `enterAlways`
    Always,
}

/// What holds for every method of a class.
#[derive(Clone, Copy, Debug)]
pub struct Options<'a> {
    /// The class whose static methods the probes call, in internal form (`java/lang/Probe`).
    pub probe_class: &'a str,
    /// Whether a method may grow past 8,000 bytes, after which HotSpot never compiles it.
    pub allow_huge: bool,
}
