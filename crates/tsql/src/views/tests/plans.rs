//! History has millions of rows, so its usual queries must not read or sort all of it.

use super::{Caller, Catalog, parse};
use crate::views::all;
use crate::views::fields::NO_ROWS;

impl Catalog {
    /// Steps that would take time in proportion to a whole table.
    fn slow_steps(&self, text: &str) -> Vec<String> {
        let plan = self.engine.plan(&parse(text), &Caller).unwrap();
        let is_constant = |step: &str| {
            step.contains("CONSTANT ROW")
                || step.contains("VALUES CLAUSE")
                || step.ends_with(" edge")
        };
        let is_slow = |step: &&str| {
            ["SCAN ", "AUTOMATIC", "FOR ORDER BY"]
                .iter()
                .any(|word| step.contains(word))
        };
        plan.lines()
            .map(str::trim)
            .filter(is_slow)
            .filter(|step| !is_constant(step))
            .map(str::to_owned)
            .collect()
    }
}

#[test]
fn every_view_finds_one_operations_rows_by_an_index() {
    let catalog = Catalog::new();
    let ids = ["execution_id", "operation_id", "validation_id"];
    for view in all().iter().filter(|view| view.from != NO_ROWS) {
        for id in view.columns.iter().filter(|own| ids.contains(&own.name)) {
            let query = format!(
                "SELECT * FROM {}.{} WHERE {} = @id",
                view.schema, view.name, id.name
            );
            assert_eq!(catalog.slow_steps(&query), [""; 0], "{query}");
        }
    }
}

#[test]
fn pages_and_joins_use_indexes() {
    let catalog = Catalog::new();
    for query in [
        "SELECT TOP 50 * FROM catalog.executions WHERE execution_id < @id ORDER BY execution_id DESC",
        "SELECT * FROM catalog.executions WHERE start_time >= DATEADD(hour, -1, GETDATE())",
        "SELECT TOP 50 * FROM catalog.executions WHERE status = 2 ORDER BY execution_id DESC",
        "SELECT TOP 50 * FROM catalog.event_messages WHERE operation_id = @id ORDER BY event_message_id DESC",
        "SELECT * FROM catalog.operation_messages WHERE operation_id = @id AND operation_message_id > 7 ORDER BY operation_message_id",
        "SELECT * FROM catalog.operation_messages WHERE message_type = 120 AND message_time > DATEADD(day, -1, GETDATE())",
        "SELECT * FROM catalog.event_messages WHERE operation_id = @id AND message_type = 120 ORDER BY event_message_id",
        "SELECT * FROM catalog.executions e LEFT JOIN catalog.event_messages m ON m.operation_id = e.execution_id
         LEFT JOIN catalog.event_message_context c ON c.event_message_id = m.event_message_id WHERE e.execution_id = @id",
        "SELECT * FROM catalog.executables x JOIN catalog.executable_statistics s
         ON s.execution_id = x.execution_id AND s.executable_id = x.executable_id WHERE x.execution_id = @id",
    ] {
        assert_eq!(catalog.slow_steps(query), [""; 0], "{query}");
    }
}

#[test]
fn the_newest_rows_are_read_from_the_end_without_a_sort() {
    let catalog = Catalog::new();
    for (view, id) in [
        ("executions", "execution_id"),
        ("executions", "start_time"),
        ("operations", "operation_id"),
        ("event_messages", "event_message_id"),
    ] {
        let steps = catalog.slow_steps(&format!(
            "SELECT TOP 50 * FROM catalog.{view} ORDER BY {id} DESC"
        ));
        assert!(
            matches!(&steps[..], [only] if only.starts_with("SCAN")),
            "{view}: {steps:?}"
        );
    }
}
