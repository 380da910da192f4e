use std::path::PathBuf;
use std::time::Instant;

use prefrank::{Fit, Result, Settings};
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
    say(format!("wrote {} in {:.1} s", output.display(), start.elapsed().as_secs_f64()));
    Ok(())
}
