use prefrank::{Error, Model, Result};
use prefrank_io::{Output, Summary};

use crate::flags::{LogFlags, id};
use crate::terminal::Terminal;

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
    if let [path] = &log.logs[..]
        && Model::is_model_file(path)
    {
        if session.is_some() {
            return Err(Error::usage("--session applies to a log, and this is a model"));
        }
        log.reader().check_idle()?;
        return output.write([Ok(Summary::of_model(&Model::open(path)?).frame())]);
    }
    let reading = log.reader().read_files(&log.logs)?;
    output.write([Ok(Summary::of(&reading, session.as_deref(), &Terminal::default())?.frame())])
}
