//! Writes a method's new `Code` attribute.
//!
//! `survey` finds the places for probes, `body` walks the code and calls on `probes`, `counting` and
//! `exits` to emit them through the `assembler`, and `attribute` writes the result with its tables
//! relocated.

mod assembler;
mod attribute;
mod body;
mod constants;
mod counting;
mod debug_tables;
mod exits;
mod frame_writer;
mod offsets;
mod probes;
mod survey;

pub(crate) use body::{Outcome, Splicer};
pub(crate) use constants::Constants;
