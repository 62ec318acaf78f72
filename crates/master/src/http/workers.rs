//! The calls that workers make.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode};
use axum::routing::{any, get, post};
use axum::{Extension, Json, Router};
use model::wire::{
    JOIN_PATH, JoinReply, JoinRequest, LOGS_PATH, LogRecord, PROJECTS_PATH, PROTOCOL, RENEW_PATH,
    Renewal, STANDING_PATH, SYNC_PATH, Standing, SyncReply, SyncRequest,
};
use model::{AgentId, VersionId};
use operations::{Unavailable, blocking};

use super::extract::{Certified, JsonBody, bearer};
use super::problem::Refused;
use super::{Presented, Shared};
use crate::gate::Denial;

/// In mebibytes. Workers keep well below it.
const LARGEST_BODY: usize = 32;
/// A thread that frees more records would keep other calls waiting.
const MOST_FREED_IN_PLACE: usize = 512;

pub fn routes() -> Router<Shared> {
    Router::new()
        .route(JOIN_PATH, post(join))
        .route("/worker/{version}/{*call}", any(other_protocol))
        .route(RENEW_PATH, post(renew))
        .route(STANDING_PATH, get(standing))
        .route(SYNC_PATH, post(sync))
        .route(LOGS_PATH, post(logs))
        .route(&format!("{PROJECTS_PATH}/{{version}}"), get(project))
}

async fn join(
    State(app): State<Shared>,
    presented: Option<Extension<Arc<Presented>>>,
    headers: HeaderMap,
    JsonBody(request): JsonBody<JoinRequest>,
) -> Result<Json<JoinReply>, Refused> {
    let join = move || {
        let is_registered = app.operations.catalog.worker(request.agent)?.is_some();
        let presented = presented.as_ref().map(|presented| &presented.certificate);
        app.gate
            .join(bearer(&headers), request, presented, is_registered)
    };
    Ok(Json(blocking(join).await??))
}

async fn renew(State(app): State<Shared>, certified: Certified) -> Result<Json<Renewal>, Refused> {
    let agent = bound(&certified)?;
    let renew = move || app.gate.renew(&certified.presented.certificate, agent);
    Ok(Json(blocking(renew).await??))
}

/// The worker logs the answer, and keeps calling.
async fn other_protocol(
    certified: Result<Certified, Refused>,
    Path((version, _)): Path<(String, String)>,
) -> Refused {
    /// Workers call every second, and anyone can.
    const QUIET: Duration = Duration::from_mins(1);
    static LAST_LOGGED: Mutex<Option<Instant>> = Mutex::new(None);

    let theirs = version
        .strip_prefix('v')
        .and_then(|number| number.parse::<u32>().ok());
    let Some(theirs) = theirs.filter(|&theirs| theirs != PROTOCOL) else {
        return Refused(StatusCode::NOT_FOUND, "not found".to_owned());
    };
    let agent = certified.ok().and_then(|certified| certified.agent);
    let worker = agent.map_or("a worker".to_owned(), |agent| format!("worker {agent}"));
    let older = if theirs < PROTOCOL {
        "worker"
    } else {
        "master"
    };
    let text = format!(
        "{worker} speaks protocol version {theirs}, and the master (scaleout {}) version \
         {PROTOCOL}; upgrade the {older}",
        env!("CARGO_PKG_VERSION")
    );
    let mut last = host::lock(&LAST_LOGGED);
    if last.is_none_or(|last| last.elapsed() > QUIET) {
        *last = Some(Instant::now());
        tracing::warn!("{text}");
    }
    Refused(StatusCode::BAD_REQUEST, text)
}

async fn standing(
    State(app): State<Shared>,
    Certified { agent, .. }: Certified,
) -> Result<Json<Standing>, Refused> {
    let find = move || agent.map_or(Ok(None), |own| app.operations.catalog.worker(own));
    let worker = blocking(find).await??;
    Ok(Json(Standing {
        agent,
        enabled: worker.map(|own| own.enabled),
        time: jiff::Timestamp::now(),
    }))
}

async fn sync(
    State(app): State<Shared>,
    Certified { presented, agent }: Certified,
    JsonBody(request): JsonBody<SyncRequest, LARGEST_BODY>,
) -> Result<Json<SyncReply>, Refused> {
    let claimed = request.id.agent;
    let agent = match agent {
        Some(agent) => agent,
        None => {
            let app = Arc::clone(&app);
            blocking(move || app.gate.claim(&presented.certificate, claimed)).await??
        }
    };
    if agent != claimed {
        return Err(Denial::OtherAgent(agent).into());
    }
    Ok(Json(app.operations.scheduler.sync(request).await??))
}

async fn logs(
    State(app): State<Shared>,
    certified: Certified,
    JsonBody(records): JsonBody<Vec<LogRecord>, LARGEST_BODY>,
) -> Result<StatusCode, Refused> {
    let writer = &app.operations.scheduler;
    let stored = writer.append_log(bound(&certified)?, records).await?;
    if stored.len() > MOST_FREED_IN_PLACE {
        tokio::task::spawn_blocking(|| drop(stored));
    }
    Ok(StatusCode::NO_CONTENT)
}

async fn project(
    State(app): State<Shared>,
    certified: Certified,
    Path(version): Path<VersionId>,
) -> Result<Vec<u8>, Refused> {
    let agent = bound(&certified)?;
    let not_given = || {
        Refused(
            StatusCode::NOT_FOUND,
            format!("this worker holds no execution of version {version}"),
        )
    };
    let scheduler = &app.operations.scheduler;
    if !scheduler
        .run(move |turn| Ok(turn.dispatcher.runs_version(agent, version)))
        .await?
    {
        return Err(not_given());
    }
    blocking(move || app.operations.catalog.project_content(version))
        .await??
        .ok_or_else(not_given)
}

/// A new certificate is bound by its first sync, which is on its way.
fn bound(certified: &Certified) -> Result<AgentId, Unavailable> {
    certified.agent.ok_or(Unavailable)
}
