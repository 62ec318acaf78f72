//! Executions, their logs and their statistics, whoever ran them. The journal adds what SSISDB has
//! no column for.

use std::collections::BTreeMap;

use jiff::Timestamp;
use model::api::{
    Attempt, Execution, ExecutionDetail, ExecutionFilter, LogLine, LogPage, ShownParameter,
    StatisticKind, StatisticLine,
};
use model::{Event, ExecutionId, MessageType, SourceType, shown};

use super::batch::{Argument, Batch, arguments};
use super::journal::{Journal, id_list};
use super::launch;
use super::ledger::Ledger;
use super::row::Row;
use super::session::Session;
use crate::Error;
use crate::statistic::StatisticRow;

#[derive(Clone, Copy)]
pub enum Kind {
    Execution,
    Validation,
}

impl Kind {
    fn view(self) -> &'static str {
        match self {
            Self::Execution => "(
                SELECT execution_id, folder_name, project_name, package_name, project_lsn, status, caller_name,
                       stopped_by_name, created_time, start_time, end_time, machine_name, worker_agent_id, executed_count
                FROM catalog.executions) e",
            Self::Validation => "(
                SELECT validation_id AS execution_id, folder_name, project_name,
                       CASE operation_type WHEN 301 THEN object_name END AS package_name, project_lsn, status,
                       caller_name, stopped_by_name, start_time AS created_time, start_time, end_time, machine_name,
                       CONVERT(uniqueidentifier, NULL) AS worker_agent_id, 1 AS executed_count
                FROM catalog.validations) e",
        }
    }
}

pub fn list(
    session: &mut Session,
    kind: Kind,
    filter: &ExecutionFilter,
    limit: u32,
) -> Result<Vec<Execution>, Error> {
    let before = filter.before.map_or(i64::MAX, |id| id.0);
    let query = format!(
        "SELECT TOP (@P1) * FROM {} WHERE execution_id < @P2",
        kind.view()
    );
    let mut batch = Batch::new(&query, arguments![limit, before]);
    for (column, value) in [
        (
            "status",
            filter.status.map(|own| Argument::from(own as i32)),
        ),
        ("folder_name", filter.folder.as_ref().map(Argument::from)),
        ("project_name", filter.project.as_ref().map(Argument::from)),
        ("package_name", filter.package.as_ref().map(Argument::from)),
    ] {
        if let Some(value) = value {
            let given = batch.bind(value);
            batch.line(&format!("AND {column} = {given}"));
        }
    }
    batch.line("ORDER BY execution_id DESC");
    let rows = session.run(batch)?;
    let ledgers = ledgers(session, &rows)?;
    rows.iter()
        .map(|row| summary(row, ledgers.get(&row.get("execution_id")?)))
        .collect()
}

/// Of those rows of executions that have one.
pub fn ledgers(
    session: &mut Session,
    rows: &[Row],
) -> Result<BTreeMap<ExecutionId, Ledger>, Error> {
    let ids = rows
        .iter()
        .map(|row| row.get("execution_id"))
        .collect::<Result<Vec<i64>, _>>()?;
    let journals = Journal::read_all(session, &id_list(ids.into_iter()))?;
    Ok(journals
        .into_iter()
        .map(|own| (own.execution, own.ledger))
        .collect())
}

pub fn attempts(ledger: Option<&Ledger>) -> Vec<Attempt> {
    let attempts = ledger
        .into_iter()
        .flat_map(Ledger::counted)
        .map(|own| Attempt {
            attempt: own.given.number,
            worker: own.given.worker.clone(),
            worker_id: own.given.agent,
            outcome: own.outcome().map(|outcome| outcome.name().to_owned()),
            start_time: own.given.time,
            end_time: own.ending.as_ref().map(|ending| ending.time),
        });
    attempts.collect()
}

