//! Every failure as JSON, with its status.

use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use serde::Serialize;
use utoipa::ToSchema;

use truespan_core::{Error, ErrorKind};

#[derive(Serialize, ToSchema)]
pub(crate) struct Refusal {
    #[serde(skip)]
    status: StatusCode,
    #[serde(skip)]
    cause: Option<String>,
    /// The cause and the remedy.
    error: String,
    #[schema(example = "validation")]
    error_type: &'static str,
}

/// What a response carries for the log.
#[derive(Clone)]
pub(crate) struct Fault(pub String);

impl Refusal {
    pub fn new(status: StatusCode, error: impl ToString) -> Self {
        let error_type = match status {
            StatusCode::BAD_REQUEST => "malformed",
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => "unauthorized",
            StatusCode::NOT_FOUND | StatusCode::METHOD_NOT_ALLOWED => "route",
            StatusCode::REQUEST_TIMEOUT => "timeout",
            StatusCode::PAYLOAD_TOO_LARGE => "too_large",
            StatusCode::UNPROCESSABLE_ENTITY => "validation",
            StatusCode::TOO_MANY_REQUESTS => "overloaded",
            _ => "backend",
        };
        Self { status, cause: None, error: error.to_string(), error_type }
    }

    pub fn invalid(error: impl ToString) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, error)
    }

    /// A fault of the server's own. Its cause goes to the log, and not to the client.
    pub fn broken(cause: impl std::fmt::Display) -> Self {
        let error = "the request broke off inside the server; see its log";
        Self { cause: Some(cause.to_string()), ..Self::new(StatusCode::INTERNAL_SERVER_ERROR, error) }
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        match error.kind() {
            ErrorKind::Usage | ErrorKind::Data => Self::invalid(error),
            _ => Self::new(StatusCode::INTERNAL_SERVER_ERROR, error),
        }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let extra = match self.status {
            StatusCode::UNAUTHORIZED => {
                Some([(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"))])
            }
            StatusCode::TOO_MANY_REQUESTS => Some([(header::RETRY_AFTER, HeaderValue::from_static("1"))]),
            _ => None,
        };
        (self.status, extra, self.cause.clone().map(|cause| Extension(Fault(cause))), Json(self))
            .into_response()
    }
}
