use std::path::PathBuf;

use crate::terminal::tell;
use clap::ArgGroup;
use prefrank::{Model, Request, Result};
use prefrank_io::{Output, results};

use crate::flags::{ContextFlags, TimeFlag, id};
use crate::terminal::say;

#[derive(clap::Args)]
#[command(group = ArgGroup::new("whom").required(true).multiple(true).arg("context"))]
pub struct Flags {
    /// A model file
    model: PathBuf,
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
}

pub fn run(
    Flags { model, user, item, versus, history, context, time, show, output }: Flags,
) -> Result<()> {
    output.check(&[&model])?;
    let model = Model::open(model)?;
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
