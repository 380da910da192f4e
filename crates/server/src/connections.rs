//! Accepting connections, and closing those that hold a descriptor for nothing.

use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::watch;
use tokio::time::{Instant, sleep};

use crate::limits;

/// The pause after a failed accept, in which idle connections close.
const RETRY: Duration = Duration::from_millis(20);

/// What every connection is told.
#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    MakeRoom,
    Stop,
}

/// Listens on the first of `addresses` that can be had.
pub fn listen(addresses: &[SocketAddr]) -> io::Result<TcpListener> {
    let listen = |address: SocketAddr| {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        // On Windows this would let two servers share the port.
        socket.set_reuseaddr(cfg!(unix))?;
        socket.bind(address)?;
        socket.listen(limits::BACKLOG)
    };
    let none = Err(ErrorKind::AddrNotAvailable.into());
    addresses.iter().fold(none, |listener, &address| listener.or_else(|_| listen(address)))
}

/// Serves until `stop`. What it returns is closed once the requests in hand are answered.
pub async fn serve(listener: TcpListener, app: Router, stop: impl Future) -> watch::Sender<Order> {
    let (orders, mut stop) = (watch::Sender::new(Order::MakeRoom), pin!(stop));
    loop {
        let accepted = tokio::select! {
            accepted = listener.accept() => accepted,
            _ = &mut stop => break,
        };
        match accepted {
            Ok((stream, _)) => {
                drop(tokio::spawn(converse(stream, app.clone(), orders.subscribe())))
            }
            Err(error) if error.kind() == ErrorKind::ConnectionAborted => {}
            // Any other failure is a want of descriptors or memory.
            Err(_) => {
                orders.send_replace(Order::MakeRoom);
                sleep(RETRY).await;
            }
        }
    }
    orders.send_replace(Order::Stop);
    orders
}

/// Since when a connection has had no request in hand.
#[derive(Clone)]
struct Idle(Arc<Mutex<Option<Instant>>>);

impl Idle {
    fn since(&self) -> MutexGuard<'_, Option<Instant>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn time(&self) -> Duration {
        self.since().map_or(Duration::ZERO, |since| since.elapsed())
    }
}

async fn converse(stream: TcpStream, app: Router, mut orders: watch::Receiver<Order>) {
    stream.set_nodelay(true).ok();
    let (app, idle) = (TowerToHyperService::new(app), Idle(Arc::new(Some(Instant::now()).into())));
    let noted = idle.clone();
    let service = service_fn(move |request| {
        *noted.since() = None;
        let (answer, noted) = (app.call(request), noted.clone());
        async move {
            let answer = answer.await;
            *noted.since() = Some(Instant::now());
            answer
        }
    });
    let mut connection =
        pin!(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
    loop {
        let limit = tokio::select! {
            biased;
            _ = &mut connection => return,
            Ok(()) = orders.changed() => {
                if *orders.borrow() == Order::Stop {
                    connection.as_mut().graceful_shutdown();
                    continue;
                }
                limits::IDLE_WHEN_CROWDED
            }
            () = sleep(limits::IDLE.saturating_sub(idle.time())) => limits::IDLE,
        };
        if idle.time() >= limit {
            return;
        }
    }
}
