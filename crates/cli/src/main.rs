//! The `prefrank` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    prefrank_cli::run(std::env::args_os()).into()
}
