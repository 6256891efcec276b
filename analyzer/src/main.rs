//! The `tracecast` command.

#![forbid(unsafe_code)]

fn main() -> std::process::ExitCode {
    tracecast_analyzer::cli::main()
}
