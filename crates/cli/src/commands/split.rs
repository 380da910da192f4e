use std::path::PathBuf;

use prefrank::Result;
use prefrank_io::{SplitFiles, SplitOptions, split_files};

use crate::flags::LogFlags;
use crate::terminal::{Terminal, say};

#[derive(clap::Args)]
pub struct Flags {
    /// The folder to write `train` and `test` into
    #[arg(short, long = "output", value_name = "DIR")]
    output: PathBuf,
    #[command(flatten)]
    options: SplitOptions,
    #[command(flatten)]
    log: LogFlags,
}

pub fn run(Flags { output, options, log }: Flags) -> Result<()> {
    let SplitFiles { report, by, files } =
        split_files(&log.reader(), &log.logs, &options, &output)?;
    report.tell(&Terminal::default());
    let [train, test] = files.map(|(path, rows)| format!("{rows} rows in {}", path.display()));
    say(format!("split by {by}: {train}, {test}"));
    Ok(())
}
