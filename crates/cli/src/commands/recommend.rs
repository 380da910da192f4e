use std::path::PathBuf;

use clap::ArgGroup;
use prefrank::{IndexUse, Model, Result};
use prefrank_io::{IdReader, Output, results};

use crate::device::DeviceFlags;
use crate::flags::{ContextFlags, RequestFlags, TimeFlag, id};
use crate::terminal::{Terminal, say};

#[derive(clap::Args)]
#[command(group = ArgGroup::new("whom").required(true).multiple(true).arg("context"))]
pub struct Flags {
    /// A model file
    model: PathBuf,
    /// A user's id; may be repeated. An unknown user gets popular items
    #[arg(long, value_name = "ID", value_parser = id, allow_hyphen_values = true, group = "whom")]
    user: Vec<String>,
    /// A file of users, one id a line, or a table with a user column
    #[arg(long, value_name = "FILE", groups = ["whom", "id_files"])]
    users: Option<PathBuf>,
    /// Every user with a positive event
    #[arg(long, group = "whom", conflicts_with_all = ["user", "users"])]
    all: bool,
    /// An item liked since the fit; repeat it, the oldest first. It adds to each user's past, or
    /// with no user is an anonymous session
    #[arg(long = "history", id = "history_items", value_name = "ITEM")]
    #[arg(value_parser = id, allow_hyphen_values = true, group = "whom")]
    history: Vec<String>,
    #[command(flatten)]
    asked: RequestFlags,
    #[command(flatten)]
    context: ContextFlags,
    #[command(flatten)]
    time: TimeFlag,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    device: DeviceFlags,
}

pub fn run(
    Flags { model, mut user, users, all, history, mut asked, context, time, output, device }: Flags,
) -> Result<()> {
    output.check(&asked.paths_and(users.iter().chain([&model])))?;
    let device = device.open()?;
    let index =
        if asked.request.exact || device.is_some() { IndexUse::None } else { IndexUse::Saved };
    let model = Model::open_with_index(model, index, &Terminal::default())?;
    if let Some(file) = &users {
        user.extend(IdReader::users(&model, asked.encoding.as_deref()).read(file)?);
    }
    let anonymous = user.is_empty() && users.is_none() && !all;
    (asked.request.history, asked.request.time) = (history, time.value(&model)?);
    if let Some(notice) = results::unknown_users(&model, &user) {
        say(notice);
    }
    let users: Vec<&str> = if all {
        model.active_users().collect()
    } else if anonymous {
        vec![""]
    } else {
        user.iter().map(String::as_str).collect()
    };
    let ask = asked.ask(&model, context.values()?)?;
    let frames = results::recommendations_on(device.as_deref(), &ask, &users)?;
    output.write(frames.map(|frame| results::showing(frame?, &model, &asked.show)))
}
