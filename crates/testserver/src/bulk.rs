//! `INSERT BULK`, and the rows that follow it.

use std::sync::Arc;

use model::sql::{Message, SqlValue, StatementKind, Typed};
use sqlparser::tokenizer::Token;
use tsql::extension::{Frame, ObjectName, Parser, Request, Scope, Site, Step};
use tsql::query::TableId;

use crate::connection::{Connection, denied, invalid_object};
use crate::faults::BULK_LOAD;
use crate::{Result, locked};

#[derive(Clone)]
pub struct BulkInsert {
    pub table: Arc<ObjectName>,
    pub columns: Vec<String>,
    pub checks_constraints: bool,
    pub keeps_nulls: bool,
    pub fires_triggers: bool,
}

impl Connection {
    pub fn parse_bulk_insert(&self, parser: &mut Parser) -> Result<()> {
        let table = Arc::new(parser.object_name()?);
        let columns = first_words(parser)?;
        let options = if parser.takes(&["WITH"]) {
            first_words(parser)?
        } else {
            Vec::new()
        };
        let [mut checks_constraints, mut keeps_nulls, mut fires_triggers] = [false; 3];
        for option in &options {
            match &*option.to_uppercase() {
                "CHECK_CONSTRAINTS" => checks_constraints = true,
                "KEEP_NULLS" => keeps_nulls = true,
                "FIRE_TRIGGERS" => fires_triggers = true,
                // A writer always has the whole table, and no table has an order.
                "TABLOCK" | "ORDER" | "ROWS_PER_BATCH" | "KILOBYTES_PER_BATCH" => {}
                _ => {
                    return Err(Message::error(
                        102,
                        format!("Incorrect syntax near '{option}'."),
                    ));
                }
            }
        }
        let insert = BulkInsert {
            table,
            columns,
            checks_constraints,
            keeps_nulls,
            fires_triggers,
        };
        self.emit(parser, move |connection, request, frame| {
            let (engine, context) = (
                request.session.engine(),
                &Scope::new(request.session, frame),
            );
            connection.with_target(&insert, Site { engine, context }, |_| Ok(0))?;
            *locked(&connection.server.load_options) = options.clone();
            connection.state().bulk_insert = Some(insert.clone());
            Ok(())
        });
        Ok(())
    }

    pub fn load(&self, stream: &[u8], request: &mut Request<'_>, frame: &Frame) -> Step {
        let insert = self.state().bulk_insert.take();
        let insert =
            insert.ok_or_else(|| Message::error(4022, "Bulk load data was not expected."))?;
        self.reach(BULK_LOAD, frame)?;
        self.insert_all(&insert, &tds::bulk_rows(stream)?, request, frame)
    }

    pub fn insert_all(
        &self,
        insert: &BulkInsert,
        rows: &[Vec<Typed>],
        request: &mut Request<'_>,
        frame: &Frame,
    ) -> Step {
        request.begin_write()?;
        let site = Site {
            engine: request.session.engine(),
            context: &Scope::new(request.session, frame),
        };
        let count = self.with_target(insert, site, |table| {
            self.change_rows(
                table,
                StatementKind::Insert,
                insert.checks_constraints,
                site,
                &|| insert.store(table, rows, site),
            )
        })?;
        let fired = insert
            .fires_triggers
            .then(|| self.fire_triggers(request, frame));
        self.state().inserted = None;
        fired.transpose()?;
        request.done(StatementKind::Insert, count);
        request.record(count, 0);
        Ok(())
    }

    /// Naming the identity column is what keeps its values.
    fn with_target(
        &self,
        insert: &BulkInsert,
        site: Site,
        work: impl FnOnce(TableId) -> Result<u64>,
    ) -> Result<u64> {
        if insert.table.name.starts_with('#') {
            return work(
                site.context
                    .table(&insert.table.name)
                    .ok_or_else(|| invalid_object(&insert.table.name))?,
            );
        }
        let name = self.qualify(&insert.table, site.context.database())?;
        let definition = self.stored(&name.key())?.definition.clone();
        if !self.is_sysadmin() {
            return Err(denied(&name));
        }
        let mut keeps_identity = false;
        for column in &insert.columns {
            let place = definition
                .place(column)
                .ok_or_else(|| Message::error(207, format!("Invalid column name '{column}'.")))?;
            keeps_identity |= definition.columns[place].identity.is_some();
        }
        let setting = std::mem::replace(
            &mut self.state().identity_insert,
            keeps_identity.then(|| name.key()),
        );
        let outcome = self.mirror(&name, site).and_then(work);
        self.state().identity_insert = setting;
        outcome
    }
}

impl BulkInsert {
    /// Without `KEEP_NULLS`, a NULL stands for its column's default.
    fn store(&self, table: TableId, rows: &[Vec<Typed>], site: Site) -> Result<u64> {
        let definition = site.engine.table(table)?;
        let default_of = |name: &String| {
            let column = definition
                .columns
                .iter()
                .find(|column| column.name.eq_ignore_ascii_case(name))?;
            column.default.as_ref().filter(|_| !self.keeps_nulls)
        };
        let defaults: Vec<_> = self.columns.iter().map(default_of).collect();
        let mut rows = rows.to_vec();
        for (cell, default) in rows
            .iter_mut()
            .flat_map(|row| row.iter_mut().zip(&defaults))
        {
            if let (SqlValue::Null, Some(default)) = (&cell.value, default) {
                *cell = site.engine.evaluate(default, site.context)?;
            }
        }
        site.engine
            .insert_rows(table, &self.columns, &rows, site.context)
    }
}

/// Of the items of a list in parentheses.
fn first_words(parser: &mut Parser) -> Result<Vec<String>> {
    parser.expect_token(&Token::LParen)?;
    let words = parser.list(|parser| {
        let word = parser.name()?;
        parser.at = parser.find_outermost(parser.at, |index| {
            matches!(parser.token(index), Token::Comma | Token::RParen)
        });
        Ok(word)
    })?;
    parser.expect_token(&Token::RParen).map(|()| words)
}
