//! From a request to its answer: who may ask, how much is in hand, and on which thread it runs.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use axum::body::Bytes;
use axum::extract::Request;
use axum::http::StatusCode;
use prefrank_store::Change;
use rayon::ThreadPool;
use tokio::sync::{Mutex, Semaphore, oneshot};

use crate::access::{self, Access};
use crate::calls::{self, Accepted, Batch, Call, Context, Reply};
use crate::experiment::Trial;
use crate::limits;
use crate::live::{StoreStatus, Writer};
use crate::metrics::Metrics;
use crate::model_slot::ModelSlot;
use crate::refusal::{Answer, Refusal, json};
use crate::variants::{NAMES, Variant};

pub struct App {
    pub slot: Arc<ModelSlot>,
    variant: Option<Variant>,
    /// Locked while it is judged, so that the store is in memory only once.
    trial: Option<Arc<Mutex<Trial>>>,
    pub access: Access,
    pub metrics: Metrics,
    /// For costly requests, which would hold up the quick ones.
    pool: Arc<ThreadPool>,
    max_events: u64,
    open: Semaphore,
    /// Apart from `open`, so that writes which wait for a hung store keep no list out.
    writing: Semaphore,
    queued: Arc<Semaphore>,
}

impl App {
    pub fn new(
        slot: Arc<ModelSlot>,
        (variant, trial): (Option<Variant>, Option<Trial>),
        access: Access,
        pool: Arc<ThreadPool>,
        max_events: u64,
    ) -> Self {
        let [open, writing] = [limits::OPEN; 2].map(Semaphore::new);
        let (metrics, queued) = (Metrics::new(&slot), Arc::new(Semaphore::new(limits::QUEUED)));
        let trial = trial.map(|trial| Arc::new(Mutex::new(trial)));
        Self { slot, variant, trial, access, metrics, pool, max_events, open, writing, queued }
    }

    pub async fn answer<C: Call>(&self, request: Request) -> Answer {
        self.access.check(request.headers())?;
        let own_page = access::check_origin(request.headers());
        let open = self.open.try_acquire().map_err(|_| Refusal::busy())?;
        let (call, asked) = calls::parse::<C>(&body(request).await?)?;
        let writer = asked.viewer.record.then(|| own_page.and(self.writer())).transpose()?;
        let models = self.slot.all();
        let assigned =
            self.variant.as_ref().map(|it| it.of(&call.whose(&asked, models.0[0].model.roles())));
        let served = models.0[assigned.flatten().unwrap_or(0)].clone();
        let is_quick = served.with_view(|view| C::is_quick(&asked, view));
        let work = move || {
            let (served, roles) = (&*served, &*models.roles());
            let variant = assigned.map(|number| NAMES[number.unwrap_or(0)]);
            served.with_view(|view| call.answer(asked, Context { view, served, roles, variant }))
        };
        let Reply { response, recorded } = self.run(is_quick, work).await?;
        drop(open);
        let Some((writer, (rows, with_id))) = writer.zip(recorded) else { return Ok(response) };
        if writer.status().0 != StoreStatus::Down
            && let Ok(_writing) = self.writing.try_acquire()
            && self.store(writer, Change::Events(rows), limits::RECORD_WAIT).await.is_ok()
        {
            return Ok(with_id);
        }
        Ok(response)
    }

    pub async fn take<B: Batch>(&self, request: Request) -> Answer {
        let writer = self.writer_for(&request)?;
        let _writing = self.writing.try_acquire().map_err(|_| Refusal::busy())?;
        let (body, models) = (body(request).await?, self.slot.all());
        let is_quick = body.len() <= limits::PLAIN_BATCH_BYTES;
        let (change, accepted) = self.run(is_quick, move || B::change(&body, &models)).await?;
        self.store(writer, change, limits::WRITE_WAIT).await.map(|()| json(&Accepted { accepted }))
    }

    pub async fn erase(&self, request: Request) -> Answer {
        let writer = self.writer_for(&request)?;
        let _writing = self.writing.try_acquire().map_err(|_| Refusal::busy())?;
        let change = calls::erasure(request.uri().path().rsplit('/').next().unwrap_or_default())?;
        self.store(writer, change, limits::WRITE_WAIT)
            .await
            .map(|()| json(&Accepted { accepted: 1 }))
    }

    pub async fn summary(&self) -> Answer {
        let models = self.slot.all();
        self.run(false, move || Ok(json(&calls::summary(&models)))).await
    }

    pub async fn experiment(&self) -> Answer {
        let none = || {
            Refusal(
                StatusCode::NOT_FOUND,
                "there is no experiment; it takes --variant and --events".into(),
            )
        };
        let trial =
            self.trial.clone().ok_or_else(none)?.try_lock_owned().map_err(|_| Refusal::busy())?;
        self.run(false, move || Ok(json(&trial.judge()?))).await
    }

    fn writer(&self) -> Answer<&Writer> {
        let cause = "this server keeps no state; start it with --events to store anything";
        self.slot.writer.as_ref().ok_or_else(|| Refusal(StatusCode::FORBIDDEN, cause.into()))
    }

    fn writer_for(&self, request: &Request) -> Answer<&Writer> {
        self.access.check(request.headers())?;
        let writer = self.writer()?;
        self.access.check_writing(request.headers()).map(|()| writer)
    }

    async fn store(&self, writer: &Writer, mut change: Change, patience: Duration) -> Answer<()> {
        if let (Change::Events(events), Some(variant)) = (&mut change, &self.variant) {
            for event in events {
                event.variant = variant.of(&event.user).map(|number| NAMES[number].into());
            }
        }
        let events = if let Change::Events(events) = &change { events.len() as u64 } else { 0 };
        let (held, limit) = (self.slot.all().events(), self.max_events);
        if events > 0 && held + events > limit {
            let cause = format!(
                "the server holds {held} events that its model lacks, and the limit is {limit}; \
                 update the model from the store, or raise --max-events"
            );
            return Err(Refusal(StatusCode::SERVICE_UNAVAILABLE, cause));
        }
        writer.write(change, patience).await.map(|()| self.metrics.count_events(events))
    }

    /// Runs `work` here if it `is_quick`, and otherwise in its turn on the pool.
    async fn run<T: Send + 'static>(
        &self,
        is_quick: bool,
        work: impl FnOnce() -> Answer<T> + Send + 'static,
    ) -> Answer<T> {
        let work =
            move || catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(Refusal::fault()));
        if is_quick {
            return work();
        }
        let place = self.queued.clone().try_acquire_owned().map_err(|_| Refusal::busy())?;
        let (reply, replied) = oneshot::channel();
        self.pool.spawn_fifo(move || {
            let answer = (!reply.is_closed()).then(work);
            drop(place);
            // The client may have left.
            drop(reply.send(answer));
        });
        replied.await.ok().flatten().ok_or_else(Refusal::fault)?
    }
}

async fn body(request: Request) -> Answer<Bytes> {
    let too_large = || {
        let cause =
            format!("the body is cut short or over {} bytes, the limit", limits::BODY_BYTES);
        Refusal(StatusCode::PAYLOAD_TOO_LARGE, cause)
    };
    let bytes = axum::body::to_bytes(request.into_body(), limits::BODY_BYTES);
    match tokio::time::timeout(limits::BODY_WAIT, bytes).await {
        Ok(bytes) => bytes.map_err(|_| too_large()),
        Err(_) => Err(Refusal(StatusCode::REQUEST_TIMEOUT, "the body was too slow to come".into())),
    }
}
