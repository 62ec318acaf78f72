//! Triggers that follow an insert. Only a bulk load can fire one.

use std::sync::Arc;

use model::sql::Returned;
use tsql::extension::{Frame, Parser, Request, Step};

use crate::Result;
use crate::connection::Connection;
use crate::store::{Entry, Object, Table};

impl Connection {
    pub fn parse_trigger(&self, parser: &mut Parser) -> Result<()> {
        parser.object_name()?;
        parser.expect(&["ON"])?;
        let table = parser.object_name()?;
        parser.takes_any(&["AFTER", "FOR"]);
        parser.expect(&["INSERT", "AS"])?;
        let body = parser.rest().to_owned();
        parser.at = parser.tokens.len();
        self.emit(parser, move |connection, request, frame| {
            connection.define(&table, request, frame, |name, old, _| {
                let mut table = Table::clone(&*connection.stored(&name.key())?);
                Arc::make_mut(&mut table.definition)
                    .triggers
                    .push(body.clone());
                let object = Object::Table(Arc::new(table));
                Ok(old.map(|entry| Entry { object, ..entry }))
            })
        });
        Ok(())
    }

    /// Runs the triggers of the table that was last loaded, with its new rows as `inserted`.
    pub fn fire_triggers(&self, request: &mut Request<'_>, frame: &Frame) -> Step {
        let inserted = self.state().inserted.clone();
        let mut triggers = inserted.iter().flat_map(|table| &table.definition.triggers);
        triggers.try_for_each(|body| {
            request.run_dynamic(body, "", Vec::new(), frame, &mut Returned::default())
        })
    }
}
