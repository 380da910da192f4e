//! A PostgreSQL of the test's own, on loopback. `scripts/postgres` installs the programs.

use std::net::TcpListener;
use std::path::PathBuf;
use std::process::Command;

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/postgres");

pub struct Postgres {
    folder: tempfile::TempDir,
    pub port: u16,
}

impl Postgres {
    /// Its user `ann` has the password `s3cret`.
    pub fn start() -> Self {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let postgres = Self { folder: tempfile::tempdir().unwrap(), port };
        postgres.run("start");
        postgres
    }

    /// `start`, or `stop`, which is a crash.
    pub fn run(&self, verb: &str) {
        let mut script = Command::new(SCRIPT);
        let output =
            script.arg(verb).arg(self.path("")).arg(self.port.to_string()).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn address(&self) -> String {
        format!("postgres://ann:s3cret@127.0.0.1:{}/postgres", self.port)
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        Command::new(SCRIPT).arg("stop").arg(self.path("")).output().ok();
    }
}
