//! Simulates a model file and prints the forecast as JSON: `simulate FILE [REQUESTS]`.

use std::error::Error;
use std::path::Path;
use std::process::ExitCode;

use tracecast_simulator::{Model, RunOptions, simulate};

fn forecast() -> Result<String, Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let file = arguments.next().ok_or("usage: simulate FILE [REQUESTS]")?;
    let mut options = RunOptions::default();
    if let Some(requests) = arguments.next() {
        options.requests = requests.parse()?;
    }
    let model = Model::read(Path::new(&file)).map_err(|error| error.render(false))?;
    Ok(serde_json::to_string_pretty(&simulate(&model, &options)?)?)
}

fn main() -> ExitCode {
    match forecast() {
        Ok(json) => println!("{json}"),
        Err(error) => {
            eprintln!("{error}");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}
