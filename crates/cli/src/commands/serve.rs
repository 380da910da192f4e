use std::path::PathBuf;

use prefrank::Result;
use prefrank_server::Server;

use crate::terminal::say;

#[derive(clap::Args)]
pub struct Flags {
    /// A model file; a new one in its place is picked up
    model: PathBuf,
    /// The address to listen on; any but loopback needs a token
    #[arg(long, default_value = "127.0.0.1")]
    host: String,
    /// With 0, the system picks one
    #[arg(long, default_value_t = 8080)]
    port: u16,
    /// A file with the bearer token that requests must carry [default: $PREFRANK_TOKEN]
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// Build and use no index, however large the catalogue
    #[arg(long)]
    exact: bool,
}

pub fn run(Flags { model, host, port, token_file, exact }: Flags) -> Result<()> {
    let token = match token_file {
        Some(file) => Some(prefrank_io::read_text(&file)?),
        None => std::env::var_os("PREFRANK_TOKEN").map(|token| token.to_string_lossy().into()),
    };
    Server { model, host, port, token, exact }.run(|line| say(line))
}
