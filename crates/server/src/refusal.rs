use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Serialize;

pub type Answer<T = Response> = Result<T, Refusal>;

/// A request that is not answered, and why.
#[derive(Debug)]
pub struct Refusal(pub StatusCode, pub String);

impl Refusal {
    pub fn wrong(cause: impl Into<String>) -> Self {
        Self(StatusCode::BAD_REQUEST, cause.into())
    }

    pub fn fault() -> Self {
        Self(StatusCode::INTERNAL_SERVER_ERROR, "the server has a fault".into())
    }

    pub fn busy() -> Self {
        Self(StatusCode::SERVICE_UNAVAILABLE, "the server has too much in hand; try again".into())
    }
}

/// Answering reads no file, so whatever the library refuses lies in the request.
impl From<prefrank::Error> for Refusal {
    fn from(error: prefrank::Error) -> Self {
        Self::wrong(error.to_string())
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let mut response = (self.0, json(&serde_json::json!({"error": self.1}))).into_response();
        let (name, value) = match self.0 {
            StatusCode::UNAUTHORIZED => (header::WWW_AUTHENTICATE, "Bearer"),
            StatusCode::SERVICE_UNAVAILABLE => (header::RETRY_AFTER, "1"),
            _ => return response,
        };
        response.headers_mut().insert(name, HeaderValue::from_static(value));
        response
    }
}

pub fn json(value: &impl Serialize) -> Response {
    let mut body = Vec::with_capacity(1024);
    serde_json::to_writer(&mut body, value).expect("answers have text keys");
    ([(header::CONTENT_TYPE, HeaderValue::from_static("application/json"))], body).into_response()
}
