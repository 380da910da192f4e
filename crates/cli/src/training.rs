//! What `fit`, `tune` and `compare` share: the flags, and everything up to a [`Fit`] that is ready to run.

use std::path::PathBuf;

use prefrank::log::Roles;
use prefrank::{Fit, Result, Settings};

use crate::device::DeviceFlags;
use crate::flags::{LogFlags, TableFlags};
use crate::settings_file;
use crate::terminal::{Terminal, say};

#[derive(clap::Args)]
pub struct TrainingFlags {
    /// A TOML file with these flags as keys; flags win
    #[arg(long = "settings", value_name = "FILE.toml")]
    settings_file: Option<PathBuf>,
    #[command(flatten, next_help_heading = "Training")]
    settings: Settings,
    #[command(flatten)]
    tables: TableFlags,
    #[command(flatten, next_help_heading = None)]
    log: LogFlags,
    #[command(flatten)]
    device: DeviceFlags,
}

impl TrainingFlags {
    /// Checks the settings, and the outputs against the inputs, reads those, and hands the fit to `run`.
    pub fn with_fit<T>(
        self,
        check_outputs: impl FnOnce(&[&PathBuf]) -> Result<()>,
        run: impl FnOnce(Fit) -> Result<T>,
    ) -> Result<(T, Roles)> {
        let Self { settings_file, mut settings, mut tables, mut log, mut device } = self;
        if let Some(path) = &settings_file {
            settings_file::apply(path, &mut settings, &mut device, &mut tables, &mut log)?;
        }
        settings.check()?;
        check_outputs(&log.paths_and(tables.paths().chain(&settings_file)))?;
        let device = device.open()?;
        let (flags, log) = (&log, log.read(log.reader())?);
        let [item_table, user_table] = tables.read(&flags.roles, &flags.dialect, Some(&log))?;
        let (users, items) = (log.users.ids().len(), log.items.ids().len());
        say(format!("read {} rows: {users} users, {items} items", log.len()));
        let terminal = Terminal::default();
        let mut fit =
            Fit::new(&log).settings(settings).observer(&terminal).device(device.as_deref());
        if let Some(table) = item_table {
            fit = fit.items(table);
        }
        if let Some(table) = user_table {
            fit = fit.user_attributes(table);
        }
        Ok((run(fit)?, log.roles.clone()))
    }
}
