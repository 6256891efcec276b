//! The agent's core, on real JVMs. The programs are in `java-harness/programs`.
//!
//! With `--nocapture`, the tests that measure something print their figures.

mod archives;
mod bytecode;
mod bytecode_counts;
mod counts;
mod cpu_time;
mod detours;
mod faults;
mod jdbc;
mod jdk_classes;
mod languages;
mod loaders;
mod losses;
mod method_events;
mod other_agents;
mod process;
mod revelation;
mod sampling;
mod selection;
mod stack;
mod start_up;
mod untimed;
mod virtual_threads;
