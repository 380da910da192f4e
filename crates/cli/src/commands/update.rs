use std::path::PathBuf;

use prefrank::{Error, Model, Result};
use prefrank_io::{IdReader, Source, Tables, UpdateInputs, check_model_destination};

use crate::flags::{LogFlags, TableFlags};
use crate::terminal::{Terminal, say};

#[derive(clap::Args)]
#[command(mut_arg("logs", |logs| logs.required(false)))]
#[command(mut_arg("item_features", |flag| flag.hide(true)))]
pub struct Flags {
    /// A model file
    model: PathBuf,
    /// The model file to write, which may be MODEL; it is replaced only once the new one is whole
    #[arg(short, long = "output", value_name = "MODEL")]
    output: PathBuf,
    /// Take out the users in this file, one id a line, with their histories
    #[arg(long, value_name = "FILE")]
    remove_users: Option<PathBuf>,
    /// Take the items in this file out of the catalogue and of every history
    #[arg(long, value_name = "FILE")]
    remove_items: Option<PathBuf>,
    #[command(flatten)]
    tables: TableFlags,
    #[command(flatten, next_help_heading = None)]
    log: LogFlags,
}

pub fn run(Flags { model, output, remove_users, remove_items, tables, log }: Flags) -> Result<()> {
    let tables = Tables::from(tables);
    let inputs = log.paths_and(tables.paths().chain(&remove_users).chain(&remove_items));
    if inputs.is_empty() {
        return Err(Error::usage(
            "there is nothing to change; give a log, a table or ids to remove",
        ));
    }
    if !tables.item_features.is_empty() {
        return Err(Error::usage("--item-features was fixed when the model was fitted"));
    }
    if log.logs.is_empty() {
        log.reader().check_idle()?;
    }
    check_model_destination(&output, &inputs)?;
    let old = Model::open(model)?;
    let ids =
        |reader: IdReader, file: Option<_>| file.map_or(Ok(Vec::new()), |file| reader.read(file));
    let encoding = log.dialect.encoding.as_deref();
    let remove_users = ids(IdReader::users(&old, encoding), remove_users)?;
    let remove_items = ids(IdReader::items(&old, encoding), remove_items)?;
    let LogFlags { logs, roles, dialect } = log;
    let log = (!logs.is_empty()).then_some(Source::Files(logs));
    let update = UpdateInputs { log, roles, dialect, tables, remove_users, remove_items };
    let (new, _) = update.apply(&old, &Terminal::default())?;
    new.save(&output)?;
    let [users, items] = [Model::users, Model::items]
        .map(|ids| format!("{} (from {})", ids(&new).len(), ids(&old).len()));
    say(format!("wrote {}: users {users}, items {items}", output.display()));
    Ok(())
}