pub fn detail(
    session: &mut Session,
    execution: ExecutionId,
) -> Result<Option<ExecutionDetail>, Error> {
    let mut find = |kind: Kind| {
        let query = format!("SELECT * FROM {} WHERE execution_id = @P1", kind.view());
        session.optional(Batch::new(&query, arguments![execution]))
    };
    let Some(row) =
        find(Kind::Execution)?.map_or_else(|| find(Kind::Validation), |row| Ok(Some(row)))?
    else {
        return Ok(None);
    };
    let ledger = Journal::read(session, execution)?.map(|journal| journal.ledger);
    let query = "SELECT object_type, parameter_name, parameter_value, sensitive FROM catalog.execution_parameter_values
                 WHERE execution_id = @P1 AND value_set = 1 AND (object_type <> 50 OR runtime_override = 1)
                 ORDER BY object_type, parameter_name";
    let parameters = session.all(Batch::new(query, arguments![execution]), |row| {
        Ok(ShownParameter {
            scope: row.get("object_type")?,
            name: row.get("parameter_name")?,
            value: shown(&row.text("parameter_value")?, row.get("sensitive")?),
        })
    })?;
    Ok(Some(ExecutionDetail {
        execution: summary(&row, ledger.as_ref())?,
        parameters,
        attempts: attempts(ledger.as_ref()),
        chosen_workers: ledger.map(|own| own.pull.chosen).unwrap_or_default(),
    }))
}

fn summary(row: &Row, ledger: Option<&Ledger>) -> Result<Execution, Error> {
    let machine = Some(row.text("machine_name")?).filter(|name| !name.is_empty());
    let stored = Execution {
        execution_id: row.get("execution_id")?,
        folder: row.get("folder_name")?,
        project: row.get("project_name")?,
        package: row.text("package_name")?,
        version: row
            .get::<Option<_>>("project_lsn")?
            .unwrap_or(model::VersionId(0)),
        status: row.get("status")?,
        worker_id: row.get("worker_agent_id")?,
        executed_count: row.get::<Option<u32>>("executed_count")?.unwrap_or(0),
        retries: 0,
        caller: row.text("caller_name")?,
        stopped_by: row.get("stopped_by_name")?,
        created_time: row
            .get::<Option<Timestamp>>("created_time")?
            .unwrap_or_default(),
        start_time: row
            .get::<Option<Timestamp>>("start_time")?
            .filter(|_| machine.is_some()),
        end_time: row.get("end_time")?,
        worker: machine,
    };
    let Some(ledger) = ledger else {
        return Ok(stored);
    };
    let latest = ledger.counted().next_back().map(|own| &own.given);
    Ok(Execution {
        worker: latest.map(|own| own.worker.clone()),
        worker_id: latest.map(|own| own.agent),
        executed_count: latest.map_or(0, |own| own.number),
        retries: ledger.pull.most.saturating_sub(1),
        stopped_by: stored.stopped_by.or_else(|| ledger.stopped_by.clone()),
        start_time: ledger.counted().next().map(|own| own.given.time),
        ..stored
    })
}

pub fn log(
    session: &mut Session,
    execution: ExecutionId,
    after: i64,
    limit: u32,
) -> Result<Option<LogPage>, Error> {
    // Before the lines, so that a final status means that they are all there.
    let Some(status) = launch::status(session, execution)? else {
        return Ok(None);
    };
    let journal = status
        .is_final()
        .then(|| Journal::read(session, execution))
        .transpose()?
        .flatten();
    let awaited = journal
        .iter()
        .flat_map(|own| own.ledger.awaited())
        .map(|(_, count)| count)
        .sum();
    let lines = numbered_lines(session, execution)?;
    let query = format!("SELECT TOP (@P3) * FROM {lines} WHERE id > @P2 ORDER BY id");
    let mut events = session.all(
        Batch::new(&query, arguments![execution, after, limit + 1]),
        line,
    )?;
    let complete = events.len() <= limit as usize && status.is_final() && awaited == 0;
    events.truncate(limit as usize);
    Ok(Some(LogPage {
        events,
        status,
        awaited,
        complete,
    }))
}

