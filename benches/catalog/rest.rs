//! Calls as any HTTP client would make them, on one kept connection.

use master::Contact;
use model::script::{ScriptLine, ScriptRequest};
use reqwest::Client;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::Result;
use crate::fleet::Fleet;

pub struct Rest {
    client: Client,
    contact: Contact,
}

/// The items are only counted, so that the time is the master's and not this client's.
#[derive(Deserialize)]
struct Log {
    events: Option<Vec<IgnoredAny>>,
}

impl Rest {
    pub fn new(fleet: &Fleet) -> Result<Self> {
        let contact = Contact::read(&fleet.folder.join("master"))?;
        let tls = trust::client_config(&contact.trust, None)?;
        let client = Client::builder().tls_backend_preconfigured(tls).no_proxy();
        Ok(Self {
            client: client.build()?,
            contact,
        })
    }

    /// Returns how many items the answer lists.
    pub async fn get(&self, path: &str) -> Result<usize> {
        let request = (self.client).get(format!("{}/api/v1/{path}", self.contact.address));
        let response = request.bearer_auth(&self.contact.token).send().await?;
        let answer = response.error_for_status()?.bytes().await?;
        let items = match answer.starts_with(b"[") {
            true => Some(serde_json::from_slice(&answer)?),
            false => serde_json::from_slice::<Log>(&answer)?.events,
        };
        Ok(items.map_or(1, |items| items.len()))
    }
}

/// In a session of its own. Returns the number of rows.
pub async fn query(fleet: &Fleet, sql: &str) -> Result<usize> {
    let script = ScriptRequest {
        batches: vec![sql.to_owned()],
        ..ScriptRequest::default()
    };
    let (mut answer, mut rows) = (fleet.api.run_script(&script).await?, 0);
    loop {
        for line in answer.next_lines().await? {
            match line {
                ScriptLine::Row(_) => rows += 1,
                ScriptLine::Message { text, .. } => return Err(format!("{sql}: {text}").into()),
                ScriptLine::End { .. } => return Ok(rows),
                ScriptLine::Columns(_) | ScriptLine::Done(_) => {}
            }
        }
    }
}
