//! The OLE DB, ADO.NET and SQL Server Destinations.

mod kinds;
mod loader;
mod table;

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use expression::{DataType, Locale};
use host::lock;
use mssql::Session;
use mssql::session::Parameter;
use package::Disposition;

use super::Plan;
use crate::dataflow::batch::Batch;
use crate::dataflow::component::{
    Ending, Note, Opened, Operator, Outlet, Piece, Planned, Reporter,
};
use crate::dataflow::error::{Fault, Refusal};
use crate::dataflow::file_connection::external_name;
use crate::dataflow::room::Room;
use crate::dataflow::server::Server;
use crate::dataflow::site::{OutputColumns, Site};
use crate::dataflow::triage::{Rejects, Rule, Rules, Triage};
use crate::dataflow::{RunContext, codes};
use crate::sql::{self, Access, Database, Statement, quoted};
pub use kinds::{ADO_NET, OLE_DB, SQL_SERVER};
use kinds::{Choices, Fast};
use loader::Loader;
use table::{Prepared, Table};

/// A batch that the server refuses is tried again in so many parts, down to single rows.
const PARTS: usize = 8;

struct SqlDestination {
    name: String,
    server: Server,
    choices: Choices,
    columns: Vec<MappedColumn>,
    locale: Locale,
    validates: bool,
    /// Whether the flow goes on past a row that fails.
    spares_rows: bool,
    /// One for each column, and then one for what the server says of a row.
    rules: Rules,
}

struct MappedColumn {
    name_on_server: String,
    position: usize,
    data_type: DataType,
}

struct Writing<'a> {
    destination: &'a SqlDestination,
    database: Database,
    table: Table,
    room: Room,
    loader: Mutex<Option<Loader<'a>>>,
    written: AtomicUsize,
    triage: Triage<'a>,
}

fn plan(site: &Site<'_>, choices: Choices) -> Plan {
    if crate::dataflow::workbook::WorkbookTable::is_used_by(site) {
        return super::excel_destination::plan(site);
    }
    let (input, schema) = site.only_input()?;
    site.expect_outputs(OutputColumns::Input)?;
    if input.columns.is_empty() || site.row_outputs().next().is_some() {
        return Err(Refusal::Shape(
            "mapped columns, and no output but that for errors",
        ));
    }
    let rule = |subject, column_number| Rule {
        subject,
        on_error: input.error_disposition,
        on_truncation: input.error_disposition,
        column_number,
    };
    let (mut columns, mut rules) = (Vec::<MappedColumn>::new(), Vec::new());
    for column in &input.columns {
        let (position, field) = schema.find(column)?;
        let name_on_server = external_name(column, &input.external_columns)?;
        if columns
            .iter()
            .any(|other| other.name_on_server == name_on_server)
        {
            return Err(Refusal::Unmapped(field.column.name.clone()));
        }
        rules.push(rule(format!("column \"{name_on_server}\""), field.number));
        columns.push(MappedColumn {
            name_on_server,
            position,
            data_type: field.data_type,
        });
    }
    rules.push(rule("the insert".to_owned(), 0));
    let spares = [Disposition::IgnoreFailure, Disposition::RedirectRow];
    Ok(Box::new(SqlDestination {
        name: site.component.name.clone(),
        server: Server::plan(site)?,
        choices,
        columns,
        locale: site.locale,
        validates: site.component.validate_external_metadata,
        spares_rows: spares.contains(&input.error_disposition),
        rules: Rules::new(site, rules, 0, codes::of_destination_column)?,
    }))
}

impl SqlDestination {
    fn table_name(&self, context: &dyn RunContext) -> Result<String, Fault> {
        let text = self.choices.text.value(context)?;
        if !self.choices.is_query {
            return Ok(text);
        }
        let cure = "Its query must select plain columns from one table; name the table instead";
        let table = sql::only_table(&text).map(str::to_owned);
        table.ok_or_else(|| Fault::Context(cure.to_owned()))
    }
}

impl Planned for SqlDestination {
    fn can_set(&self, property: &str) -> bool {
        self.choices.text.can_set(property) || self.server.can_set(property)
    }

    fn validate(&self, Reporter { context, .. }: Reporter<'_>) -> Result<(), Fault> {
        if !self.validates {
            return Ok(());
        }
        let name = self.table_name(context)?;
        let subject = format!("{} {name}", self.name);
        let check = |session: &mut Session| Table::describe(self, session, name).map(drop);
        self.server.open(context)?.validate(context, subject, check)
    }

    fn open_in(
        &self,
        Reporter { context, .. }: Reporter<'_>,
        room: &Room,
    ) -> Result<Opened<'_>, Fault> {
        let (database, name) = (self.server.open(context)?, self.table_name(context)?);
        database.join(room, Access::Fills(name.clone()));
        Ok(Box::new(Writing {
            destination: self,
            table: database.with(|session| Table::describe(self, session, name))?,
            database,
            room: room.clone(),
            loader: Mutex::new(None),
            written: AtomicUsize::new(0),
            triage: self.rules.start(),
        }))
    }
}

