use std::path::PathBuf;
use std::time::Instant;

use prefrank::{Fit, Model, PositionBias, Result, Settings};
use prefrank_io::check_destination;

use crate::flags::{LogFlags, TableFlags};
use crate::settings_file;
use crate::terminal::{Terminal, say};

#[derive(clap::Args)]
pub struct Flags {
    /// The model file to write; an older one is replaced only once the new one is whole
    #[arg(short, long = "output", value_name = "MODEL")]
    output: PathBuf,
    /// A TOML file with these flags as keys; flags win
    #[arg(long = "settings", value_name = "FILE.toml")]
    settings_file: Option<PathBuf>,
    #[command(flatten, next_help_heading = "Training")]
    settings: Settings,
    #[command(flatten)]
    tables: TableFlags,
    #[command(flatten, next_help_heading = None)]
    log: LogFlags,
}

pub fn run(
    Flags { output, settings_file, mut settings, mut tables, mut log }: Flags,
) -> Result<()> {
    let start = Instant::now();
    if let Some(path) = &settings_file {
        settings_file::apply(path, &mut settings, &mut tables, &mut log)?;
    }
    check_destination(&output, &log.paths_and(tables.paths().chain(&settings_file)))?;
    let [item_table, user_table] = tables.read(&log)?;
    let log = log.read(log.reader())?;
    let (users, items) = (log.users.ids().len(), log.items.ids().len());
    say(format!("read {} rows: {users} users, {items} items", log.len()));
    let mut fit = Fit::new(&log).settings(settings);
    if let Some(table) = item_table {
        fit = fit.items(table);
    }
    if let Some(table) = user_table {
        fit = fit.user_attributes(table);
    }
    let model = fit.observer(&Terminal::default()).run()?;
    model.save(&output)?;
    position_lines(&model).into_iter().flatten().for_each(say);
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
        PositionBias::None => "left in",
    };
    Some([
        format!("chance of a click by position, against the top: {points}"),
        format!("position bias is {treatment}"),
    ])
}
