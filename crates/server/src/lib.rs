//! A prefrank model over HTTP. The server's state is the model and, if it has an event store, the
//! stored events that the model lacks. It logs no request.

mod access;
mod app;
mod calls;
mod connections;
mod experiment;
mod health;
mod limits;
mod live;
mod metrics;
mod model_slot;
mod openapi;
mod page;
mod refusal;
mod routes;
mod served;
mod variants;

use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use prefrank::{Error, Observer, Result};
use prefrank_store::Address;

use access::Access;
use app::App;
use experiment::Trial;
use model_slot::{ModelSlot, Watch};
pub use variants::Variant;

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
    /// With these, it takes writes and follows their store.
    pub events: Option<Events>,
    /// With one, it parts the users between two models.
    pub variant: Option<Variant>,
}

/// Where a server keeps events, and who may send them.
#[derive(Clone)]
pub struct Events {
    /// The event store, which is created if need be.
    pub address: Address,
    /// The bearer token that writes must carry. Where reading needs a token, writing needs this
    /// one.
    pub write_token: Option<String>,
    /// Older events are deleted.
    pub retain: Option<Duration>,
    /// The most stored events that the model may lack. Each is held in memory, and more are
    /// refused.
    pub max_events: u64,
}

impl Server {
    /// Serves until SIGTERM or Ctrl-C, and then finishes the requests in hand, unless a second
    /// one [interrupts](Error::Interrupted) that. It uses as many threads as rayon's current pool
    /// has, and gives notices to `say`.
    pub fn run(self, say: fn(&str)) -> Result<()> {
        let Self { model, host, port, token, exact, events, variant } = self;
        variant.iter().try_for_each(Variant::check)?;
        let observer: Arc<dyn Observer + Send> = Arc::new(Lines(say));
        let failed = |cause| Error::input(format!("cannot listen on {host} port {port}: {cause}"));
        let addresses = (host.trim_matches(['[', ']']), port).to_socket_addrs().map_err(failed)?;
        let addresses: Vec<SocketAddr> = addresses.collect();
        let access =
            Access::new(&addresses, token, events.as_ref().and_then(|it| it.write_token.clone()))?;
        let threads = rayon::current_num_threads();
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        let pool = Arc::new(pool.map_err(|cause| Error::input(cause.to_string()))?);
        let (retain, max_events) =
            events.as_ref().map_or((None, 0), |it| (it.retain, it.max_events));
        let events = events.map(|events| events.address);
        let trial = events
            .clone()
            .zip(variant.as_ref())
            .map(|(store, it)| Trial::new(store, it.share, max_events));
        let watch = Watch {
            number: 0,
            path: model,
            exact,
            events,
            pool: pool.clone(),
            observer: observer.clone(),
        };
        let second =
            variant.as_ref().map(|it| Watch { number: 1, path: it.model.clone(), ..watch.clone() });
        let watches = [watch].into_iter().chain(second).collect();

        let serve = async {
            // Before the model is opened, since process 1 ignores a signal that has no handler.
            let mut signal = stop_signals()?;
            let slot = tokio::select! {
                slot = in_background(move || ModelSlot::watch(watches, retain)) => slot,
                () = signal() => return Ok(Ok(())),
            };
            let slot = match slot {
                Ok(slot) => slot,
                Err(error) => return Ok(Err(error)),
            };
            let listener = connections::listen(&addresses)?;
            observer.inform(&format!("listening on http://{}", listener.local_addr()?));
            let app =
                routes::router(App::new(slot.clone(), (variant, trial), access, pool, max_events));
            let open = connections::serve(listener, app, signal()).await;
            let drained = async {
                open.closed().await;
                if let Some(writer) = &slot.writer {
                    writer.stop().await;
                }
            };
            observer.inform("stopping, once the requests in hand are answered");
            tokio::select! {
                _ = tokio::time::timeout(limits::DRAIN, drained) => Ok(Ok(())),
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

/// Runs `work` on a thread outside the runtime, where it may start one of its own.
async fn in_background<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let (reply, replied) = tokio::sync::oneshot::channel();
    std::thread::spawn(move || reply.send(work()).ok());
    replied.await.unwrap_or_else(|_| Err(Error::input("the server has a fault")))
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
