use model::admin::WorkerChange;
use model::api::Worker;
use model::wire::{Load, Profile};
use model::{AgentId, options};
use rusqlite::{Connection, Row, params};

use crate::sqlite::{Columns, Statements, Stored, now};
use crate::{Error, KnownWorker, Rejection};

pub fn record(
    connection: &Connection,
    agent: AgentId,
    profile: &Profile,
    load: Load,
) -> Result<(), Error> {
    connection.run(
        "INSERT INTO workers (agent_id, own_name, own_description, machine_name, user_account,
             max_task_count, log_retry_timeout, cpu_percent, free_memory_mb, last_online_time)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)
         ON CONFLICT DO UPDATE SET (own_name, own_description, machine_name, user_account,
             max_task_count, log_retry_timeout, cpu_percent, free_memory_mb, last_online_time)
             = (?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)",
        params![
            Stored(agent),
            profile.name,
            profile.description,
            profile.machine_name,
            profile.user_account,
            profile.max_task_count,
            Stored(profile.log_retry_timeout),
            load.cpu_percent,
            load.free_memory_mb,
            now(),
        ],
    )?;
    if let Some(tags) = &profile.tags {
        let statement = "UPDATE workers SET tags = ? WHERE agent_id = ?";
        connection.run(statement, params![tags, Stored(agent)])?;
    }
    Ok(())
}

pub fn set_enabled(connection: &Connection, agent: AgentId, enabled: bool) -> Result<(), Error> {
    connection.run(
        "UPDATE workers SET enabled = ? WHERE agent_id = ?",
        params![enabled, Stored(agent)],
    )?;
    Ok(())
}

pub fn change(connection: &Connection, agent: AgentId, change: &WorkerChange) -> Result<(), Error> {
    let changed = connection.run(
        "UPDATE workers SET given_name = coalesce(?, given_name),
             given_description = coalesce(?, given_description), tags = coalesce(?, tags)
         WHERE agent_id = ?",
        params![change.name, change.description, change.tags, Stored(agent)],
    )?;
    Ok((changed > 0)
        .then_some(())
        .ok_or(Rejection::NoWorker(agent))?)
}

pub fn known(connection: &Connection) -> Result<Vec<KnownWorker>, Error> {
    connection.all(
        "SELECT agent_id, name, given_name IS NOT NULL, coalesce(tags, ''), enabled FROM workers",
        [],
        |row| {
            Ok(KnownWorker {
                agent: row.stored(0)?,
                name: row.get(1)?,
                is_renamed: row.get(2)?,
                tags: options::tags(&row.get::<_, String>(3)?),
                enabled: row.get(4)?,
            })
        },
    )
}

pub fn delete(connection: &Connection, agent: AgentId) -> Result<(), Error> {
    connection.run("DELETE FROM workers WHERE agent_id = ?", [Stored(agent)])?;
    Ok(())
}

macro_rules! select_workers {
    ($rest:literal) => {
        concat!(
            "SELECT agent_id, name, enabled, max_task_count, cpu_percent, free_memory_mb, description,
                    machine_name, user_account, last_online_time, coalesce(tags, '')
             FROM workers ",
            $rest
        )
    };
}

pub fn list(connection: &Connection) -> Result<Vec<Worker>, Error> {
    connection.all(select_workers!("ORDER BY name, agent_id"), [], worker)
}

pub fn find(connection: &Connection, agent: AgentId) -> Result<Option<Worker>, Error> {
    let sql = select_workers!("WHERE agent_id = ?");
    connection.optional(sql, [Stored(agent)], worker)
}

fn worker(row: &Row) -> Result<Worker, Error> {
    Ok(Worker {
        id: row.stored(0)?,
        name: row.get(1)?,
        enabled: row.get(2)?,
        online: false,
        running: 0,
        max_task_count: row.get(3)?,
        limit: None,
        cpu_percent: row.get(4)?,
        free_memory_mb: row.get(5)?,
        description: row.get(6)?,
        tags: Vec::from_iter(options::tags(&row.get::<_, String>(10)?)),
        machine_name: row.get(7)?,
        user_account: row.get(8)?,
        last_online_time: row.stored(9)?,
    })
}
