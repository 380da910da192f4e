//! Clients that hold connections to the server, and say nothing.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use crate::client::{Served, begin, finish};
use crate::harness::{Desk, camps};

#[test]
fn idle_connections_make_room_and_time_out() {
    let desk = Desk::fitted(&camps(), "");
    let served = Served::by(desk.command_after("ulimit -n 64;", "serve m --port 0"));
    let connect = |at: usize| {
        let mut stream = TcpStream::connect(&served.address).unwrap();
        stream.write_all(&b"GET /health HTTP/1.1\r\n"[..at % 2 * 9]).unwrap();
        stream
    };
    let _idle: Vec<TcpStream> = (0..200).map(connect).collect();
    let health = begin(&served.address, "GET /health", "", 0);
    health.set_read_timeout(Some(Duration::from_secs(8))).unwrap();
    assert_eq!(finish(health, "").0, 200);

    let mut last = connect(1);
    last.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    assert_eq!(last.read(&mut [0]).unwrap(), 0);
}

/// Past the backlog a connection waits a second for its next try. Other systems allow fewer.
#[cfg(target_os = "linux")]
#[test]
fn a_burst_of_connections_waits_in_the_backlog() {
    let served = Served::start(&Desk::fitted(&camps(), ""), "");
    signal(&served, libc::SIGSTOP);
    let connect =
        |_| TcpStream::connect_timeout(&served.address.parse().unwrap(), Duration::from_secs(5));
    let burst: Vec<TcpStream> = (0..300).map(connect).map_while(Result::ok).collect();
    assert_eq!(burst.len(), 300);
}

#[test]
fn a_second_ctrl_c_stops_at_once() {
    let mut served = Served::start(&Desk::fitted(&camps(), ""), "");
    let mut in_hand = begin(&served.address, "POST /recommend", "Expect: 100-continue\r\n", 2);
    in_hand.read_exact(&mut [0; 12]).unwrap();
    signal(&served, libc::SIGINT);
    served.says("stopping");
    signal(&served, libc::SIGINT);
    assert_eq!(served.process.wait().unwrap().code(), Some(130));
}

fn signal(served: &Served, signal: i32) {
    // SAFETY: `kill` takes no pointer, and the process is this test's child.
    unsafe { libc::kill(served.process.id() as i32, signal) };
}
