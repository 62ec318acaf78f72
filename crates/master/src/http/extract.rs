//! What handlers take from a request. Callers are identified before any body is read.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::extract::rejection::PathRejection;
use axum::extract::{FromRequest, FromRequestParts, Path, Request};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode, header};
use hyper::body::Body as _;
use model::AgentId;
use model::admin::ObjectPath;
use operations::{Caller, Operations, blocking};
use serde::de::DeserializeOwned;

use super::problem::Refused;
use super::{Presented, Shared};
use crate::gate::Denial;
use crate::writer::Writer;

pub const MEBIBYTE: usize = 1 << 20;
/// So that a caller that has vanished gives back its connection and its turn.
const BODY_TIMEOUT: Duration = Duration::from_mins(10);
/// A thread that parses a larger body would keep other calls waiting.
const LARGEST_PARSED_IN_PLACE: usize = 64 << 10;
const IDEMPOTENCY_KEY: &str = "idempotency-key";

/// A request whose token or session is good.
pub struct Call {
    pub app: Shared,
    pub caller: Caller,
}

impl Call {
    pub fn operations(&self) -> &Operations<Writer> {
        &self.app.operations
    }
}

impl FromRequestParts<Shared> for Call {
    type Rejection = Refused;

    async fn from_request_parts(parts: &mut Parts, services: &Shared) -> Result<Self, Refused> {
        let caller = match (bearer(&parts.headers), super::session::key(&parts.headers)) {
            ("", Some(key)) => services.operations.authenticate_session(&key),
            (token, _) => services.operations.authenticate(token),
        }?;
        let app = Arc::clone(services);
        Ok(Self { app, caller })
    }
}

/// The project or environment that a path's two parameters name.
pub struct Object(pub ObjectPath);

impl FromRequestParts<Shared> for Object {
    type Rejection = PathRejection;

    async fn from_request_parts(
        parts: &mut Parts,
        services: &Shared,
    ) -> Result<Self, PathRejection> {
        let Path((folder, name)) = Path::from_request_parts(parts, services).await?;
        Ok(Self(ObjectPath { folder, name }))
    }
}

/// A key that cannot be read is refused: to ignore it would let a repeat run twice.
pub struct IdempotencyKey(pub Option<String>);

impl FromRequestParts<Shared> for IdempotencyKey {
    type Rejection = Refused;

    async fn from_request_parts(parts: &mut Parts, _: &Shared) -> Result<Self, Refused> {
        let key = parts.headers.get(IDEMPOTENCY_KEY);
        let key = key.map(|key| String::from_utf8(key.as_bytes().to_vec()));
        let unreadable = |_| {
            Refused(
                StatusCode::BAD_REQUEST,
                "Idempotency-Key is not UTF-8".to_owned(),
            )
        };
        key.transpose().map(Self).map_err(unreadable)
    }
}

/// Refuses an idempotency key, for a call that makes an execution and could not honour it.
pub struct Keyless;

impl FromRequestParts<Shared> for Keyless {
    type Rejection = Refused;

    async fn from_request_parts(parts: &mut Parts, _: &Shared) -> Result<Self, Refused> {
        if parts.headers.contains_key(IDEMPOTENCY_KEY) {
            let text = "this call takes no Idempotency-Key; POST executions does";
            return Err(Refused(StatusCode::BAD_REQUEST, text.to_owned()));
        }
        Ok(Self)
    }
}

/// A caller whose certificate the master trusts.
pub struct Certified {
    pub presented: Arc<Presented>,
    /// `None` until the certificate's first use.
    pub agent: Option<AgentId>,
}

impl FromRequestParts<Shared> for Certified {
    type Rejection = Refused;

    async fn from_request_parts(parts: &mut Parts, services: &Shared) -> Result<Self, Refused> {
        let presented: Arc<Presented> = parts.extensions.remove().ok_or(Denial::NoCertificate)?;
        Ok(Self {
            agent: services.gate.admit(&presented)?,
            presented,
        })
    }
}

/// A JSON body of at most `LIMIT` mebibytes, whatever its `Content-Type`.
pub struct JsonBody<T, const LIMIT: usize = 1>(pub T);

impl<T: DeserializeOwned + Send + 'static, const LIMIT: usize> FromRequest<Shared>
    for JsonBody<T, LIMIT>
{
    type Rejection = Refused;

    async fn from_request(request: Request, _: &Shared) -> Result<Self, Refused> {
        let bytes = read(request.into_body(), LIMIT * MEBIBYTE).await?;
        match bytes.len() > LARGEST_PARSED_IN_PLACE {
            true => blocking(move || parse(&bytes)).await?.map(Self),
            false => parse(&bytes).map(Self),
        }
    }
}

fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Refused> {
    let bad = |problem| Refused(StatusCode::BAD_REQUEST, format!("the body {problem}"));
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed {
        return Err(bad("is not UTF-8".to_owned()));
    }
    serde_json::from_str(&text).map_err(|error| {
        let fault = without_value(&error);
        bad(format!("is not the JSON that this call takes: {fault}"))
    })
}

/// serde quotes a value that it cannot use, and that may be a secret.
fn without_value(error: &serde_json::Error) -> String {
    let text = error.to_string();
    let is_quoting = ["invalid type", "invalid value", "unknown variant"]
        .iter()
        .any(|start| text.starts_with(start));
    match text.rsplit_once(", expected ") {
        Some((_, expected)) if is_quoting => format!("expected {expected}"),
        _ => text,
    }
}

pub async fn read(body: Body, limit: usize) -> Result<Bytes, Refused> {
    let refusal = || {
        let text = format!(
            "the body is over the limit of {} MiB, or was cut off",
            limit / MEBIBYTE
        );
        Refused(StatusCode::PAYLOAD_TOO_LARGE, text)
    };
    if body.size_hint().lower() > limit as u64 {
        return Err(refusal());
    }
    let late = |_| {
        let text = format!(
            "the body did not arrive within {} s",
            BODY_TIMEOUT.as_secs()
        );
        Refused(StatusCode::REQUEST_TIMEOUT, text)
    };
    let bytes = tokio::time::timeout(BODY_TIMEOUT, axum::body::to_bytes(body, limit));
    bytes.await.map_err(late)?.map_err(|_| refusal())
}

/// Empty when there is none.
pub fn bearer(headers: &HeaderMap) -> &str {
    let value = headers
        .get(header::AUTHORIZATION)
        .and_then(|value| value.to_str().ok());
    match value.and_then(|value| value.split_once(' ')) {
        Some((scheme, token)) if scheme.eq_ignore_ascii_case("Bearer") => token.trim(),
        _ => "",
    }
}
