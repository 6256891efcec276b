//! The types in a method's local variables and on its operand stack.
//!
//! A probe that may fail needs a handler, a handler needs a stack map frame, and that frame must
//! state what the verifier believes at that instruction. So the splicer follows the verifier: it
//! takes the types at each jump target from the method's own frames, and steps from there. No types
//! are ever merged, which is why no other class is needed.

mod budget;
mod frames;
pub(crate) mod inference;
mod machine;
mod marks;
pub(crate) mod stack_map;
mod types;

pub(crate) use budget::Budget;
pub(crate) use frames::{Frame, Frames};
pub(crate) use machine::Machine;
pub(crate) use marks::{Mark, Marks};
pub(crate) use types::{Known, Type};
