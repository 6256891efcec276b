//! What the JVM calls: the agent's loading and JVMTI's events in [`callbacks`], and the probe
//! class's [`natives`]. Each passes through [`crate::failure::guard`].

#[allow(unsafe_code)]
mod callbacks;
mod lifecycle;
mod method_events;
#[allow(unsafe_code)]
mod natives;