impl Writing<'_> {
    fn write(&self, prepared: &Prepared, rejects: &mut Rejects<'_>) -> Result<(), Fault> {
        let count = prepared.rows.len();
        match &self.destination.choices.fast {
            None => self.insert_each(prepared, rejects),
            Some(fast) if self.destination.spares_rows => {
                let size = fast.commit_size.min(count).max(1);
                self.load_parts(fast, prepared, 0..count, size, rejects)
            }
            Some(fast) => {
                let mut loader = lock(&self.loader);
                let new = || Loader::new(fast, &self.database, &self.room);
                self.written.fetch_add(count, Relaxed);
                loader
                    .get_or_insert_with(new)
                    .add(prepared, &self.table, &self.database)
            }
        }
    }

    fn insert_each(&self, prepared: &Prepared, rejects: &mut Rejects<'_>) -> Result<(), Fault> {
        let Table { name, columns, .. } = &self.table;
        let markers: Vec<_> = (0..columns.len()).map(Statement::name_of).collect();
        let names: Vec<_> = columns.iter().map(|column| quoted(&column.name)).collect();
        let insert = format!(
            "INSERT INTO {name} ({}) VALUES ({})",
            names.join(","),
            markers.join(",")
        );
        let values = self.table.values(prepared);
        for &row in &prepared.rows {
            let cells = columns.iter().zip(&markers).zip(&values);
            let parameters = cells.map(|((column, name), values)| Parameter {
                name,
                sql_type: column.wire_type.sql_type,
                value: values.at(row),
                is_output: false,
            });
            let outcome = self.database.change(|session| {
                Ok(session
                    .send_each(&insert, [parameters.collect::<Vec<_>>()])
                    .map(drop)?)
            });
            if !self.note(outcome.map(drop), row, rejects)? && !self.destination.spares_rows {
                break;
            }
        }
        Ok(())
    }

    fn load_parts(
        &self,
        fast: &Fast,
        prepared: &Prepared,
        rows: Range<usize>,
        size: usize,
        rejects: &mut Rejects<'_>,
    ) -> Result<(), Fault> {
        for start in rows.clone().step_by(size) {
            let part = start..rows.end.min(start + size);
            // What the server says before it has seen a row is not about one.
            let outcome = self.database.with(|session| {
                let load = self.table.begin_load(fast, &self.database, session)?;
                session.load(prepared.bytes(part.clone()))?;
                Ok::<_, sql::Error>(load.end(session))
            })?;
            match outcome {
                outcome if part.len() == 1 => {
                    _ = self.note(outcome, prepared.rows[start], rejects)?
                }
                Ok(()) => _ = self.written.fetch_add(part.len(), Relaxed),
                Err(error) if error.is_about_row() => {
                    let size = part.len().div_ceil(PARTS);
                    self.load_parts(fast, prepared, part, size, rejects)?;
                }
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }

    /// Takes the server's word on one row, and says whether it was stored.
    fn note(
        &self,
        outcome: Result<(), sql::Error>,
        row: usize,
        rejects: &mut Rejects<'_>,
    ) -> Result<bool, Fault> {
        let Err(error) = outcome else {
            self.written.fetch_add(1, Relaxed);
            return Ok(true);
        };
        if !error.is_about_row() {
            return Err(error.into());
        }
        let rule = self.destination.columns.len();
        let code = match self.destination.choices.is_ado_net {
            true => codes::ROW_NOT_SENT,
            false => codes::NO_STATUS,
        };
        rejects.reject(rule, row, code, error.to_string());
        Ok(false)
    }
}

impl Operator for Writing<'_> {
    fn push<'a>(&'a self, _: usize, batch: Batch, outlet: &mut Outlet<'a>) -> Result<(), Fault> {
        let mut rejects = self.triage.rejects();
        let prepared = self.table.prepare(&batch, &mut rejects);
        if !self.destination.spares_rows && prepared.rows.len() < batch.rows() {
            return rejects.settle(&batch, outlet);
        }
        outlet.in_order_sending(move |outlet| {
            self.write(&prepared, &mut rejects)?;
            rejects.settle(&batch, outlet)
        });
        Ok(())
    }

    fn pull(&self, _: usize) -> Result<Option<Piece<'_>>, Fault> {
        if let Some(loader) = lock(&self.loader).take() {
            loader.end(&self.table, &self.database)?;
        }
        Ok(None)
    }

    fn finish(self: Box<Self>, _: &dyn RunContext) -> Result<Ending, Fault> {
        let (name, rows) = (&self.destination.name, self.written.load(Relaxed));
        let mut notes = self.triage.notes();
        let wrote = format!("\"{name}\" wrote {rows} rows.");
        notes.push(Note::information(Some(codes::ROWS_WRITTEN), wrote));
        Ok(notes.into())
    }
}
