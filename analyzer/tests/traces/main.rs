//! The analyses and the command, on traces whose right figures are known by construction.

mod command_line;
mod damage;
mod forecast;
mod metrics;
mod naming;
mod paper;
mod phases;
mod sampling;
mod script;
mod trees;
mod waits;
mod why;
