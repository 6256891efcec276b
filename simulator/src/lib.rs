//! The model file and the discrete-event engine.
