use std::path::PathBuf;

use crate::terminal::Terminal;
use prefrank::{Evaluate, Model, Result};
use prefrank_io::{Output, results};

use crate::flags::LogFlags;

#[derive(clap::Args)]
pub struct Flags {
    /// A model file
    model: PathBuf,
    #[command(flatten)]
    options: Evaluate,
    #[command(flatten)]
    test: LogFlags,
    #[command(flatten)]
    output: Output,
}

pub fn run(Flags { model, options, test, output }: Flags) -> Result<()> {
    output.check(&test.paths_and([&model]))?;
    let model = Model::open(model)?;
    let test = test.read(test.reader().for_model(&model))?;
    output.write([Ok(results::figures(&model.evaluate_with(
        &test,
        &options,
        &Terminal::default(),
    )?))])
}
