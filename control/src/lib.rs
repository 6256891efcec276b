//! Settings, method patterns and rules, shared by the agent and the command.

pub mod hook;
