//! The trace format: its writer and its reader.
