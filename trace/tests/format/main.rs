//! The writer and the reader, with no JVM.

mod items;
mod properties;
mod stored;
