use std::path::PathBuf;

use prefrank::{Model, ModelView, Result, Rules, Variety};
use prefrank_io::{Output, results};

use crate::flags::LogFlags;
use crate::terminal::say;

const CAP: &str =
    "Items past this many with one value of an attribute go to the end, as in chain=2";

#[derive(clap::Args)]
#[command(mut_arg("cap", |cap| cap.help(CAP)))]
pub struct Flags {
    /// A model file
    model: PathBuf,
    #[command(flatten)]
    variety: Variety,
    #[command(flatten)]
    rules: Rules,
    #[command(flatten)]
    log: LogFlags,
    #[command(flatten)]
    output: Output,
}

pub fn run(Flags { model, variety, rules, log, output }: Flags) -> Result<()> {
    output.check(&log.paths_and([&model]))?;
    let model = Model::open(model)?;
    let log = log.read(log.reader().for_model(&model).for_ranking())?;
    let ranked = ModelView::from(&model).rank(&log, &variety, &rules)?;
    ranked.notices.iter().for_each(say);
    output.write(results::rankings(&rules, &ranked.lists, model.is_calibrated()))
}
