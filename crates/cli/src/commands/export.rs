use std::path::PathBuf;

use prefrank::{Model, Result};

use crate::terminal::say;

#[derive(clap::Args)]
pub struct Flags {
    /// A model file
    model: PathBuf,
    /// The folder to write into
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

pub fn run(Flags { model, folder }: Flags) -> Result<()> {
    for path in prefrank_io::export(&Model::open(model)?, &folder)? {
        say(format!("wrote {}", path.display()));
    }
    Ok(())
}
