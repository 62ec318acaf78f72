//! The HTTPS front: the dashboard, the REST API and the workers' calls, on one port.

mod api;
mod azure;
mod connections;
mod extract;
mod monitoring;
mod pages;
mod problem;
mod routes;
mod session;
mod workers;

use std::convert::Infallible;
use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{Method, StatusCode};
use axum::middleware::map_request_with_state;
use axum::response::{IntoResponse, Response};
use hyper::body::Body as _;
use model::wire::PROBE_PATH;
use operations::Operations;
use tower::ServiceExt;

use crate::gate::{Gate, Presented};
use crate::sql::SqlFront;
use crate::writer::Writer;
pub use connections::serve;
use problem::Refused;

pub struct Services {
    operations: Arc<Operations<Writer>>,
    gate: Gate,
    /// Absent with SSISDB.
    sql: Option<SqlFront>,
}

type Shared = Arc<Services>;

pub struct Front {
    router: Router,
    services: Shared,
}

pub fn router(operations: Arc<Operations<Writer>>, gate: Gate, sql: Option<SqlFront>) -> Front {
    let mut router = Router::new()
        .nest(routes::ROOT, api::router())
        .merge(azure::routes())
        .merge(workers::routes());
    if sql.is_none() {
        let writer = operations.scheduler.clone();
        router = router.layer(map_request_with_state(writer, only_while_active));
    }
    let always = pages::routes()
        .merge(session::routes())
        .merge(monitoring::routes());
    let router = always.merge(router);
    let services = Arc::new(Services {
        operations,
        gate,
        sql,
    });
    let router = router.with_state(Arc::clone(&services));
    Front { router, services }
}

/// What every call goes through. As layers, these steps would be boxed and cloned for each.
async fn respond(router: Router, request: Request) -> Result<Response, Infallible> {
    let path = request.uri().path();
    let (is_api, is_workers) = (path.starts_with(routes::ROOT), path.starts_with("/worker/"));
    let is_post = request.method() == Method::POST;
    let _turn = match connections::take_turn(is_api.then(|| request.body().size_hint())).await {
        Ok(turn) => turn,
        Err(refused) => return Ok(pages::restrict(refused.into_response())),
    };
    let response = problem::as_json(router.oneshot(request).await?).await;
    Ok(if is_workers {
        response
    } else if is_api && is_post && response.status().is_success() {
        // It had a header that no form can send. Each header in the answer costs a script's client time.
        pages::restrict_data(response)
    } else {
        pages::restrict(response)
    })
}

/// Workers and clients that know several masters take this answer as the sign to try the next.
async fn only_while_active(
    State(writer): State<Writer>,
    request: Request,
) -> Result<Request, Refused> {
    // A master that has no standby must go on serving, however slow SQL Server is.
    if writer.has_catalog() && request.uri().path() != PROBE_PATH {
        return Ok(request);
    }
    require_active(&writer).map(|()| request)
}

fn require_active(writer: &Writer) -> Result<(), Refused> {
    let text = "this master stands by for another, or cannot reach SSISDB; see its log";
    let refused = || Refused(StatusCode::SERVICE_UNAVAILABLE, text.to_owned());
    writer.is_serving().then_some(()).ok_or_else(refused)
}