/// A table for [`line`] to read, of the execution `@P1`.
pub fn numbered_lines(session: &mut Session, execution: ExecutionId) -> Result<String, Error> {
    // Microsoft's workers write lines that have no id, so those are numbered by their place.
    let query = "SELECT TOP 1 1 AS found FROM catalog.event_messages WHERE operation_id = @P1 AND event_message_id IS NULL";
    let has_ids = session
        .optional(Batch::new(query, arguments![execution]))?
        .is_none();
    let id = match has_ids {
        true => "event_message_id",
        false => "ROW_NUMBER() OVER (ORDER BY message_time, event_message_guid)",
    };
    Ok(format!(
        "(
             SELECT {id} AS id, message_time, message_type, message_source_type, message, extended_info_id,
                    package_name, event_name, message_source_name, message_source_id, subcomponent_name,
                    package_path, execution_path, threadID, message_code
             FROM catalog.event_messages WHERE operation_id = @P1) m"
    ))
}

pub fn line(row: &Row) -> Result<LogLine, Error> {
    let code = |column| Ok::<_, Error>(row.get::<Option<i32>>(column)?.unwrap_or(0) as i16);
    let source_type = code("message_source_type")?
        .try_into()
        .unwrap_or(SourceType::Executor);
    let event = Event {
        time: row.get("message_time")?,
        // The others are diagnostics and custom events, which keep their own event name.
        message_type: code("message_type")?
            .try_into()
            .unwrap_or(MessageType::Information),
        source_type,
        message: row.text("message")?,
        package_name: row.get("package_name")?,
        // The view makes up a name for these two.
        source_name: row
            .get::<Option<String>>("message_source_name")?
            .filter(|_| !matches!(source_type, SourceType::Master | SourceType::Executor)),
        source_id: row.get("message_source_id")?,
        subcomponent_name: row.get("subcomponent_name")?,
        package_path: row.get("package_path")?,
        execution_path: row.get("execution_path")?,
        message_code: row.get("message_code")?,
        context: Vec::new(),
    };
    let sequence = row
        .get::<Option<i64>>("extended_info_id")?
        .filter(|&mark| mark < 0)
        .map(i64::unsigned_abs);
    let attempt = row
        .get::<Option<i64>>("threadID")?
        .and_then(|number| u32::try_from(number).ok());
    let event_name: Option<String> = row.get("event_name")?;
    Ok(LogLine {
        id: row.get("id")?,
        attempt: attempt.filter(|&number| {
            number > 0 && (sequence.is_some() || source_type == SourceType::Master)
        }),
        sequence,
        event_name: event_name.unwrap_or_else(|| event.message_type.event_name().to_owned()),
        event,
    })
}

pub fn statistics(
    session: &mut Session,
    execution: ExecutionId,
    kind: StatisticKind,
    after: i64,
    limit: u32,
) -> Result<Vec<StatisticLine>, Error> {
    let source = match kind {
        StatisticKind::Executable => {
            "s.statistics_id AS id, x.package_name, x.executable_name AS name, s.start_time, s.end_time,
             x.executable_guid, x.package_path, s.execution_result
             FROM catalog.executable_statistics s
             JOIN catalog.executables x ON x.executable_id = s.executable_id AND x.execution_id = s.execution_id"
        }
        StatisticKind::Rows => {
            "s.data_stats_id AS id, s.package_name, s.task_name AS name, s.created_time AS start_time,
             s.created_time AS end_time, s.dataflow_path_id_string, s.dataflow_path_name, s.source_component_name,
             s.destination_component_name, s.rows_sent FROM catalog.execution_data_statistics s"
        }
        StatisticKind::Phase => {
            "s.phase_stats_id AS id, s.package_name, s.task_name AS name, s.start_time, s.end_time,
             s.subcomponent_name, s.phase FROM catalog.execution_component_phases s"
        }
    };
    let query = format!(
        "SELECT TOP (@P3) * FROM (SELECT s.execution_path, {source} WHERE s.execution_id = @P1) m
         WHERE id > @P2 AND start_time IS NOT NULL AND end_time IS NOT NULL ORDER BY id"
    );
    let query = Batch::new(&query, arguments![execution, after, limit]);
    session.all(query, |row| row.statistic(kind))
}

impl StatisticRow for Row {
    fn text(&self, column: &str) -> Result<String, Error> {
        Row::text(self, column)
    }

    fn number(&self, column: &str) -> Result<Option<i64>, Error> {
        self.get(column)
    }

    fn time(&self, column: &str) -> Result<Timestamp, Error> {
        self.get(column)
    }
}
