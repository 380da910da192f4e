use prefrank::Result;
use prefrank_io::{Output, Summary};

use crate::flags::LogFlags;

#[derive(clap::Args)]
pub struct Flags {
    #[command(flatten)]
    log: LogFlags,
    #[command(flatten)]
    output: Output,
}

pub fn run(Flags { log, output }: Flags) -> Result<()> {
    output.check(&log.logs)?;
    let reading = log.reader().read_files(&log.logs)?;
    output.write([Ok(Summary::of(&reading).frame())])
}
