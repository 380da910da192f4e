//! A prefrank model over HTTP. The server keeps no state but the model, and logs no request.

mod access;
mod calls;
mod connections;
mod limits;
mod metrics;
mod model_slot;
mod openapi;
mod refusal;
mod routes;

use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::sync::Arc;

use prefrank::{Error, Observer, Result};

use access::Access;
use model_slot::ModelSlot;

/// What to serve, and to whom.
#[derive(Clone)]
pub struct Server {
    /// The model file. A new one in its place is picked up.
    pub model: PathBuf,
    /// The address to listen on.
    pub host: String,
    /// With 0, the system picks one.
    pub port: u16,
    /// The bearer token that requests must carry. Any host but loopback needs one.
    pub token: Option<String>,
    /// Whether to do without an index.
    pub exact: bool,
}

impl Server {
    /// Serves until SIGTERM or Ctrl-C, and then finishes the requests in hand, unless a second
    /// one [interrupts](Error::Interrupted) that. It uses as many threads as rayon's current pool
    /// has, and gives notices to `say`.
    pub fn run(self, say: fn(&str)) -> Result<()> {
        let observer: Arc<dyn Observer + Send> = Arc::new(Lines(say));
        let Self { model, host, port, token, exact } = self;
        let failed = |cause| Error::input(format!("cannot listen on {host} port {port}: {cause}"));
        let addresses = (host.trim_matches(['[', ']']), port).to_socket_addrs().map_err(failed)?;
        let addresses: Vec<SocketAddr> = addresses.collect();
        let access = Access::new(&addresses, token)?;
        let threads = rayon::current_num_threads();
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        let pool = Arc::new(pool.map_err(|cause| Error::input(cause.to_string()))?);
        let slot = ModelSlot::watch(model, exact, pool.clone(), observer.clone())?;
        let app = routes::router(slot, access, pool);

        let serve = async {
            let (listener, mut signal) = (connections::listen(&addresses)?, stop_signals()?);
            observer.inform(&format!("listening on http://{}", listener.local_addr()?));
            let open = connections::serve(listener, app, signal()).await;
            observer.inform("stopping, once the requests in hand are answered");
            tokio::select! {
                _ = tokio::time::timeout(limits::DRAIN, open.closed()) => Ok(Ok(())),
                () = signal() => Ok(Err(Error::Interrupted)),
            }
        };
        let mut runtime = tokio::runtime::Builder::new_multi_thread();
        let runtime = runtime.worker_threads(threads).enable_all().build().map_err(failed)?;
        let served = runtime.block_on(serve).map_err(failed);
        runtime.shutdown_background();
        served?
    }
}

#[cfg(unix)]
fn stop_signals() -> std::io::Result<impl AsyncFnMut()> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(async move || {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(not(unix))]
fn stop_signals() -> std::io::Result<impl AsyncFnMut()> {
    Ok(async || drop(tokio::signal::ctrl_c().await))
}

struct Lines(fn(&str));

impl Observer for Lines {
    fn notice(&self, text: &str) {
        self.0(text);
    }

    fn inform(&self, text: &str) {
        self.0(text);
    }
}
