//! The `prefrank` command, as a function. It translates flags and holds no logic.

mod commands;
pub mod device;
mod flags;
mod help;
pub mod settings_file;
mod terminal;
mod training;

use std::ffi::OsString;
use std::io::{ErrorKind, Write};

use clap::{CommandFactory, FromArgMatches, Parser};
use prefrank::{Error, Result, message};
use prefrank_store::without_passwords;

use commands::Command;

/// More threads than any machine has cores for only cost memory.
const MAX_THREADS: i64 = 1024;

/// Learns personal rankings from what people did.
#[derive(Parser)]
#[command(name = "prefrank", bin_name = "prefrank", version)]
struct Call {
    #[command(subcommand)]
    command: Command,
    /// How many threads to use [default: one a core]
    #[arg(long, global = true, value_name = "N", help_heading = "Resources")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=MAX_THREADS))]
    threads: Option<u16>,
}

/// Runs the command that `arguments` spell, the program's name first. Returns the exit status:
/// 0 done, 1 failed, 2 wrong call, 130 interrupted.
///
/// Only `serve` handles signals. Otherwise Ctrl-C ends the process, which is safe since files are
/// only ever replaced whole.
pub fn run(arguments: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> u8 {
    let matches = help::shortened(Call::command()).try_get_matches_from(arguments);
    let call = match matches.and_then(|matches| Call::from_arg_matches(&matches)) {
        Ok(call) => call,
        Err(message) => {
            let (text, shown) = (message.to_string(), without_passwords(&message.to_string()));
            // Help that is piped to a reader who has left is no failure.
            let _ = if shown == text {
                message.print()
            } else {
                std::io::stderr().write_all(shown.as_bytes())
            };
            return message.exit_code() as u8;
        }
    };
    match call.run() {
        Ok(()) => 0,
        Err(Error::File { cause, .. }) if cause.kind() == ErrorKind::BrokenPipe => 0,
        Err(error) => {
            terminal::tell(&message!("error: ", (error.message())));
            match error {
                Error::Usage(_) => 2,
                Error::Interrupted => 130,
                _ => 1,
            }
        }
    }
}

/// The long flags of a command, spelt with underscores.
pub fn options_of(command: &str) -> Vec<String> {
    let mut call = Call::command();
    call.build();
    let flags = call.find_subcommand(command).into_iter().flat_map(clap::Command::get_arguments);
    flags.filter_map(|flag| Some(flag.get_long()?.replace('-', "_"))).collect()
}

/// At most a few threads a core of those `asked` for: idle ones spin, and no result depends on
/// their number.
pub fn useful_threads(asked: usize) -> usize {
    std::thread::available_parallelism().map_or(asked, |cores| asked.min(4 * cores.get()))
}

impl Call {
    fn run(self) -> Result<()> {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(useful_threads(self.threads.unwrap_or(0).into()))
            .build();
        let pool = pool.map_err(|error| Error::input(format!("{error}; give fewer --threads")))?;
        pool.install(|| self.command.run())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_two_flags_collide() {
        <super::Call as clap::CommandFactory>::command().debug_assert();
    }
}
