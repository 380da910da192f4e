use std::path::PathBuf;
use std::time::Duration;

use prefrank::log::parse_duration;
use prefrank::{Result, write_atomically};
use prefrank_io::check_model_destination;

use crate::settings_file;
use crate::terminal::say;
use crate::training::TrainingFlags;

#[derive(clap::Args)]
pub struct Flags {
    /// The settings file to write, for `fit --settings`
    #[arg(short, long = "output", value_name = "SETTINGS.toml")]
    output: PathBuf,
    /// About how long to search, as in 90s, 5m or 2h
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = parse_duration)]
    budget: Duration,
    #[command(flatten)]
    training: TrainingFlags,
}

pub fn run(Flags { output, budget, training }: Flags) -> Result<()> {
    let (settings, roles) = training
        .with_fit(|inputs| check_model_destination(&output, inputs), |fit, _| fit.tune(budget))?;
    let text = settings_file::tuned(roles, &settings)?;
    write_atomically(&output, |file| file.write_all(text.as_bytes()))?;
    say(format!("wrote {}", output.display()));
    Ok(())
}
