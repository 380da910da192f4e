use std::path::PathBuf;

use prefrank::{Model, Request, Result};
use prefrank_io::{Output, results};

use crate::flags::{ContextFlags, TimeFlag, id};
use crate::terminal::say;

#[derive(clap::Args)]
pub struct Flags {
    /// A model file
    model: PathBuf,
    /// Items' ids; put -- before one that starts with a dash
    #[arg(required = true, value_name = "ITEM", value_parser = id, allow_negative_numbers = true)]
    items: Vec<String>,
    /// The length of a list
    #[arg(short, default_value_t = Request::default().k)]
    k: usize,
    /// Keep users who have already acted on the item
    #[arg(long)]
    include_seen: bool,
    /// Keep only users who have liked the item, the likeliest to want it again first
    #[arg(long)]
    only_seen: bool,
    #[command(flatten)]
    context: ContextFlags,
    #[command(flatten)]
    time: TimeFlag,
    #[command(flatten)]
    output: Output,
}

pub fn run(
    Flags { model, items, k, include_seen, only_seen, context, time, output }: Flags,
) -> Result<()> {
    output.check(&[&model])?;
    let model = Model::open(model)?;
    let ask = model.ask(&Request {
        k,
        include_seen,
        only_seen,
        context: context.values()?,
        time: time.value(&model)?,
        ..Request::default()
    })?;
    let (frame, notices) = results::audience(&ask, &items)?;
    notices.into_iter().for_each(say);
    output.write([Ok(frame)])
}
