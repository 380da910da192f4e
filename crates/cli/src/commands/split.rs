use std::path::PathBuf;

use prefrank::settings::Validation;
use prefrank::{Result, Split};
use prefrank_io::{SplitFiles, split_files};

use crate::flags::LogFlags;
use crate::terminal::say;

#[derive(clap::Args)]
pub struct Flags {
    /// The folder to write `train` and `test` into
    #[arg(short, long = "output", value_name = "DIR")]
    output: PathBuf,
    /// `time`, `last` (each user's last event) or `random` [default: as `fit` validates]
    #[arg(long, visible_alias = "validation", value_name = "METHOD", hide_possible_values = true)]
    by: Option<Validation>,
    /// The share of the positives to hold out by `time` or `random` [default: 0.2]
    #[arg(long, value_name = "SHARE")]
    test_share: Option<f64>,
    /// Starts the draws of `random`
    #[arg(long)]
    seed: Option<u64>,
    #[command(flatten)]
    log: LogFlags,
}

pub fn run(Flags { output, by, test_share, seed, log }: Flags) -> Result<()> {
    let split = Split::asked(by, test_share, seed)?;
    let SplitFiles { report, by, files } = split_files(&log.reader(), &log.logs, &split, &output)?;
    report.lines().into_iter().for_each(say);
    if test_share.is_some() && by == Validation::Last {
        say(Split::SHARE_UNUSED);
    }
    if seed.is_some() && by != Validation::Random {
        say("--seed had no effect: only --by random draws");
    }
    let [train, test] = files.map(|(path, rows)| format!("{rows} rows in {}", path.display()));
    say(format!("split by {by}: {train}, {test}"));
    Ok(())
}
