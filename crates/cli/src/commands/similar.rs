use std::path::PathBuf;

use prefrank::{Model, Result};
use prefrank_io::{Output, results};

use crate::flags::{RequestFlags, id};
use crate::terminal::say;

#[derive(clap::Args)]
#[command(mut_arg("include_seen", |flag| flag.hide(true).conflicts_with("items")))]
#[command(mut_arg("only_seen", |flag| flag.hide(true).conflicts_with("items")))]
#[command(mut_arg("exact", |flag| flag.help("Similar items are always found exactly")))]
pub struct Flags {
    /// A model file
    model: PathBuf,
    /// Items' ids; put -- before one that starts with a dash
    #[arg(required = true, value_name = "ITEM", value_parser = id, allow_negative_numbers = true)]
    items: Vec<String>,
    /// List what is taken in the same order or session, not what is alike
    #[arg(long)]
    together: bool,
    #[command(flatten)]
    asked: RequestFlags,
    #[command(flatten)]
    output: Output,
}

pub fn run(Flags { model, items, together, asked, output }: Flags) -> Result<()> {
    output.check(&asked.paths_and([&model]))?;
    let model = Model::open(model)?;
    let ask = asked.ask(&model, Default::default())?;
    let (frame, notices) =
        if together { results::together(&ask, &items) } else { results::similar(&ask, &items) }?;
    notices.into_iter().for_each(say);
    output.write([results::showing(frame, &model, &asked.show)])
}
