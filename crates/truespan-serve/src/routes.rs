//! The routes, and the OpenAPI document that describes them.

use std::sync::Arc;
use std::time::Instant;

use axum::extract::{MatchedPath, Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use truespan_core::hash::digest;
use utoipa::OpenApi;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};

use crate::fool::{self, FoolResult};
use crate::refusal::{Fault, Refusal};
use crate::schema::{Answer, Batch, Health, Info, OneOrMore, Question};
use crate::service::Service;

type Shared = State<Arc<Service>>;

#[derive(OpenApi)]
#[openapi(paths(answer, predict, batch, try_to_fool, info, health, metrics), components(schemas(Refusal)), security((), ("key" = [])))]
struct Api;

/// Why a question can be refused.
#[derive(utoipa::IntoResponses)]
#[expect(dead_code, reason = "it only describes the responses")]
enum Refusals {
    /// The body is not JSON.
    #[response(status = 400)]
    Malformed(Refusal),
    /// The server has a key, and the request does not give it.
    #[response(status = 401)]
    Unauthorized(Refusal),
    /// The body or the batch is past its limit.
    #[response(status = 413)]
    TooLarge(Refusal),
    /// A field is missing, empty, too long or impossible.
    #[response(status = 422)]
    Invalid(Refusal),
    /// The queue is full.
    #[response(status = 429)]
    Overloaded(Refusal),
}

pub(crate) fn router(service: Arc<Service>) -> Router {
    let asset = |kind: &'static str, text: &'static str| {
        let policy = "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'";
        get(move || async move {
            ([(header::CONTENT_TYPE, kind), (header::CONTENT_SECURITY_POLICY, policy)], text)
        })
    };
    let refuse = |status, why: &'static str| move || async move { Refusal::new(status, why) };
    Router::new()
        .route("/", post(answer))
        .route("/predict", post(predict))
        .route("/batch", post(batch))
        .route("/fool", post(try_to_fool))
        .route("/info", get(info))
        .route("/metrics", get(metrics))
        .route_layer(from_fn_with_state(Arc::clone(&service), require_key))
        .route("/", asset("text/html; charset=utf-8", include_str!("../assets/page.html")))
        .route("/page.css", asset("text/css; charset=utf-8", include_str!("../assets/page.css")))
        .route("/page.js", asset("text/javascript; charset=utf-8", include_str!("../assets/page.js")))
        .route("/health", get(health))
        .route("/openapi.json", get(description))
        .fallback(refuse(StatusCode::NOT_FOUND, "there is no such route; /openapi.json lists them"))
        .method_not_allowed_fallback(refuse(StatusCode::METHOD_NOT_ALLOWED, "the route takes another method"))
        .layer(from_fn_with_state(Arc::clone(&service), count))
        .with_state(service)
}

async fn require_key(State(service): Shared, request: Request, next: Next) -> Response {
    let given =
        request.headers().get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    let given = given
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
        .map(|(_, key)| digest(&[key.trim()]));
    if service.key_hash.is_some() && given != service.key_hash {
        let why = "the key is missing or wrong; send it as Authorization: Bearer KEY";
        return Refusal::new(StatusCode::UNAUTHORIZED, why).into_response();
    }
    let host = request.headers().get(header::HOST).and_then(|host| host.to_str().ok());
    if service.is_for_this_machine && !host.is_none_or(names_this_machine) {
        let why =
            "without a key, the documents are served only to requests for localhost; set TRUESPAN_API_KEY";
        return Refusal::new(StatusCode::FORBIDDEN, why).into_response();
    }
    next.run(request).await
}

/// A web page can point its own name at 127.0.0.1, and then read what a server there replies.
fn names_this_machine(host: &str) -> bool {
    let Ok(authority) = host.parse::<axum::http::uri::Authority>() else { return false };
    let name = authority.host().trim_matches(['[', ']']);
    name.eq_ignore_ascii_case("localhost") || name.parse::<std::net::IpAddr>().is_ok()
}

async fn count(State(service): Shared, request: Request, next: Next) -> Response {
    // Only a route's own name is a label, so a client cannot add series.
    let route = request.extensions().get::<MatchedPath>().cloned();
    let (started, response) = (Instant::now(), next.run(request).await);
    if let Some(Fault(cause)) = response.extensions().get() {
        service.model.events().warn(format!("a request broke off: {cause}"));
    }
    service.metrics.observe(
        route.as_ref().map_or("other", MatchedPath::as_str),
        response.status(),
        started.elapsed(),
    );
    response
}

