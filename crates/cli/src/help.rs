//! `-h` shows the flags that most people need, and `--help` all of them.

use clap::{Arg, Command};

/// Of the flags under a heading, which several commands share.
const COMMON: [&str; 14] = [
    "items",
    "item-columns",
    "horizon",
    "effort",
    "model",
    "user-col",
    "item-col",
    "time-col",
    "event-col",
    "grades",
    "context",
    "features",
    "events",
    "variant",
];

pub fn shortened(command: Command) -> Command {
    let hide = |flag: Arg| {
        let is_rare = flag.get_long().is_some_and(|name| {
            (flag.get_help_heading().is_some() && !COMMON.contains(&name))
                || matches!(name, "checkpoint" | "settings")
        });
        flag.hide_short_help(is_rare)
    };
    command.mut_subcommands(|verb| verb.mut_args(hide))
}
