//! The JVMTI agent, libtracecast.so.
