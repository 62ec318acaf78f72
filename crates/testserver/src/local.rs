//! A test's own batches, which need no connection.

use std::sync::Arc;

use model::sql::{
    Cancellation, Column, Message, Results, Session as _, SqlValue, StatementKind, Transaction,
};

use crate::server::Server;
use crate::session::Session;
use crate::{PASSWORD, Result, SYSADMIN};

/// The rows of all its results, or its first error.
pub fn run(server: &Arc<Server>, database: &str, batch: &str) -> Result<Vec<String>> {
    let login = tds::Login {
        user: SYSADMIN.to_owned(),
        password: PASSWORD.to_owned(),
        database: database.to_owned(),
        ..tds::Login::default()
    };
    let mut lines = Lines::default();
    Session::open(server, login, false)?.batch(batch, &mut lines);
    lines.error.map_or(Ok(lines.rows), Err)
}

#[derive(Default)]
struct Lines {
    columns: Vec<Column>,
    rows: Vec<String>,
    error: Option<Message>,
}

impl Results for Lines {
    fn columns(&mut self, columns: &[Column]) {
        self.columns = columns.to_vec();
    }

    fn row(&mut self, values: &[SqlValue]) {
        let cells = values.iter().zip(&self.columns).map(|(value, column)| {
            value
                .to_text(column.sql_type)
                .unwrap_or_else(|| "NULL".to_owned())
        });
        self.rows.push(cells.collect::<Vec<_>>().join("|"));
    }

    fn message(&mut self, message: &Message) {
        if message.severity > 10 && self.error.is_none() {
            self.error = Some(message.clone());
        }
    }

    fn done(&mut self, _: StatementKind, _: Option<u64>) {}

    fn flush(&mut self) {}

    fn database_changed(&mut self, _: &str) {}

    fn transaction_changed(&mut self, _: Transaction) {}

    fn cancellation(&self) -> Cancellation {
        Cancellation::default()
    }
}