/// Answer one question
#[utoipa::path(post, path = "/", request_body = Question,
    responses((status = 200, description = "The answers, best first", body = Vec<Answer>), Refusals))]
async fn answer(State(service): Shared, request: Request) -> Result<Response, Refusal> {
    service.reply(&answers_to_one(&service, request).await?)
}

/// Answer one question, in the shapes of Hugging Face's server
#[utoipa::path(post, path = "/predict", request_body = Question,
    responses((status = 200, description = "The answer, or several, best first", body = OneOrMore), Refusals))]
async fn predict(State(service): Shared, request: Request) -> Result<Response, Refusal> {
    let answers = <[Answer; 1]>::try_from(answers_to_one(&service, request).await?);
    service.reply(&answers.map_or_else(OneOrMore::More, |[only]| OneOrMore::One(only.into())))
}

async fn answers_to_one(service: &Service, request: Request) -> Result<Vec<Answer>, Refusal> {
    let (Question { inputs, parameters }, ticket) = service.receive(request).await?;
    let parameters = parameters.unwrap_or_default();
    let model = service.model.adjusted(&parameters.over(service.model.options())?)?;
    Ok(service.answer(&ticket, vec![inputs], &model, parameters.top_k.unwrap_or(1)).await?.swap_remove(0))
}

/// Answer several questions
#[utoipa::path(post, path = "/batch", request_body = Batch,
    responses((status = 200, description = "The answers to each, in order", body = Vec<Vec<Answer>>), Refusals))]
async fn batch(State(service): Shared, request: Request) -> Result<Response, Refusal> {
    let (Batch { inputs, parameters }, ticket) = service.receive(request).await?;
    let parameters = parameters.unwrap_or_default();
    let model = service.model.adjusted(&parameters.over(service.model.options())?)?;
    service.reply(&service.answer(&ticket, inputs, &model, parameters.top_k.unwrap_or(1)).await?)
}

/// Add a distractor, and answer with and without the guard
#[utoipa::path(post, path = "/fool", request_body = Question,
    responses((status = 200, description = "What changed", body = FoolResult), Refusals))]
async fn try_to_fool(State(service): Shared, request: Request) -> Result<Response, Refusal> {
    let (Question { inputs, parameters }, ticket) = service.receive(request).await?;
    let model = service.model.adjusted(&parameters.unwrap_or_default().over(service.model.options())?)?;
    service.reply(&fool::attempt(&service, &ticket, inputs, &model).await?)
}

/// The model, its settings and the limits
#[utoipa::path(get, path = "/info", responses((status = 200, description = "What is served", body = Info)))]
async fn info(State(service): Shared) -> Json<Info> {
    let documents = service.folder.as_ref().and_then(|folder| folder.documents.describe().ok());
    Json(Info { documents, ..service.info.clone() })
}

/// Whether the server is up
#[utoipa::path(get, path = "/health", security(()),
    responses((status = 200, description = "The model is loaded", body = Health),
        (status = 503, description = "A folder of documents is gone", body = Refusal)))]
async fn health(State(service): Shared) -> Result<Json<Health>, Refusal> {
    if service.folder.as_ref().is_some_and(|folder| folder.documents.is_missing()) {
        return Err(Refusal::new(
            StatusCode::SERVICE_UNAVAILABLE,
            "a path of documents is gone; the server's log names it",
        ));
    }
    Ok(Json(Health { status: "ok" }))
}

/// Counts and timings for Prometheus
#[utoipa::path(get, path = "/metrics", responses((status = 200, description = "OpenMetrics text", body = String)))]
async fn metrics(State(service): Shared) -> Result<impl IntoResponse, Refusal> {
    service.metrics.queue.set(service.admission.queue_depth() as i64);
    let kind = "application/openmetrics-text; version=1.0.0; charset=utf-8";
    Ok(([(header::CONTENT_TYPE, kind)], service.metrics.text().map_err(Refusal::broken)?))
}

async fn description() -> Json<utoipa::openapi::OpenApi> {
    let mut api = Api::openapi();
    let key = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    api.components.get_or_insert_default().add_security_scheme("key", key);
    Json(api)
}
