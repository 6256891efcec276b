//! The processes that a task runs: the command, the programs of `java-harness/`, and the peers.

#[macro_use]
mod process;

mod app;
mod jvm;
pub mod load;
pub mod peers;
pub mod product;
mod run;
pub mod scripts;
mod server;

pub use app::{App, jdbc_url, start_database};
pub use jvm::{Jdk, Jvm};
pub use process::{Execute, Timed, alongside, since_1970};
pub use run::Run;
pub use server::Server;
