//! What is allocated, what lives on, and what the collector does.

mod bytes;
pub mod heap;

pub use bytes::Bytes;
