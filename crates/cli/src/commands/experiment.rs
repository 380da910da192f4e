use prefrank::{Experiment, Result};
use prefrank_io::{Output, results};

use crate::flags::LogFlags;
use crate::terminal::Terminal;

#[derive(clap::Args)]
pub struct Flags {
    #[command(flatten)]
    experiment: Experiment,
    #[command(flatten)]
    log: LogFlags,
    #[command(flatten)]
    output: Output,
}

pub fn run(Flags { experiment, log, output }: Flags) -> Result<()> {
    output.check(&log.logs)?;
    let log = log.read(log.reader().for_experiment(&experiment)?)?;
    output.write([Ok(results::experiment(&experiment.measure(&log, &Terminal::default())?))])
}
