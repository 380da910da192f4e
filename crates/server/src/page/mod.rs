//! The console: a page that shows what a model does.

use axum::Router;
use axum::http::header;
use axum::routing::{MethodRouter, get};

/// The page loads nothing but its own scripts and style, and talks to nobody else.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; \
                      img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

macro_rules! scripts {
    ($($name:literal)*) => {
        [$((concat!("/page/", $name, ".js"), include_str!(concat!($name, ".js")))),*]
    };
}

pub fn routes<S: Clone + Send + Sync + 'static>() -> Router<S> {
    let scripts = scripts!(
        "about" "api" "controls" "dom" "items" "lists" "main" "picker" "ranking" "reasons"
        "state"
    );
    let page = Router::new()
        .route("/", asset("text/html; charset=utf-8", include_str!("index.html")))
        .route("/page/page.css", asset("text/css; charset=utf-8", include_str!("page.css")));
    let add = |page: Router<S>, (path, text)| {
        page.route(path, asset("text/javascript; charset=utf-8", text))
    };
    scripts.into_iter().fold(page, add)
}

fn asset<S: Clone + Send + Sync + 'static>(
    kind: &'static str,
    text: &'static str,
) -> MethodRouter<S> {
    get(move || async move {
        ([(header::CONTENT_TYPE, kind), (header::CONTENT_SECURITY_POLICY, POLICY)], text)
    })
}
