//! Splices probes into Java class files.
//!
//! [`ClassFile`] is a cheap, borrowed view from which a caller decides on a [`Plan`] for each
//! method, and [`rewrite`] carries the plans out. The splicer only appends to the constant pool,
//! copies what it does not touch, and never needs to see another class.
//!
//! The folders follow the data: `view` reads a class, `flow` works out the verifier's types at each
//! instruction, and `splice` writes the new method bodies.

#![forbid(unsafe_code)]

mod bytes;
mod flow;
mod malformed;
mod names;
mod parameter_names;
mod plan;
mod rewrite;
mod skip;
mod splice;
mod view;
mod wrap;

pub use malformed::Malformed;
pub use names::{decode_name, encode_name, rename_class};
pub use parameter_names::{Parameter, ParameterNames, RestoreError};
pub use plan::{CallProbe, Gate, Options, Plan};
pub use rewrite::{Rewritten, reassemble, rewrite};
pub use skip::SkipReason;
pub use view::{
    Access, CallKind, CallSite, ClassFile, MemberRef, Method, loops, unconditional_calls,
};
pub use wrap::{LeftNative, WrapOptions, Wrapped, wrap_natives};
