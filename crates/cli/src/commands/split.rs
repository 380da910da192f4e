use std::path::PathBuf;

use prefrank::settings::Validation;
use prefrank::{Error, Result, Split};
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
    match by {
        Some(Validation::None) => return Err(Error::Usage("--by is time, last or random".into())),
        Some(Validation::Last) if test_share.is_some() => {
            return Err(Error::Usage(
                "--by last holds out one time a user, so --test-share cannot apply".into(),
            ));
        }
        _ => {}
    }
    let usual = Split::default();
    let split =
        Split { by, share: test_share.unwrap_or(usual.share), seed: seed.unwrap_or(usual.seed) };
    let SplitFiles { report, by, files } = split_files(&log.reader(), &log.logs, &split, &output)?;
    report.lines().into_iter().for_each(say);
    if test_share.is_some() && by == Validation::Last {
        say(
            "a cut in time leaves too few known users, so --test-share had no effect; --by time insists",
        );
    }
    if seed.is_some() && by != Validation::Random {
        say("--seed had no effect: only --by random draws");
    }
    let [train, test] = files.map(|(path, rows)| format!("{rows} rows in {}", path.display()));
    say(format!("split by {by}: {train}, {test}"));
    Ok(())
}
