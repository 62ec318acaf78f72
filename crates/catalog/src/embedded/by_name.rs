//! The newest executions of a folder, a project or a package, however rare they are in the history.
//!
//! One index serves all three, since each index slows every start. It has each package's executions
//! in order, so the packages are found by stepping through it, and their newest are merged.

use std::collections::BTreeSet;

use model::api::ExecutionFilter;
use rusqlite::{Connection, params};

use crate::Error;
use crate::sqlite::{Statements, Stored};

/// A folder, a project and a package.
type Names = [String; 3];

/// Oldest first.
pub fn newest(
    connection: &Connection,
    filter: &ExecutionFilter,
    limit: u32,
) -> Result<BTreeSet<i64>, Error> {
    let sql = "SELECT operation_id FROM operations INDEXED BY operations_by_name
               WHERE folder = ? AND project = ? AND package = ? AND operation_id > ? AND operation_id < ?
                   AND operation_type = 200 AND status = coalesce(?, status)
               ORDER BY operation_id DESC LIMIT ?";
    let before = filter.before.map_or(i64::MAX, |id| id.0);
    let mut newest = BTreeSet::new();
    for [folder, project, package] in packages(connection, filter)? {
        let to_beat = newest.first().filter(|_| newest.len() == limit as usize);
        let (after, status) = (to_beat.copied().unwrap_or(0), filter.status.map(Stored));
        let given = params![folder, project, package, after, before, status, limit];
        newest.extend(connection.all(sql, given, |row| Ok(row.get::<_, i64>(0)?))?);
        while newest.len() > limit as usize {
            newest.pop_first();
        }
    }
    Ok(newest)
}

/// Those in the history that the filter lets through.
fn packages(connection: &Connection, filter: &ExecutionFilter) -> Result<Vec<Names>, Error> {
    // A deployment has a folder and a project, and no package.
    let sql = "SELECT folder, project, package FROM operations INDEXED BY operations_by_name
               WHERE (folder, project, package) >= (?, ?, ?) AND package IS NOT NULL
               ORDER BY folder, project, package LIMIT 1";
    let wanted = [&filter.folder, &filter.project, &filter.package];
    let read = |row: &rusqlite::Row| Ok([row.get(0)?, row.get(1)?, row.get(2)?]);
    let (mut found, mut from) = (Vec::new(), Names::default());
    while let Some::<Names>(names) = connection.optional(sql, from.each_ref(), read)? {
        let unwanted = (0..names.len()).find(|&level| {
            (wanted[level].as_ref()).is_some_and(|own| !own.eq_ignore_ascii_case(&names[level]))
        });
        if unwanted.is_none() {
            found.push(names.clone());
        }
        from = past(names, unwanted.unwrap_or(2));
    }
    Ok(found)
}

/// The least names that follow all with these up to `level`. With `>` in place of `>=`, SQLite would
/// read every equal entry.
fn past(mut names: Names, level: usize) -> Names {
    names[level].push('\0');
    names[level + 1..].iter_mut().for_each(String::clear);
    names
}
