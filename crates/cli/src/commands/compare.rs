use std::path::PathBuf;

use clap::{ArgAction, ArgMatches, Command};
use prefrank::settings::ModelKind;
use prefrank::{Compare, Result, write_atomically};
use prefrank_io::{Output, attribute_name, check_destination, comparison_page, results};

use crate::terminal::say;
use crate::training::TrainingFlags;

#[derive(clap::Args)]
pub struct Flags {
    /// Also write one page of charts and example lists
    #[arg(long, value_name = "FILE.html", value_parser = page_name)]
    report: Option<PathBuf>,
    /// The column of --items that names items in the report [default: a title or name]
    #[arg(long, value_name = "COLUMN", requires = "report")]
    show: Option<String>,
    #[command(flatten)]
    options: Compare,
    #[command(flatten)]
    training: Training,
    #[command(flatten)]
    output: Output,
}

/// The flags of a fit, with `--model` taking a list.
struct Training(Vec<ModelKind>, TrainingFlags);

impl clap::Args for Training {
    fn augment_args(command: Command) -> Command {
        TrainingFlags::augment_args(command).mut_arg("model", |model| {
            let help = "The models to compare [default: auto,mf,als,rp3beta,popularity]";
            model.action(ArgAction::Append).value_delimiter(',').value_name("MODEL,..").help(help)
        })
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Training {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let models = matches.get_many("model").into_iter().flatten().copied().collect();
        Ok(Self(models, TrainingFlags::from_arg_matches(matches)?))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|training| *self = training)
    }
}

/// `--report` followed by a log, its own name forgotten, must not replace that log.
fn page_name(name: &str) -> Result<PathBuf, &'static str> {
    let is_page = [".html", ".htm"].iter().any(|end| name.to_lowercase().ends_with(end));
    if is_page { Ok(name.into()) } else { Err("the report's name must end in .html") }
}

pub fn run(Flags { report, show, options, training, output }: Flags) -> Result<()> {
    let Training(models, training) = training;
    let options = Compare { models, show: show.as_deref().map(attribute_name), ..options };
    let check = |inputs: &[&PathBuf]| {
        if let Some(report) = &report {
            check_destination(report, inputs)?;
        }
        output.check(inputs)
    };
    let (comparison, _) = training.with_fit(check, |fit, _| fit.compare(&options))?;
    if let Some(report) = &report {
        write_atomically(report, |file| file.write_all(comparison_page(&comparison).as_bytes()))?;
        say(format!("wrote {}", report.display()));
    }
    output.write([Ok(results::comparison(&comparison))])
}
