use std::path::PathBuf;
use std::process::{Command, Output};

/// Flags for a fit whose scorer is not the point.
pub const QUICK: &str = "--model mf --loss bpr --validation none --factors 8 --epochs 40";

/// A folder to run the command in, removed with the test.
pub struct Desk(tempfile::TempDir);

/// 60 users in two camps. Each has 9 of their camp's 12 items, `a0..` or `b0..`, one a day.
pub fn camps() -> String {
    let row = |(user, day): (usize, usize)| {
        let item = (user / 2 + day) % 12;
        format!("u{user},{}{item},2026-03-{:02}\n", ["a", "b"][user % 2], day + 1)
    };
    let rows = (0..60).flat_map(|user| (0..9).map(move |day| (user, day))).map(row);
    format!("user,item,time\n{}", rows.collect::<String>())
}

impl Desk {
    /// A folder with `log.csv`.
    pub fn with_log(log: &str) -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        desk.write("log.csv", log);
        desk
    }

    /// A folder with `log.csv` and the model `m`, fitted with [`QUICK`] and `flags`.
    pub fn fitted(log: &str, flags: &str) -> Self {
        let desk = Self::with_log(log);
        desk.run(&format!("fit log.csv -o m {QUICK} {flags}"));
        desk
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    /// The command with the words of `call`.
    pub fn command(&self, call: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_prefrank"));
        command.args(call.split_whitespace()).current_dir(self.0.path());
        command
    }

    /// The same in a shell, after its `setup`, such as a limit.
    #[cfg(unix)]
    pub fn command_after(&self, setup: &str, call: &str) -> Command {
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("{setup} exec \"$0\" {call}"), env!("CARGO_BIN_EXE_prefrank")]);
        shell.current_dir(self.0.path());
        shell
    }

    /// Runs a call that must succeed.
    #[track_caller]
    pub fn run(&self, call: &str) -> Printed {
        self.exits(0, call)
    }

    /// Runs a call that must end with `status` and say `words`.
    #[track_caller]
    pub fn fails(&self, status: i32, call: &str, words: &str) {
        let Printed { results, notices } = self.exits(status, call);
        assert!(notices.contains(words) && results.is_empty(), "{call}: {results}{notices}");
    }

    #[track_caller]
    fn exits(&self, expected: i32, call: &str) -> Printed {
        let Output { status, stdout, stderr } = self.command(call).output().unwrap();
        let [results, notices] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(status.code(), Some(expected), "{call}: {notices}");
        Printed { results, notices }
    }
}

/// Standard output and standard error.
pub struct Printed {
    pub results: String,
    pub notices: String,
}

impl Printed {
    /// A column of CSV results that have no quotes.
    pub fn column(&self, name: &str) -> Vec<&str> {
        let mut lines = self.results.lines().map(|line| line.split(','));
        let at = lines.next().unwrap().position(|own| own == name).unwrap();
        lines.map(|mut cells| cells.nth(at).unwrap()).collect()
    }

    /// A value of `inspect`.
    pub fn fact(&self, name: &str) -> &str {
        let starts = [format!("{name},"), format!("\"{name}\",")];
        let value = |line| starts.iter().find_map(|start| str::strip_prefix(line, start.as_str()));
        self.results
            .lines()
            .find_map(value)
            .unwrap_or_else(|| panic!("no {name}: {}", self.results))
    }

    pub fn sorted(&self, name: &str) -> Vec<&str> {
        let mut cells = self.column(name);
        cells.sort_unstable();
        cells
    }

    /// The first value of a metric: the saved model's.
    pub fn metric(&self, name: &str) -> f64 {
        let row = self.column("metric").iter().position(|&own| own == name).unwrap();
        self.column("value")[row].parse().unwrap()
    }
}
