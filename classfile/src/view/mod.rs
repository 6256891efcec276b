//! Borrowed views of a class file's parts.

mod access;
pub(crate) mod annotation;
pub(crate) mod attribute;
mod call_site;
mod class;
pub(crate) mod code;
pub(crate) mod descriptor;
mod flow;
mod inspect;
pub(crate) mod instruction;
mod links;
pub(crate) mod opcode;
pub(crate) mod pool;
pub(crate) mod references;

pub use access::Access;
pub use call_site::CallSite;
pub use class::{ClassFile, Method};
pub use flow::{loops, unconditional_calls};
pub use inspect::{CallKind, MemberRef};
