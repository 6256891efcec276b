//! The agent in real containers, from `java-harness/`, judged by what the command then shows.

#![forbid(unsafe_code)]

mod client;
mod harness;
mod postgres;
mod recording;
mod visit;

mod bottlenecks;
mod following;
mod forecast;
mod frameworks;
mod hook_rows;
mod listeners;
mod locks;
mod naming;
mod remote_calls;
mod routes;
mod servlets;
mod trade;
mod waits;
