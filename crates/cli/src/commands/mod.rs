//! One file a command.

mod audience;
mod compare;
mod completions;
mod demo;
mod evaluate;
mod experiment;
mod explain;
mod export;
mod fit;
mod index;
mod inspect;
mod rank;
mod recommend;
mod serve;
mod similar;
mod split;
mod tune;
mod update;

use prefrank::Result;

#[derive(clap::Subcommand)]
#[allow(clippy::large_enum_variant, reason = "there is one, and it is never moved about")]
pub enum Command {
    /// Simulate a hotel site's log, learn from it, measure the model and show its lists
    Demo(demo::Flags),
    /// Show how a log is read: roles, counts, time span, the funnel, and what looks wrong; or what
    /// a model holds
    Inspect(inspect::Flags),
    /// Write a training and a test file
    Split(split::Flags),
    /// Learn a model from a log
    Fit(fit::Flags),
    /// Search for settings within a time budget
    Tune(tune::Flags),
    /// Measure a model on held-out events, beside simple rules or another model
    Evaluate(evaluate::Flags),
    /// Split a log, fit several models, and show their accuracy and time
    Compare(compare::Flags),
    /// Judge an A/B test from the event store, or from any log with a variant column
    Experiment(experiment::Flags),
    /// List the best items for users
    Recommend(recommend::Flags),
    /// Order the items of every shown list in a log
    Rank(rank::Flags),
    /// List the items most like an item
    Similar(similar::Flags),
    /// List the users likeliest to want an item
    Audience(audience::Flags),
    /// Show the past items, attributes and context behind a score
    Explain(explain::Flags),
    /// Take new events, users and items into a model, or ids out of it, without a full fit
    Update(update::Flags),
    /// Answer over HTTP, with a page for looking at the model
    Serve(serve::Flags),
    /// Build the approximate index of a model with 200,000 items or more, and measure its recall
    Index(index::Flags),
    /// Write a model's ids and vectors as Parquet and .npy
    Export(export::Flags),
    /// Print the script that lets a shell complete commands and flags
    Completions(completions::Flags),
}

impl Command {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Demo(flags) => demo::run(flags),
            Self::Inspect(flags) => inspect::run(flags),
            Self::Split(flags) => split::run(flags),
            Self::Fit(flags) => fit::run(flags),
            Self::Tune(flags) => tune::run(flags),
            Self::Evaluate(flags) => evaluate::run(flags),
            Self::Compare(flags) => compare::run(flags),
            Self::Experiment(flags) => experiment::run(flags),
            Self::Recommend(flags) => recommend::run(flags),
            Self::Rank(flags) => rank::run(flags),
            Self::Similar(flags) => similar::run(flags),
            Self::Audience(flags) => audience::run(flags),
            Self::Explain(flags) => explain::run(flags),
            Self::Update(flags) => update::run(flags),
            Self::Serve(flags) => serve::run(flags),
            Self::Index(flags) => index::run(flags),
            Self::Export(flags) => export::run(flags),
            Self::Completions(flags) => completions::run(flags),
        }
    }
}
