use std::path::PathBuf;

use prefrank::{Model, Result, Variety};
use prefrank_io::{Output, results};

use crate::flags::LogFlags;
use crate::terminal::say;

#[derive(clap::Args)]
pub struct Flags {
    /// A model file
    model: PathBuf,
    #[command(flatten)]
    variety: Variety,
    #[command(flatten)]
    log: LogFlags,
    #[command(flatten)]
    output: Output,
}

pub fn run(Flags { model, variety, log, output }: Flags) -> Result<()> {
    output.check(&log.paths_and([&model]))?;
    let model = Model::open(model)?;
    let log = log.read(log.reader().remembering(model.roles()).for_ranking())?;
    let ranked = model.rank_with(&log, &variety)?;
    ranked.notices.iter().for_each(say);
    output.write(results::rankings(&ranked.lists, model.is_calibrated()))
}
