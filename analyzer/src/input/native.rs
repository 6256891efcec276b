//! What `task=native` has recorded.

use tracecast_trace::{NativeLibrary, NativeUnseen, NativeUsage, NativeWatch};

#[derive(Debug, Default)]
pub struct NativeRecords {
    /// `None` in a trace of another task.
    pub watch: Option<NativeWatch>,
    pub libraries: Vec<NativeLibrary>,
    pub unseen: Vec<NativeUnseen>,
    pub usages: Vec<NativeUsage>,
}
