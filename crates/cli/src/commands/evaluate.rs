use std::path::PathBuf;

use prefrank::{Evaluate, Figure, Model, Result};
use prefrank_io::{Output, results};

use crate::flags::{LogFlags, TimeFlag};
use crate::terminal::Terminal;

#[derive(clap::Args)]
pub struct Flags {
    /// A model file
    model: PathBuf,
    #[command(flatten)]
    options: Evaluate,
    /// Also measure this model, and give the differences with paired intervals
    #[arg(long, value_name = "MODEL")]
    versus: Option<PathBuf>,
    /// Fail if NDCG is clearly worse than that of --versus
    #[arg(long, requires = "versus")]
    no_worse: bool,
    #[command(flatten)]
    time: TimeFlag,
    #[command(flatten)]
    test: LogFlags,
    #[command(flatten)]
    output: Output,
}

pub fn run(
    Flags { model, mut options, versus, no_worse, time, test, output }: Flags,
) -> Result<()> {
    output.check(&test.paths_and(versus.iter().chain([&model])))?;
    let model = Model::open(model)?;
    let other = versus.map(Model::open).transpose()?;
    let test = test.read(test.reader().for_model(&model).also_for(other.as_ref()))?;
    options.request.time = time.value(&model)?;
    let figures = match other {
        Some(other) => model.evaluate_versus(&other, &test, &options, &Terminal::default())?,
        None => model.evaluate_with(&test, &options, &Terminal::default())?,
    };
    output.write([Ok(results::figures(&figures))])?;
    if no_worse { Figure::check_no_worse(&figures) } else { Ok(()) }
}
