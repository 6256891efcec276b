//! The subcommands: each file has one's arguments and the layout of its text.

use anyhow::Result;

macro_rules! commands {
    ($($module:ident $variant:ident,)*) => {
        #[derive(clap::Subcommand)]
        pub enum Command {
            $($variant($module::Arguments),)*
        }

        impl Command {
            pub fn run(self) -> Result<()> {
                match self {
                    $(Self::$variant(arguments) => arguments.run(),)*
                }
            }
        }
    };
}

mod agent_path;
mod assumptions;
mod capacity;
mod completions;
mod diff;
mod export;
pub mod info;
mod man;
mod memory;
mod methods;
mod model;
mod native;
mod phases;
mod profile;
mod ps;
mod record;
mod report;
mod run;
mod simulate;
pub mod slow;
mod start;
mod status;
mod stop;
mod suggestions;
mod summary;
mod threads;
mod top;
mod tree;
mod validate;
pub mod why;

commands! {
    run Run,
    record Record,
    top Top,
    ps Ps,
    start Start,
    stop Stop,
    status Status,
    agent_path AgentPath,
    info Info,
    summary Summary,
    tree Tree,
    methods Methods,
    profile Profile,
    slow Slow,
    why Why,
    threads Threads,
    native Native,
    phases Phases,
    memory Memory,
    model Model,
    simulate Simulate,
    capacity Capacity,
    validate Validate,
    report Report,
    diff Diff,
    export Export,
    completions Completions,
    man Man,
}
