//! Prints what a string of agent options comes to: `settings config=shop.toml,exact`.

use std::process::ExitCode;

use tracecast_control::Settings;

fn main() -> ExitCode {
    let options = std::env::args().nth(1).unwrap_or_default();
    match Settings::from_agent_options(&options) {
        Ok(settings) => {
            for (name, value) in settings.describe().iter().filter(|(name, _)| name != "config") {
                println!("{name} = {value}");
            }
            println!("{:#?}\n{:#?}", settings.hooks, settings.rules);
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("{}", error.render(false));
            ExitCode::FAILURE
        }
    }
}
