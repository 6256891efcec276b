//! What the end-to-end tests are made of: a real JVM, the built agent, the built command.
//!
//! ```text
//! on_each_jdk(8, |jdk| {
//!     let trace = jdk.program("Recursion").agent("root=Recursion::request").run().trace();
//!     trace.tree().assert_is("
//!         Recursion::request 1
//!           Recursion::fibonacci 1
//!     ");
//! });
//! ```
//!
//! Whatever goes wrong is a panic that shows the command and its output.

#![forbid(unsafe_code)]

mod frameworks;
mod jdk;
mod jvm;
mod process;
mod product;
mod programs;
mod servers;
mod trace;
mod tree;

pub use frameworks::{framework_class_path, quarkus_jar};
pub use jdk::{Jdk, on_each_jdk, on_newest_jdk, skip};
pub use jvm::{Jvm, Run, Running};
pub use process::{Output, Process, run};
pub use product::{agent, repository, scratch, target, tracecast};
pub use programs::{compile, library, sources};
pub use servers::{QUICK, Server, harness, jar};
pub use trace::{Trace, assert_contains, number};
pub use tree::{Node, Tree};
