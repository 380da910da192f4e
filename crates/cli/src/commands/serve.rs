use std::path::PathBuf;
use std::time::Duration;

use prefrank::log::parse_duration;
use prefrank::{Error, Result};
use prefrank_server::{Events, Server, Variant};
use prefrank_store::Address;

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
    #[command(flatten)]
    events: EventFlags,
    #[command(flatten)]
    variant: VariantFlags,
}

#[derive(clap::Args)]
#[command(about = None, long_about = None, next_help_heading = "An A/B test")]
struct VariantFlags {
    /// A second model file, b; each user or session always gets the same one of the two
    #[arg(long, value_name = "MODEL")]
    variant: Option<PathBuf>,
    /// The share of users who get b
    #[arg(long, value_name = "SHARE", default_value_t = 0.5, requires = "variant")]
    variant_share: f64,
    /// Another number parts the users anew, for the next test
    #[arg(long, value_name = "N", default_value_t = 0, requires = "variant")]
    variant_seed: u64,
}

#[derive(clap::Args)]
#[command(about = None, long_about = None, next_help_heading = "Live events")]
struct EventFlags {
    /// Take events, items and erasures, and keep them here: sqlite:FILE or
    /// postgres://USER@HOST/DATABASE
    #[arg(long, value_name = "STORE")]
    events: Option<String>,
    /// A file with a second token, which those calls must carry [default: $PREFRANK_WRITE_TOKEN]
    #[arg(long, value_name = "FILE", requires = "events")]
    write_token_file: Option<PathBuf>,
    /// Delete events that are older than this, as in 90d [default: keep all]
    #[arg(long, value_name = "DURATION", value_parser = parse_duration, requires = "events")]
    retain: Option<Duration>,
    /// Refuse events once the model lacks this many; each is held in memory
    #[arg(long, value_name = "N", default_value_t = 5_000_000, requires = "events")]
    max_events: u64,
}

pub fn run(Flags { model, host, port, token_file, exact, events, variant }: Flags) -> Result<()> {
    let token = token(token_file, "PREFRANK_TOKEN")?;
    let VariantFlags { variant, variant_share: share, variant_seed: seed } = variant;
    let variant = variant.map(|model| Variant { model, share, seed });
    let events = events.resolved()?;
    Server { model, host, port, token, exact, events, variant }.run(|line| say(line))
}

impl EventFlags {
    fn resolved(self) -> Result<Option<Events>> {
        let Self { events: Some(store), write_token_file, retain, max_events } = self else {
            return Ok(None);
        };
        let wrong = || Error::usage("--events is sqlite:FILE or postgres://USER@HOST/DATABASE");
        let address = Address::parse(store)?.ok_or_else(wrong)?;
        if retain.is_some_and(|age| age.is_zero()) {
            return Err(Error::usage(
                "--retain 0 would delete every event; leave it out to keep all",
            ));
        }
        let write_token = token(write_token_file, "PREFRANK_WRITE_TOKEN")?;
        Ok(Some(Events { address, write_token, retain, max_events }))
    }
}

fn token(file: Option<PathBuf>, variable: &str) -> Result<Option<String>> {
    match file {
        Some(file) => prefrank_io::read_text(&file).map(Some),
        None => Ok(std::env::var_os(variable).map(|token| token.to_string_lossy().into())),
    }
}
