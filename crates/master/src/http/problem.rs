//! Errors as HTTP.

use axum::Json;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use catalog::Rejection;
use model::api::Problem;
use model::with_causes;
use operations::{Error, RuntimeError, Unavailable};

use crate::dispatcher::Refusal;
use crate::gate::Denial;

pub struct Refused(pub StatusCode, pub String);

impl IntoResponse for Refused {
    fn into_response(self) -> Response {
        let Self(status, error) = self;
        let mut response = (status, Json(Problem { error })).into_response();
        if status == StatusCode::UNAUTHORIZED {
            let scheme = HeaderValue::from_static("Bearer");
            response
                .headers_mut()
                .insert(header::WWW_AUTHENTICATE, scheme);
        }
        if matches!(
            status,
            StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE
        ) {
            let seconds = HeaderValue::from_static("1");
            response.headers_mut().insert(header::RETRY_AFTER, seconds);
        }
        response
    }
}

/// Gives axum's own refusals the same body as ours.
pub async fn as_json(response: Response) -> Response {
    let status = response.status();
    let content_type = response.headers().get(header::CONTENT_TYPE);
    if status.is_success() || content_type.is_some_and(|given| given == "application/json") {
        return response;
    }
    let allowed = response.headers().get(header::ALLOW).cloned();
    let body = axum::body::to_bytes(response.into_body(), 4096)
        .await
        .unwrap_or_default();
    let text = match &*body {
        [] => status.canonical_reason().unwrap_or_default().to_lowercase(),
        text => String::from_utf8_lossy(text).into_owned(),
    };
    let allowed = allowed.map(|methods| [(header::ALLOW, methods)]);
    (allowed, Refused(status, text)).into_response()
}

impl From<Error> for Refused {
    fn from(error: Error) -> Self {
        let status = match error {
            Error::Catalog(error) => return error.into(),
            Error::UnknownToken | Error::ExpiredToken(_) | Error::NoSession | Error::SpentLink => {
                StatusCode::UNAUTHORIZED
            }
            Error::Forbidden { .. } | Error::OtherFolder(_) => StatusCode::FORBIDDEN,
            Error::Rejected(ref rejection) => status_of(rejection),
            Error::NoPackage { .. } | Error::NoWorker(_) | Error::NoToken(_) => {
                StatusCode::NOT_FOUND
            }
            Error::BadName { .. }
            | Error::BadProject(_)
            | Error::UnknownParameter { .. }
            | Error::AmbiguousParameter(_)
            | Error::RepeatedParameter(_)
            | Error::NotAValue(_)
            | Error::BadAddress(_)
            | Error::BadPropertyPath
            | Error::LimitedWorker
            | Error::InexactValue(_)
            | Error::AmbiguousWorker { .. }
            | Error::OutOfRange { .. } => StatusCode::BAD_REQUEST,
            Error::KeyReused(_)
            | Error::KeyReusedElsewhere
            | Error::NotEnded { .. }
            | Error::WorkerBusy { .. } => StatusCode::CONFLICT,
            Error::NoJob(_) | Error::NoJobRun(_) => StatusCode::NOT_FOUND,
            Error::BadJob(_) => StatusCode::BAD_REQUEST,
            Error::JobRunning(_) | Error::JobIdle(_) | Error::NoMailServer | Error::AlertsOff => {
                StatusCode::CONFLICT
            }
            Error::Mail(_) => StatusCode::BAD_GATEWAY,
            Error::Runtime(ref error) => match error {
                RuntimeError::Unknown(_) => StatusCode::NOT_FOUND,
                RuntimeError::Changed(_) => StatusCode::PRECONDITION_FAILED,
                RuntimeError::NotStopped { .. }
                | RuntimeError::LiveNode(_)
                | RuntimeError::WorkloadTaken(_) => StatusCode::CONFLICT,
                _ => StatusCode::BAD_REQUEST,
            },
            Error::Unavailable(_) => StatusCode::SERVICE_UNAVAILABLE,
        };
        Self(status, with_causes(&error))
    }
}

fn status_of(rejection: &Rejection) -> StatusCode {
    use Rejection as R;
    match rejection {
        R::NoFolder(_)
        | R::NoProject { .. }
        | R::NoPackage(_)
        | R::NoVersion(_)
        | R::NoParameter(_)
        | R::NoEnvironment { .. }
        | R::NoVariable(_)
        | R::NoReference(_)
        | R::NoExecution(_)
        | R::NoWorker(_)
        | R::NoProperty(_) => StatusCode::NOT_FOUND,
        R::TagsInSettings => StatusCode::CONFLICT,
        R::FolderExists(_)
        | R::ProjectExists(_)
        | R::EnvironmentExists(_)
        | R::VariableExists(_)
        | R::ReferenceExists
        | R::ReferenceIdTaken(_)
        | R::FolderNotEmpty(_)
        | R::ProjectInUse(_)
        | R::NotCreated { .. }
        | R::Ssisdb(_) => StatusCode::CONFLICT,
        R::QueueFull(_) => StatusCode::TOO_MANY_REQUESTS,
        R::SqlLogin => StatusCode::FORBIDDEN,
        R::BadValue { .. }
        | R::BadSetting { .. }
        | R::MaskedValue
        | R::PackageNeeded(_)
        | R::MissingParameter(_)
        | R::Unresolved { .. }
        | R::VariableType { .. }
        | R::VariableSensitive { .. }
        | R::AmbiguousReference(_)
        | R::AnyWorker(_)
        | R::NoWorkerChosen(_) => StatusCode::BAD_REQUEST,
    }
}

impl From<Unavailable> for Refused {
    fn from(error: Unavailable) -> Self {
        Error::from(error).into()
    }
}

/// The causes name the master's files, so they go to its log alone.
impl From<catalog::Error> for Refused {
    fn from(error: catalog::Error) -> Self {
        tracing::error!("{}", with_causes(&error));
        let text = "the master cannot read its catalog now; see its log, and try again";
        Self(StatusCode::SERVICE_UNAVAILABLE, text.to_owned())
    }
}

impl From<Denial> for Refused {
    fn from(denial: Denial) -> Self {
        let status = match denial {
            Denial::Catalog(error) => return error.into(),
            Denial::NoCertificate | Denial::BadToken => StatusCode::UNAUTHORIZED,
            _ => StatusCode::FORBIDDEN,
        };
        Self(status, with_causes(&denial))
    }
}

impl From<Refusal> for Refused {
    fn from(refusal: Refusal) -> Self {
        let status = match refusal {
            Refusal::Stale => StatusCode::GONE,
            Refusal::Duplicate => StatusCode::CONFLICT,
            Refusal::Deleted => StatusCode::FORBIDDEN,
        };
        Self(status, refusal.to_string())
    }
}
