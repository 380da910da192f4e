//! The one thread that writes to the store and follows it.
//!
//! All writes that are waiting share a transaction (group commit). They are then read back like
//! those of any other replica, and answered only after that, so the next list has them.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use axum::http::StatusCode;
use prefrank::{Error, Observer, Result};
use prefrank_store::{Change, Store};
use tokio::sync::oneshot;

use super::retention::Retention;
use super::status::Watchdog;
use super::{LiveState, StoreStatus};
use crate::refusal::{Answer, Refusal};

/// How often the store is asked for other replicas' events.
const POLL: Duration = Duration::from_millis(100);
/// A commit waits for as many writes as the last one had, up to this long, so that fewer commits
/// take the processor from lists. A lone writer never waits, and nor do clients that are all back.
const COMMIT_DELAY: Duration = Duration::from_millis(8);
/// Waking for each write would cost much of what that saves.
const NAP: Duration = Duration::from_millis(1);

enum Job {
    Write(Change, oneshot::Sender<bool>),
    /// Brings a new model's state up to date, calls back, and follows that one from then on, in
    /// place of the one of that number.
    Switch(usize, Arc<LiveState>, Box<dyn FnOnce(Result<()>) + Send>),
    Stop(oneshot::Sender<()>),
}

#[derive(Clone)]
pub struct Writer {
    jobs: Sender<Job>,
    watchdog: Arc<Watchdog>,
}

struct Thread {
    store: Store,
    states: Vec<Arc<LiveState>>,
    retention: Option<Retention>,
    watchdog: Arc<Watchdog>,
    observer: Arc<dyn Observer + Send>,
}

impl Writer {
    pub fn start(
        store: Store,
        states: Vec<Arc<LiveState>>,
        retain: Option<Duration>,
        observer: Arc<dyn Observer + Send>,
    ) -> Result<Self> {
        let ((jobs, queue), watchdog) = (mpsc::channel(), Arc::new(Watchdog::new()));
        let retention = retain.map(Retention::new);
        let thread = Thread { store, states, retention, watchdog: watchdog.clone(), observer };
        // In a pool of one, the library's parallel loops stay on this thread. A panic there aborts,
        // which is right: a restart loses nothing, and a server that went on would fall behind.
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build();
        pool.map_err(|cause| Error::input(cause.to_string()))?.spawn(move || thread.run(queue));
        Ok(Self { jobs, watchdog })
    }

    /// Returns once `change` is durable and in every later list. After a refusal it may be stored
    /// or not.
    pub async fn write(&self, change: Change, patience: Duration) -> Answer<()> {
        let (reply, replied) = oneshot::channel();
        self.jobs.send(Job::Write(change, reply)).ok();
        match tokio::time::timeout(patience, replied).await {
            Ok(Ok(true)) => Ok(()),
            _ => Err(Refusal(
                StatusCode::SERVICE_UNAVAILABLE,
                "the event store is down, full or slow; send the same request again".into(),
            )),
        }
    }

    /// Calls `publish` between two commits, once `state` lacks nothing.
    pub fn switch(
        &self,
        number: usize,
        state: Arc<LiveState>,
        publish: impl FnOnce() + Send + 'static,
    ) -> Result<()> {
        let (reply, replied) = mpsc::channel();
        let done = move |followed: Result<()>| drop(reply.send(followed.map(|()| publish())));
        self.jobs.send(Job::Switch(number, state, Box::new(done))).ok();
        replied.recv().unwrap_or(Err(Error::Interrupted))
    }

    /// The store's status, and how long ago the server last had all that was in it.
    pub fn status(&self) -> (StoreStatus, Duration) {
        self.watchdog.read()
    }

    /// Closes the store, which leaves SQLite one whole file.
    pub async fn stop(&self) {
        let (reply, replied) = oneshot::channel();
        self.jobs.send(Job::Stop(reply)).ok();
        replied.await.ok();
    }
}

impl Thread {
    fn run(mut self, queue: Receiver<Job>) {
        let mut expected = 0;
        while let Some(jobs) = gather(&queue, expected) {
            let (mut changes, mut replies) = (Vec::new(), Vec::new());
            for job in jobs {
                match job {
                    // Its sender has been refused already.
                    Job::Write(_, reply) if reply.is_closed() => {}
                    Job::Write(change, reply) => {
                        changes.push(change);
                        replies.push(reply);
                    }
                    Job::Switch(number, state, done) => {
                        let followed = state.follow(&mut self.store);
                        if followed.is_ok() {
                            self.states[number] = state;
                        }
                        done(followed);
                    }
                    Job::Stop(reply) => {
                        drop(self);
                        return reply.send(()).unwrap_or(());
                    }
                }
            }
            let is_stored = self.commit(&changes);
            expected = replies.len();
            replies.into_iter().for_each(|reply| reply.send(is_stored).unwrap_or(()));
        }
    }

    /// Whether `changes` are stored and followed.
    fn commit(&mut self, changes: &[Change]) -> bool {
        let Self { store, states, retention, watchdog, observer } = self;
        let wrote = (!changes.is_empty()).then(|| store.write(changes));
        let followed = states.iter().try_for_each(|state| state.follow(store));
        let is_stored = followed.is_ok() && matches!(wrote, Some(Ok(())));
        let tidied = followed.is_ok().then(|| {
            retention.iter_mut().try_for_each(|it| it.step(store)).and_then(|()| store.purge())
        });
        // Tidying writes too, but its success says nothing of the room for more.
        let wrote = tidied.filter(Result::is_err).or(wrote);
        if watchdog.note(wrote.as_ref().map(Result::is_ok), followed.is_ok()).is_some() {
            match followed.and(wrote.unwrap_or(Ok(()))) {
                Ok(()) => observer.inform("the event store works again"),
                Err(error) => observer.notice(&format!("writes are refused for now: {error}")),
            }
        }
        is_stored
    }
}

/// The jobs for one commit, of which there may be none; `None` once nobody can send any.
fn gather(queue: &Receiver<Job>, expected: usize) -> Option<Vec<Job>> {
    let mut jobs = match queue.recv_timeout(POLL) {
        Ok(job) => vec![job],
        Err(error) => return (error == RecvTimeoutError::Timeout).then(Vec::new),
    };
    let start = Instant::now();
    jobs.extend(queue.try_iter());
    while jobs.len() < expected && start.elapsed() < COMMIT_DELAY {
        std::thread::sleep(NAP);
        jobs.extend(queue.try_iter());
    }
    Some(jobs)
}
