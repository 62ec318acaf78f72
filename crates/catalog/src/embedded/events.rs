//! Stores the lines of a log, many to a statement: most of what one costs SQLite is not for its row.

use std::sync::LazyLock;

use model::{Event, ExecutionId};
use rusqlite::{Connection, ToSql, params};

use super::log::storable;
use crate::Error;
use crate::sqlite::{Statements, Stored};

/// The statement at `n` takes two to the power of `n` rows.
static INSERTS: LazyLock<[String; 6]> = LazyLock::new(|| {
    const ROW: &str = "(NULL, ?1, ?2, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
    // Any failure undoes the whole transaction, so the statement needs no journal of its own.
    std::array::from_fn(|power| {
        let rows = vec![ROW; 1 << power].join(",");
        format!("INSERT OR FAIL INTO events VALUES {rows}")
    })
});

/// An event, and its number in its attempt.
pub type Line<'a> = (Option<u64>, &'a Event);

pub fn insert(
    connection: &Connection,
    execution: ExecutionId,
    attempt: Option<u32>,
    mut lines: &[Line],
) -> Result<(), Error> {
    while let Some(power) = lines.len().checked_ilog2() {
        let power = (power as usize).min(INSERTS.len() - 1);
        let group;
        (group, lines) = lines.split_at(1 << power);
        let mut statement = connection.prepare_cached(&INSERTS[power])?;
        let mut bound = 0;
        let mut bind = |values: &[&dyn ToSql]| {
            values.iter().try_for_each(|value| {
                bound += 1;
                statement.raw_bind_parameter(bound, value)
            })
        };
        bind(params![Stored(execution), attempt])?;
        for (sequence, event) in group {
            bind(params![
                sequence.map(storable),
                Stored(event.time),
                Stored(event.message_type),
                Stored(event.source_type),
                event.message,
                event.package_name,
                event.source_name,
                event.source_id,
                event.subcomponent_name,
                event.package_path,
                event.execution_path,
                event.message_code,
            ])?;
        }
        statement.raw_execute()?;
        // AUTOINCREMENT numbers one statement's rows in order, with no gap.
        let first = connection.last_insert_rowid() + 1 - group.len() as i64;
        for (event_id, (_, event)) in (first..).zip(group) {
            insert_context(connection, event_id, event)?;
        }
    }
    Ok(())
}

fn insert_context(connection: &Connection, event_id: i64, event: &Event) -> Result<(), Error> {
    for context in &event.context {
        connection.run(
            "INSERT INTO event_context VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                event_id,
                context.depth,
                context.package_path,
                i16::from(context.context_type),
                context.source_name,
                context.source_id,
                context.property_name,
                context.property_value,
            ],
        )?;
    }
    Ok(())
}
