//! Every failure as JSON, with its status.

use axum::Json;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{Error, ErrorKind};

#[derive(Serialize, ToSchema)]
pub(super) struct Refusal {
    #[serde(skip)]
    status: StatusCode,
    /// The cause and the remedy.
    error: String,
    #[schema(example = "validation")]
    error_type: &'static str,
}

impl Refusal {
    pub fn new(status: StatusCode, error: impl ToString) -> Self {
        let error_type = match status {
            StatusCode::BAD_REQUEST => "malformed",
            StatusCode::UNAUTHORIZED => "unauthorized",
            StatusCode::NOT_FOUND | StatusCode::METHOD_NOT_ALLOWED => "route",
            StatusCode::REQUEST_TIMEOUT => "timeout",
            StatusCode::PAYLOAD_TOO_LARGE => "too_large",
            StatusCode::UNPROCESSABLE_ENTITY => "validation",
            StatusCode::TOO_MANY_REQUESTS => "overloaded",
            _ => "backend",
        };
        Self { status, error: error.to_string(), error_type }
    }

    pub fn invalid(error: impl ToString) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, error)
    }

    pub fn broken<Cause>(_: Cause) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "the request broke off inside the server; see its log")
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        match error.kind() {
            ErrorKind::Usage | ErrorKind::Data => Self::invalid(error.naming_parameters()),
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
        (self.status, extra, Json(self)).into_response()
    }
}
