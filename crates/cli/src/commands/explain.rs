use std::path::PathBuf;

use clap::ArgGroup;
use prefrank::{Error, Model, Request, Result};
use prefrank_io::{Dialect, Output, results};

use crate::flags::{ContextFlags, LogFlags, TimeFlag, id};
use crate::terminal::{say, tell};

#[derive(clap::Args)]
#[command(group = ArgGroup::new("whom").required(true).multiple(true).arg("context"))]
pub struct Flags {
    /// A model file
    model: PathBuf,
    /// The log that `rank` is given, for --list
    #[arg(value_name = "LOG", requires = "list")]
    logs: Vec<PathBuf>,
    /// Explain the score that `rank` gives in this list of LOG
    #[arg(long, value_name = "ID", value_parser = id, allow_hyphen_values = true, group = "whom")]
    #[arg(requires = "logs", conflicts_with_all = ["user", "history", "context", "moment", "show"])]
    list: Option<String>,
    /// The user's id
    #[arg(long, value_name = "ID", value_parser = id, allow_hyphen_values = true, group = "whom")]
    user: Option<String>,
    /// The item whose score is explained
    #[arg(long, value_name = "ID", value_parser = id, allow_hyphen_values = true)]
    item: String,
    /// Explain the margin over this item, and give the chance that the user prefers the first
    #[arg(long, value_name = "ID", value_parser = id, allow_hyphen_values = true)]
    versus: Option<String>,
    /// An item liked since the fit; repeat it, the oldest first
    #[arg(long, value_name = "ITEM", value_parser = id, allow_hyphen_values = true, group = "whom")]
    history: Vec<String>,
    #[command(flatten)]
    context: ContextFlags,
    #[command(flatten)]
    time: TimeFlag,
    /// Attributes of the past items to add to the output
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    show: Vec<String>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    dialect: Dialect,
}

pub fn run(flags: Flags) -> Result<()> {
    let Flags {
        model,
        logs,
        list,
        dialect,
        user,
        item,
        versus,
        history,
        context,
        time,
        show,
        output,
    } = flags;
    let log = LogFlags { logs, roles: Default::default(), dialect };
    output.check(&log.paths_and([&model]))?;
    let model = Model::open(model)?;
    if let Some(list) = list {
        let log = log.read(log.reader().for_model(&model).for_ranking())?;
        let explanation = model.explain_ranking(&log, &list, &item, versus.as_deref())?;
        return output.write([results::explanation(&explanation, &model, &[])]);
    }
    if log.dialect != Dialect::default() {
        return Err(Error::usage("a file's spelling applies only to the LOG of --list"));
    }
    if let Some(notice) = results::unknown_users(&model, &user) {
        say(notice);
    }
    let ask = model.ask(&Request {
        history,
        context: context.values()?,
        time: time.value(&model)?,
        ..Request::default()
    })?;
    ask.notices().iter().for_each(tell);
    let explanation = ask.explain(&user.unwrap_or_default(), &item, versus.as_deref())?;
    output.write([results::explanation(&explanation, &model, &show)])
}
