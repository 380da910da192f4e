//! The whole story on a simulated hotel site: its log, one fit, the figures, and some lists.

mod files;
mod tables;

use std::io::Write;
use std::path::PathBuf;

use clap::Parser;
use prefrank::simulate::Site;
use prefrank::{Error, Evaluate, Model, Result};
use prefrank_io::{Format, Frame, LogReader, Output, printable};

use crate::Call;
use files::Files;

/// How the simulated log is read, as its site's engineer would say it.
const ROLES: [&str; 8] = [
    "--context",
    "party",
    "--features",
    "price",
    "--session-gap",
    "3d",
    "--intent",
    "city,check_in",
];

#[derive(clap::Args)]
pub struct Flags {
    /// Where the log and the model are written
    #[arg(default_value = "prefrank-demo")]
    dir: PathBuf,
}

pub fn run(Flags { dir }: Flags) -> Result<()> {
    let site = Site::default();
    let all = site.simulate();
    let last = site.trips - 1;
    let (past, future) =
        (all.only(|event| event.trip < last), all.only(|event| event.trip == last));
    let files = Files::write(&dir, &past, &future)?;
    let [train, test, hotels, model] = [&files.train, &files.test, &files.hotels, &files.model]
        .map(|path| path.display().to_string());
    tell(&format!(
        "A simulated hotel site: {} guests plan {} trips each, among {} hotels. \
         They care about style,\n\
         price and what suits their party; the site sorts its pages by commission.\n\
         Each guest's last trip is held out in {test}.",
        site.guests,
        site.trips,
        all.hotels.len()
    ))?;

    let fit = ["prefrank", "fit", &train, "--items", &hotels]
        .into_iter()
        .chain(ROLES)
        .chain(["--model", "mf", "-o", &model]);
    tell(&format!(
        "\n1. Learn from what was shown, clicked, reviewed and booked.\n\n$ {}",
        fit.clone().collect::<Vec<_>>().join(" ")
    ))?;
    Call::try_parse_from(fit).map_err(|error| Error::usage(error.to_string()))?.command.run()?;
    let fitted = Model::open(&files.model)?;

    tell(&format!("\n2. Measure it on the held-out trips.\n\n$ prefrank evaluate {model} {test}"))?;
    let log = LogReader::new().remembering(fitted.roles()).read_files(&[&files.test])?.log;
    tables::figures(&fitted, &fitted.evaluate(&log, &Evaluate::default())?, &log, &future)?;
    tell(
        "Clicks favour the order that they were made in, which the weighted figure corrects for.\n\
         The true appeal is known only because this is a simulation.",
    )?;

    tell(&format!("\n3. Order a result page.\n\n$ prefrank rank {model} {test}"))?;
    let guest = tables::page(&fitted, &future)?;

    tell(&format!(
        "\n4. Recommend from the whole catalogue.\n\n\
         $ prefrank recommend {model} --user {guest} -k 5"
    ))?;
    tables::recommendations(&fitted, &guest, &all)
}

fn tell(text: &str) -> Result<()> {
    let lines: Vec<String> = text.lines().map(|line| printable(line).to_string()).collect();
    writeln!(std::io::stdout(), "{}", lines.join("\n")).map_err(Error::at("standard output"))
}

fn show(frame: Frame) -> Result<()> {
    Output { file: None, format: Some(Format::Table) }.write([Ok(frame)])
}
