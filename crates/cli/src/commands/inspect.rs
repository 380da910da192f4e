use crate::terminal::Terminal;
use prefrank::Result;
use prefrank_io::{Output, Summary};

use crate::flags::{LogFlags, id};

#[derive(clap::Args)]
pub struct Flags {
    /// Also show the items, best first, of the sessions with this session, list or user id
    #[arg(long, value_name = "ID", value_parser = id, allow_hyphen_values = true)]
    session: Option<String>,
    #[command(flatten)]
    log: LogFlags,
    #[command(flatten)]
    output: Output,
}

pub fn run(Flags { session, log, output }: Flags) -> Result<()> {
    output.check(&log.logs)?;
    let reading = log.reader().read_files(&log.logs)?;
    output.write([Ok(
        Summary::spelt_for(&reading, session.as_deref(), &Terminal::default())?.frame()
    )])
}
