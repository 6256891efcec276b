//! The analyses and the command, on traces whose right figures are known by construction.

mod collector;
mod command_line;
mod damage;
mod diff;
mod export;
mod fleet;
mod forecast;
mod metrics;
mod naming;
mod paper;
mod phases;
mod sampling;
mod script;
mod terminal;
mod trees;
mod waits;
mod why;
