use std::path::PathBuf;
use std::time::Instant;

use prefrank::{Fit, Model, PositionBias, Result};
use prefrank_io::check_model_destination;

use crate::settings_file;
use crate::terminal::say;
use crate::training::TrainingFlags;

#[derive(clap::Args)]
pub struct Flags {
    /// The model file to write; an older one is replaced only once the new one is whole
    #[arg(short, long = "output", value_name = "MODEL")]
    output: PathBuf,
    /// Keep checkpoints in this folder; after a kill, the same command goes on from them
    #[arg(long, value_name = "FOLDER")]
    checkpoint: Option<PathBuf>,
    #[command(flatten)]
    training: TrainingFlags,
}

pub fn run(Flags { output, checkpoint, training }: Flags) -> Result<()> {
    let start = Instant::now();
    let run = |fit: Fit, privacy| {
        let save = |model: &mut Model| {
            model.restrict(privacy);
            model.save(&output)
        };
        match &checkpoint {
            Some(folder) => fit.run_with_checkpoints_until(folder, save),
            None => fit.run().and_then(|mut model| save(&mut model).map(|()| model)),
        }
    };
    let (model, _) = training.with_fit(|inputs| check_model_destination(&output, inputs), run)?;
    if let Some(lines) = position_lines(&model) {
        lines.iter().for_each(say);
    }
    say("settings, as --settings takes them:");
    settings_file::lines(model.settings())?.into_iter().for_each(|line| say(format!("  {line}")));
    say(format!("wrote {} in {:.1} s", output.display(), start.elapsed().as_secs_f64()));
    Ok(())
}

fn position_lines(model: &Model) -> Option<[String; 2]> {
    let curve = model.position_curve()?;
    let last = curve.chances.len() - 1;
    let depths = [0, 1, 2, 4, 9, 19, 49].into_iter().filter(|&depth| depth < last).chain([last]);
    let point =
        |depth: usize| format!("{}: {:.2}", curve.first + depth as f32, curve.chances[depth]);
    let points = depths.map(point).collect::<Vec<_>>().join(", ");
    let treatment = match model.position_bias()? {
        PositionBias::Term => "taken out by a position term",
        PositionBias::Weights => "taken out by inverse propensity weights",
        _ => "left in",
    };
    Some([
        format!("chance of a click by position, against the top: {points}"),
        format!("position bias is {treatment}"),
    ])
}
