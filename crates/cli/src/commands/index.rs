use std::path::PathBuf;

use prefrank::{Model, Result};

use crate::terminal::say;

#[derive(clap::Args)]
pub struct Flags {
    /// A model file; the index is written beside it, with .index added to the name
    model: PathBuf,
}

pub fn run(Flags { model: path }: Flags) -> Result<()> {
    let mut model = Model::open(&path)?;
    say(model.build_index()?.to_string());
    model.save_index(&path)
}
