//! Splices probes into Java class files.
