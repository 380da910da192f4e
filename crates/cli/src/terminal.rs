//! Notices and progress, on standard error.

use std::io::{IsTerminal, Write};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use prefrank::{Message, Observer, Progress};
use prefrank_io::printable;
use prefrank_store::without_passwords;

/// How often progress is logged where there is no terminal to redraw.
const LOG_EVERY: Duration = Duration::from_secs(5);

/// Prints a line. Users' text in it cannot steer the terminal, and an address in it shows no
/// password.
pub fn say(line: impl AsRef<str>) {
    // A closed standard error is no reason to stop.
    let _ = writeln!(std::io::stderr(), "{}", printable(&without_passwords(line.as_ref())));
}

/// Prints a message, with its settings as flags.
pub fn tell(message: &Message) {
    say(message.spelt(flag));
}

fn flag(setting: &str) -> String {
    format!("--{}", setting.replace('_', "-"))
}

/// Shows a fit's progress: a bar on a terminal, and otherwise a line now and then.
#[derive(Default)]
pub struct Terminal(Mutex<Option<Stage>>);

struct Stage {
    name: String,
    bar: ProgressBar,
    logged: Instant,
    validation: Option<f32>,
}

impl Stage {
    fn new(name: &str) -> Self {
        let template = "{prefix} [{bar:20}] {pos}/{len}  {wide_msg}";
        let style = ProgressStyle::with_template(template).expect("the template is valid");
        let bar = ProgressBar::new(0)
            .with_style(style.progress_chars("=> "))
            .with_prefix(printable(name));
        Self { name: name.into(), bar, logged: Instant::now(), validation: None }
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

impl Observer for Terminal {
    fn progress(&self, Progress { stage: name, epoch, epochs, loss, validation, .. }: &Progress) {
        let Ok(mut stage) = self.0.lock() else { return };
        stage.take_if(|stage| stage.name != *name || stage.bar.position() > u64::from(*epoch));
        let stage = stage.get_or_insert_with(|| Stage::new(name));
        stage.validation = validation.or(stage.validation);
        stage.bar.set_length((*epochs).into());
        stage.bar.set_position((*epoch).into());
        let figures = [("loss", *loss), ("validation", stage.validation)].into_iter();
        let figures = figures.filter_map(|(name, value)| Some(format!("{name} {:.4}, ", value?)));
        let state =
            format!("{}{:#} left", figures.collect::<String>(), HumanDuration(stage.bar.eta()));
        if !std::io::stderr().is_terminal() && stage.logged.elapsed() >= LOG_EVERY {
            stage.logged = Instant::now();
            say(format!("{name}: epoch {epoch} of {epochs}, {state}"));
        }
        stage.bar.set_message(state);
    }

    fn spell(&self, setting: &str) -> String {
        flag(setting)
    }

    fn inform(&self, text: &str) {
        self.notice(text);
    }

    fn notice(&self, text: &str) {
        match self.0.lock().as_deref() {
            Ok(Some(stage)) => stage.bar.suspend(|| say(text)),
            _ => say(text),
        }
    }
}
