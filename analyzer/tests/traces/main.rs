//! The analyses and the command, on traces whose right figures are known by construction.

mod absurd;
mod collector;
mod command_line;
mod damage;
mod diff;
mod every_command;
mod export;
mod fleet;
mod forecast;
mod limits;
mod metrics;
mod naming;
mod nonsense;
mod one_reading;
mod paper;
mod phases;
mod sampled_trees;
mod sampled_waits;
mod sampling;
mod script;
mod script_samples;
mod terminal;
mod trees;
mod waits;
mod why;
