//! From a path to its answer.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, get, post};
use rayon::ThreadPool;
use serde_json::json;
use tokio::sync::{Semaphore, oneshot};

use crate::access::Access;
use crate::calls::{
    Call, Explain, Items, Rank, Recommend, Similar, {self},
};
use crate::metrics::Metrics;
use crate::model_slot::ModelSlot;
use crate::refusal::{Answer, Refusal, json};
use crate::{limits, openapi};

/// The page loads nothing but its own script and style, and talks to nobody else.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; \
                      img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

struct App {
    slot: Arc<ModelSlot>,
    access: Access,
    metrics: Metrics,
    /// For costly requests, which would hold up the quick ones.
    pool: Arc<ThreadPool>,
    open: Semaphore,
    queued: Arc<Semaphore>,
}

type Shared = State<Arc<App>>;

pub fn router(slot: Arc<ModelSlot>, access: Access, pool: Arc<ThreadPool>) -> Router {
    let (open, queued) = (Semaphore::new(limits::OPEN), Arc::new(Semaphore::new(limits::QUEUED)));
    let app = App { metrics: Metrics::new(&slot), slot, access, pool, open, queued };
    let refuse = |status, cause: &'static str| move || async move { Refusal(status, cause.into()) };
    Router::new()
        .route(Recommend::PATH, post(handle::<Recommend>))
        .route(Rank::PATH, post(handle::<Rank>))
        .route(Similar::PATH, post(handle::<Similar>))
        .route(Explain::PATH, post(handle::<Explain>))
        .route(Items::PATH, post(handle::<Items>))
        .route("/model", get(model))
        .route("/health", get(health))
        .route("/metrics", get(metrics))
        .route("/openapi.json", get(|| async { json(&openapi::document()) }))
        .route("/", asset("text/html; charset=utf-8", include_str!("page/index.html")))
        .route("/page.js", asset("text/javascript; charset=utf-8", include_str!("page/page.js")))
        .route("/page.css", asset("text/css; charset=utf-8", include_str!("page/page.css")))
        .fallback(refuse(StatusCode::NOT_FOUND, "there is no such path; /openapi.json lists them"))
        .method_not_allowed_fallback(refuse(
            StatusCode::METHOD_NOT_ALLOWED,
            "this path takes another method; /openapi.json says which",
        ))
        .with_state(Arc::new(app))
}

fn asset(kind: &'static str, text: &'static str) -> MethodRouter<Arc<App>> {
    get(move || async move {
        ([(header::CONTENT_TYPE, kind), (header::CONTENT_SECURITY_POLICY, POLICY)], text)
    })
}

async fn health(State(app): Shared) -> Response {
    json(&json!({"status": "ok", "model": app.slot.model().checksum()}))
}

async fn model(State(app): Shared, headers: HeaderMap) -> Answer {
    app.access.check(&headers).map(|()| json(&calls::summary(&app.slot.model())))
}

async fn metrics(State(app): Shared, headers: HeaderMap) -> Answer {
    app.access.check(&headers).map(|()| app.metrics.response())
}

async fn handle<C: Call>(State(app): Shared, request: Request) -> Response {
    let start = Instant::now();
    let response = answer::<C>(&app, request).await.into_response();
    app.metrics.record(C::PATH, response.status(), start.elapsed());
    response
}

async fn answer<C: Call>(app: &App, request: Request) -> Answer {
    app.access.check(request.headers())?;
    let _open = app.open.try_acquire().map_err(|_| Refusal::busy())?;
    let (call, asked) = calls::parse::<C>(&body(request).await?)?;
    let model = app.slot.model();
    let quick = C::is_quick(&asked, &model);
    let failed = || Refusal(StatusCode::INTERNAL_SERVER_ERROR, "the server has a fault".into());
    let work = move || catch_unwind(AssertUnwindSafe(|| call.answer(asked, &model)));
    if quick {
        return work().map_err(|_| failed())?;
    }
    let place = app.queued.clone().try_acquire_owned().map_err(|_| Refusal::busy())?;
    let (reply, replied) = oneshot::channel();
    app.pool.spawn_fifo(move || {
        let answer = (!reply.is_closed()).then(work).and_then(Result::ok);
        drop(place);
        // The client may have left.
        drop(reply.send(answer));
    });
    replied.await.ok().flatten().ok_or_else(failed)?
}

async fn body(request: Request) -> Answer<axum::body::Bytes> {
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
