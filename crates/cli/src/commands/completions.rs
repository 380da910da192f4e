use std::io::Write;

use clap::CommandFactory;
use clap_complete::Shell;
use prefrank::{Error, Result};

use crate::Call;

#[derive(clap::Args)]
pub struct Flags {
    /// The shell to write the script for
    shell: Shell,
}

pub fn run(Flags { shell }: Flags) -> Result<()> {
    // `generate` would panic if the reader left.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Call::command(), "prefrank", &mut script);
    std::io::stdout().write_all(&script).map_err(Error::at("standard output"))
}
