//! `catalog.worker_agents`

use std::collections::BTreeMap;

use model::api::Worker;
use model::wire::Profile;
use model::{AgentId, options};
use uuid::uuid;

use super::batch::{Argument, Batch, arguments};
use super::contract::{ENABLE_WORKER, SET_WORKER_PROPERTY, UPDATE_WORKER};
use super::fence::Token;
use super::session::Session;
use crate::{Error, KnownWorker};

/// Holds the lease of every job that is open to any worker. The master can then choose who runs it,
/// and a worker that is disabled can still finish it.
pub const PSEUDO_WORKER: AgentId = AgentId(uuid!("5ca1e007-0000-4000-8000-000000000001"));

const PSEUDO_NAME: &str = "scaleout queue";
const PSEUDO_DESCRIPTION: &str = "Not a worker. The scaleout master holds tasks in this name, and \
    enables it again if it is disabled or deleted.";

/// With the pseudo-worker.
pub fn list(session: &mut Session) -> Result<Vec<(Worker, KnownWorker)>, Error> {
    let query = "SELECT WorkerAgentId, IsEnabled, DisplayName, Description, MachineName, Tags,
                        UserAccount, LastOnlineTime
                 FROM catalog.worker_agents ORDER BY COALESCE(DisplayName, MachineName)";
    session.all(Batch::new(query, []), |row| {
        let (display_name, machine_name) = (row.text("DisplayName")?, row.text("MachineName")?);
        let is_renamed = !display_name.is_empty();
        let known = KnownWorker {
            agent: row.get("WorkerAgentId")?,
            name: if is_renamed {
                display_name
            } else {
                machine_name.clone()
            },
            is_renamed,
            tags: options::tags(&row.text("Tags")?),
            enabled: row.get("IsEnabled")?,
        };
        let worker = Worker {
            id: known.agent,
            name: known.name.clone(),
            enabled: known.enabled,
            online: false,
            running: 0,
            max_task_count: 0,
            limit: None,
            cpu_percent: 0.0,
            free_memory_mb: 0.0,
            description: row.text("Description")?,
            tags: known.tags.iter().cloned().collect(),
            machine_name,
            user_account: row.text("UserAccount")?,
            last_online_time: row.get("LastOnlineTime")?,
        };
        Ok((worker, known))
    })
}

/// A worker's own name and description fill only what an administrator has left empty.
pub fn seen(agent: AgentId, profile: &Profile) -> Batch {
    let mut batch = heartbeat(agent, &profile.machine_name, Some(&profile.user_account));
    fill(&mut batch, agent, "DisplayName", &profile.name);
    fill(&mut batch, agent, "Description", &profile.description);
    if let Some(tags) = &profile.tags {
        batch.call(SET_WORKER_PROPERTY, arguments![agent, "Tags", tags]);
    }
    batch
}

pub fn pseudo_worker_seen() -> Batch {
    let mut batch = heartbeat(PSEUDO_WORKER, &host::machine_name(), None);
    fill(&mut batch, PSEUDO_WORKER, "DisplayName", PSEUDO_NAME);
    fill(&mut batch, PSEUDO_WORKER, "Description", PSEUDO_DESCRIPTION);
    batch.call(ENABLE_WORKER, arguments![PSEUDO_WORKER]);
    batch
}

pub fn pseudo_worker_claimed(token: Token) -> Batch {
    heartbeat(
        PSEUDO_WORKER,
        &host::machine_name(),
        Some(&token.to_string()),
    )
}

/// It writes no performance counters, because nothing in SSISDB ever removes them.
fn heartbeat(agent: AgentId, machine: &str, account: Option<&str>) -> Batch {
    let mut batch = Batch::new(
        "DECLARE @counters internal.machine_perf_counter_list_type;
         DECLARE @properties internal.machine_property_list_type;",
        [],
    );
    for (name, value) in [("MachineName", Some(machine)), ("UserAccount", account)] {
        if let Some(value) = value {
            let value = batch.bind(String::from_iter(value.chars().take(128)));
            batch.line(&format!(
                "INSERT INTO @properties (PropertyName, PropertyValue) VALUES (N'{name}', {value});"
            ));
        }
    }
    let tables = ["@counters", "@properties"].map(Argument::Literal);
    batch.call(UPDATE_WORKER, [agent.into()].into_iter().chain(tables));
    batch
}

fn fill(batch: &mut Batch, agent: AgentId, property: &'static str, value: &str) {
    if !value.is_empty() {
        let id = batch.bind(agent);
        batch.line(&format!(
            "IF EXISTS (SELECT 1 FROM catalog.worker_agents WHERE WorkerAgentId = {id} AND {property} IS NULL)"
        ));
        let longest = if property == "DisplayName" {
            128
        } else {
            usize::MAX
        };
        let value = String::from_iter(value.chars().take(longest));
        batch.call(SET_WORKER_PROPERTY, arguments![agent, property, value]);
    }
}

/// SSISDB lets nobody add a master property, so ours are a JSON object in the pseudo-worker's tags.
pub fn own_properties(session: &mut Session) -> Result<BTreeMap<String, String>, Error> {
    let query = "SELECT Tags FROM catalog.worker_agents WHERE WorkerAgentId = @P1";
    let row = session.optional(Batch::new(query, arguments![PSEUDO_WORKER]))?;
    let text = row.map(|row| row.text("Tags")).transpose()?;
    Ok(serde_json::from_str(&text.unwrap_or_default()).unwrap_or_default())
}

pub fn set_own_properties(
    session: &mut Session,
    all: &BTreeMap<String, String>,
) -> Result<(), Error> {
    let arguments = arguments![PSEUDO_WORKER, "Tags", serde_json::to_string(all)?];
    session.write(Batch::calling(SET_WORKER_PROPERTY, arguments))
}
