//! From a path to its answer.

use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{delete, get, post};

use crate::app::App;
use crate::calls::{
    Batch, Call, ERASURE_PATH, Events, Explain, History, ItemChanges, Items, Rank, Recommend,
    Similar,
};
use crate::health::Health;
use crate::refusal::{Answer, Refusal, json};
use crate::{openapi, page};

type Shared = State<Arc<App>>;

pub fn router(app: App) -> Router {
    let refuse = |status, cause: &'static str| move || async move { Refusal(status, cause.into()) };
    Router::new()
        .route(Recommend::PATH, post(handle::<Recommend>))
        .route(Rank::PATH, post(handle::<Rank>))
        .route(Similar::PATH, post(handle::<Similar>))
        .route(Explain::PATH, post(handle::<Explain>))
        .route(Items::PATH, post(handle::<Items>).put(take::<ItemChanges>))
        .route(Events::PATH, post(take::<Events>))
        .route(ERASURE_PATH, delete(erase))
        .route(History::PATH, post(handle::<History>))
        .route("/model", get(model))
        .route("/experiment", get(experiment))
        .route("/health", get(health))
        .route("/metrics", get(metrics))
        .route("/openapi.json", get(|| async { json(&openapi::document()) }))
        .merge(page::routes())
        .fallback(refuse(StatusCode::NOT_FOUND, "there is no such path; /openapi.json lists them"))
        .method_not_allowed_fallback(refuse(
            StatusCode::METHOD_NOT_ALLOWED,
            "this path takes another method; /openapi.json says which",
        ))
        .with_state(Arc::new(app))
}

async fn health(State(app): Shared) -> Response {
    json(&Health::of(&app.slot))
}

async fn model(State(app): Shared, headers: HeaderMap) -> Answer {
    app.access.check(&headers)?;
    app.summary().await
}

async fn experiment(State(app): Shared, headers: HeaderMap) -> Answer {
    app.access.check(&headers)?;
    app.experiment().await
}

async fn metrics(State(app): Shared, headers: HeaderMap) -> Answer {
    app.access.check(&headers).map(|()| app.metrics.response(&Health::of(&app.slot)))
}

async fn handle<C: Call>(State(app): Shared, request: Request) -> Response {
    measured(&app, C::PATH, app.answer::<C>(request)).await
}

async fn take<B: Batch>(State(app): Shared, request: Request) -> Response {
    measured(&app, B::PATH, app.take::<B>(request)).await
}

async fn erase(State(app): Shared, request: Request) -> Response {
    measured(&app, ERASURE_PATH, app.erase(request)).await
}

async fn measured(app: &App, path: &'static str, answer: impl Future<Output = Answer>) -> Response {
    let start = Instant::now();
    let response = answer.await.into_response();
    app.metrics.record(path, response.status(), start.elapsed());
    response
}
