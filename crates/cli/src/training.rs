//! What `fit`, `tune` and `compare` share: the flags, and everything up to a [`Fit`] that is ready
//! to run.

use std::path::PathBuf;

use prefrank::log::Roles;
use prefrank::{Fit, Privacy, Result, Settings};
use prefrank_io::{FitInputs, Source};

use crate::device::DeviceFlags;
use crate::flags::{LogFlags, TableFlags};
use crate::settings_file;
use crate::terminal::Terminal;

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
    /// As [`FitInputs::with_fit`], with the settings file under the flags. `run` also gets the
    /// privacy of the data.
    pub fn with_fit<T>(
        self,
        check_outputs: impl FnOnce(&[&PathBuf]) -> Result<()>,
        run: impl FnOnce(Fit, Privacy) -> Result<T>,
    ) -> Result<(T, Roles)> {
        let Self { settings_file, mut settings, mut tables, mut log, mut device } = self;
        if let Some(path) = &settings_file {
            settings_file::apply(path, &mut settings, &mut device, &mut tables, &mut log)?;
        }
        let LogFlags { logs, roles, dialect } = log;
        let inputs =
            FitInputs { log: Source::Files(logs), roles, dialect, tables: tables.into(), settings };
        let check = |inputs: Vec<&PathBuf>| {
            check_outputs(&inputs.into_iter().chain(&settings_file).collect::<Vec<_>>())
        };
        let privacy = inputs.privacy();
        let (result, roles, _) = inputs.with_fit(
            &Terminal::default(),
            check,
            || device.open(),
            |fit| run(fit, privacy),
        )?;
        Ok((result, roles))
    }
}
