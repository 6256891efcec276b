//! What the JVM calls: the agent's loading and JVMTI's events in [`callbacks`], the probe
//! class's [`natives`] and the [`listener_natives`]. Each passes through [`crate::failure::guard`].

#[allow(unsafe_code)]
mod callbacks;
mod lifecycle;
#[allow(unsafe_code)]
mod listener_natives;
mod method_events;
#[allow(unsafe_code)]
mod natives;
