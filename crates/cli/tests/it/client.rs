//! A server of the test's own, and just enough HTTP to ask it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, ChildStderr, Command, Stdio};

use serde_json::Value;

use crate::harness::Desk;

pub struct Served {
    pub process: Child,
    pub address: String,
    notices: BufReader<ChildStderr>,
}

impl Served {
    /// Serves the desk's model `m`.
    pub fn start(desk: &Desk, flags: &str) -> Self {
        Self::by(desk.command(&format!("serve m --port 0 {flags}")))
    }

    pub fn by(mut command: Command) -> Self {
        let command = command
            .env_remove("PREFRANK_TOKEN")
            .env_remove("PREFRANK_WRITE_TOKEN")
            .stderr(Stdio::piped());
        let mut process = command.spawn().unwrap();
        let notices = BufReader::new(process.stderr.take().unwrap());
        let mut served = Self { process, address: String::new(), notices };
        served.address = served.says("listening").rsplit('/').next().unwrap().into();
        served
    }

    /// Waits for the notice that holds `words`.
    pub fn says(&mut self, words: &str) -> String {
        let mut lines = (&mut self.notices).lines().map(Result::unwrap);
        lines.find(|line| line.contains(words)).unwrap_or_else(|| panic!("never said {words}"))
    }

    #[track_caller]
    pub fn post(&self, path: &str, body: Value) -> Value {
        self.ok(&format!("POST {path}"), body)
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.ok(&format!("GET {path}"), Value::Null)
    }

    #[track_caller]
    pub fn ok(&self, target: &str, body: Value) -> Value {
        let (status, answer) = call(&self.address, target, "", &body.to_string());
        assert_eq!(status, 200, "{answer}");
        serde_json::from_str(&answer).unwrap()
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// The status and body of the answer. Each of `headers` ends its own line.
pub fn call(address: &str, target: &str, headers: &str, body: &str) -> (u16, String) {
    finish(begin(address, target, headers, body.len()), body)
}

/// Sends all of a request but its body.
pub fn begin(address: &str, target: &str, headers: &str, length: usize) -> TcpStream {
    let mut stream = TcpStream::connect(address).unwrap();
    let head = format!(
        "{target} HTTP/1.1\r\n{headers}Connection: close\r\nContent-Length: {length}\r\n\r\n"
    );
    stream.write_all(head.as_bytes()).unwrap();
    stream
}

pub fn finish(mut stream: TcpStream, body: &str) -> (u16, String) {
    stream.write_all(body.as_bytes()).unwrap();
    let mut answer = String::new();
    stream.read_to_string(&mut answer).unwrap();
    (answer[9..12].parse().unwrap(), answer.split_once("\r\n\r\n").unwrap().1.into())
}

/// The whole answer of a server that may be killed at any moment.
#[cfg(unix)]
pub fn try_call(address: &str, target: &str, body: &str) -> std::io::Result<String> {
    let (mut stream, mut answer, length) =
        (TcpStream::connect(address)?, String::new(), body.len());
    let head =
        format!("{target} HTTP/1.1\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n");
    stream.write_all((head + body).as_bytes())?;
    stream.read_to_string(&mut answer).map(|_| answer)
}

/// The ids of a list.
pub fn items(answer: &Value) -> Vec<String> {
    answer["items"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["item"].as_str().unwrap().into())
        .collect()
}

/// Waits for what another process does in its own time. The limit only keeps a failure from
/// hanging.
#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let has_held = (0..60_000).any(|_| {
        holds() || {
            std::thread::sleep(std::time::Duration::from_millis(2));
            false
        }
    });
    assert!(has_held, "it never came about");
}
