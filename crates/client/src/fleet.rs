//! The calls that a worker makes.

use std::sync::Arc;
use std::time::Duration;

use model::VersionId;
use model::wire::{
    JOIN_PATH, JoinReply, JoinRequest, LOGS_PATH, LogRecord, PROJECTS_PATH, RENEW_PATH, Renewal,
    STANDING_PATH, SYNC_PATH, Standing, SyncReply, SyncRequest,
};
use reqwest::{Method, Response};

use crate::connection::CALL_TIMEOUT;
use crate::{CallError, Connection};

/// A hold may be short, so the other masters are soon asked when an answer is late.
const SYNC_PATIENCE: Duration = Duration::from_millis(250);

impl Connection {
    pub async fn join(&self, secret: &str, request: &JoinRequest) -> Result<JoinReply, CallError> {
        self.json(
            self.request(Method::POST, JOIN_PATH)
                .bearer_auth(secret)
                .json(request),
        )
        .await
    }

    pub async fn renew(&self) -> Result<Renewal, CallError> {
        self.json(self.request(Method::POST, RENEW_PATH)).await
    }

    pub async fn standing(&self) -> Result<Standing, CallError> {
        self.json(self.request(Method::GET, STANDING_PATH)).await
    }

    pub async fn sync(&self, request: &SyncRequest) -> Result<SyncReply, CallError> {
        let call = self
            .request(Method::POST, SYNC_PATH)
            .timeout(request.wait + CALL_TIMEOUT);
        self.exchange(
            call.json(request),
            request.wait + SYNC_PATIENCE,
            Response::json,
        )
        .await
    }

    pub async fn append_log(&self, records: &[Arc<LogRecord>]) -> Result<(), CallError> {
        self.send(self.request(Method::POST, LOGS_PATH).json(records))
            .await
            .map(drop)
    }

    pub async fn project(&self, version: VersionId) -> Result<Vec<u8>, CallError> {
        let call = self.request(Method::GET, &format!("{PROJECTS_PATH}/{version}"));
        self.download(call).await
    }
}
