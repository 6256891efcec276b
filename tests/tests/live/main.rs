//! Tracing a JVM that is already running: `ps`, `record`, `top`, `start`, `stop` and `status`.
//!
//! Every process that these tests look at or signal is one that they started.

#![forbid(unsafe_code)]

mod desk;
mod load;
mod operator;

mod attaching;
mod budget;
mod clients;
mod compiled_code;
mod fuseki;
mod isolation;
mod levels;
mod recording;
mod rotation;
mod servers;
mod swapping;
mod switching;
mod top;
