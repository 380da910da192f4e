//! Work runs on a pool of its own, while the calling thread waits without the GIL, relays what the
//! work reports, and listens for Ctrl-C.
//!
//! Rayon's global pool is never used: a forked process would wait for its lost threads for ever.

use std::ops::Deref;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use prefrank::{Error, Observer, Progress, Result, message};
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::errors::{guarded, of_panic, raised};

const POLL: Duration = Duration::from_millis(50);
const MAX_IDLE_POOLS: usize = 4;

/// Locked only under the GIL, so a fork never finds it held.
static IDLE: Mutex<Vec<Pool>> = Mutex::new(Vec::new());

/// A `prefrank._caller.Caller`: how many threads to use, and where reports go.
pub type Caller<'py> = Bound<'py, PyAny>;

type Call = Box<dyn FnOnce(&Caller) -> PyResult<()> + Send>;

/// One call has a pool to itself, so that a short call never waits behind a long one.
struct Pool {
    process: u32,
    /// 0 is one a core.
    threads: usize,
    pool: ThreadPool,
}

impl Pool {
    fn idle(_: Python) -> MutexGuard<'static, Vec<Self>> {
        IDLE.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn take(py: Python, threads: usize) -> PyResult<Self> {
        let (process, mut idle) = (std::process::id(), Self::idle(py));
        // A parent's pool has no threads here, and perhaps a held lock: it cannot even be dropped.
        idle.extract_if(.., |pool| pool.process != process).for_each(std::mem::forget);
        if let Some(at) = idle.iter().rposition(|pool| pool.threads == threads) {
            return Ok(idle.remove(at));
        }
        drop(idle);
        let pool =
            ThreadPoolBuilder::new().num_threads(prefrank_cli::useful_threads(threads)).build();
        let refused = |error| raised(py, Error::Usage(message!("{error}; give fewer ", [threads])));
        Ok(Self { process, threads, pool: pool.map_err(refused)? })
    }

    fn give_back(self, py: Python) {
        let mut idle = Self::idle(py);
        if idle.len() == MAX_IDLE_POOLS {
            idle.remove(0);
        }
        idle.push(self);
    }
}

/// The work's line to the calling thread.
pub struct Watch {
    calls: Sender<Call>,
    stop: Arc<AtomicBool>,
}

impl Watch {
    fn send(&self, call: impl FnOnce(&Caller) -> PyResult<()> + Send + 'static) {
        // Nobody listens to work that was given up.
        self.calls.send(Box::new(call)).ok();
    }

    /// Has the calling thread make `call`, and waits for it.
    pub fn wait_for(
        &self,
        call: impl FnOnce(&Caller) -> PyResult<()> + Send + 'static,
    ) -> Result<()> {
        let (done, waiting) = channel();
        self.send(move |caller| call(caller).map(|()| done.send(()).unwrap_or_default()));
        waiting.recv().map_err(|_| Error::Interrupted)
    }

    pub fn notices(&self, texts: &[impl Deref<Target = str>]) {
        texts.iter().for_each(|text| self.notice(text));
    }
}

impl Observer for Watch {
    fn progress(&self, progress: &Progress) {
        let Progress { stage, epoch, epochs, loss, validation, .. } = progress.clone();
        let row = (stage, epoch, epochs, loss, validation);
        self.send(move |caller| caller.call_method1("progress", row).map(drop));
    }

    fn notice(&self, text: &str) {
        let text = text.to_owned();
        self.send(move |caller| caller.call_method1("notice", (text,)).map(drop));
    }

    fn inform(&self, text: &str) {
        let text = text.to_owned();
        self.send(move |caller| caller.call_method1("inform", (text,)).map(drop));
    }

    fn interrupted(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }
}

/// Runs `job`. After Ctrl-C, or an exception in a callback, this returns at once and leaves the job
/// to stop at its next check.
pub fn run<T: Send + 'static>(
    caller: &Caller,
    job: impl FnOnce(&Watch) -> Result<T> + Send + 'static,
) -> PyResult<T> {
    let py = caller.py();
    let pool = Pool::take(py, caller.getattr("threads")?.extract()?)?;
    let ((calls, mut called), (finish, outcome)) = (channel::<Call>(), channel());
    let stop = Arc::new(AtomicBool::new(false));
    let watch = Watch { calls, stop: stop.clone() };
    pool.pool.spawn(move || drop(finish.send(catch_unwind(AssertUnwindSafe(|| job(&watch))))));
    loop {
        let called = &mut called;
        let relayed = match py.detach(move || called.recv_timeout(POLL)) {
            Ok(call) => call(caller),
            Err(RecvTimeoutError::Timeout) => Ok(()),
            Err(RecvTimeoutError::Disconnected) => break,
        };
        relayed
            .and_then(|()| py.check_signals())
            .inspect_err(|_| stop.store(true, Ordering::Relaxed))?;
    }
    pool.give_back(py);
    let outcome = outcome.recv().expect("the job reports before it hangs up");
    outcome.map_err(|panic| of_panic(py, panic))?.map_err(|error| raised(py, error))
}

/// Runs a short `job` that borrows its data: on a pool of `threads`, or without one on this thread.
pub fn run_briefly<T: Send>(
    py: Python,
    threads: Option<usize>,
    job: impl FnOnce() -> Result<T> + Send,
) -> PyResult<T> {
    let pool = threads.map(|threads| Pool::take(py, threads)).transpose()?;
    let outcome = guarded(py, || {
        Ok(py.detach(|| match &pool {
            Some(Pool { pool, .. }) => pool.install(job),
            None => job(),
        }))
    })?;
    if let Some(pool) = pool {
        pool.give_back(py);
    }
    outcome.map_err(|error| raised(py, error))
}
