//! `CREATE` and `DROP`.

use std::ops::ControlFlow;
use std::sync::Arc;

use model::sql::Message;
use sqlparser::ast::{
    self, CharacterLength, ColumnOption, DataType, Expr, Ident, ObjectNamePart, TableConstraint,
};
use sqlparser::tokenizer::Token;
use tsql::extension::{
    Frame, ObjectName, Parser, Request, Scope, Site, Step, TableDefinition, is_word,
};
use tsql::value::unsupported;

use crate::Result;
use crate::connection::{AS_OWNER, Connection, denied};
use crate::routine::{Body, Parameter, Routine};
use crate::statements::names_temporary;
use crate::store::{Definition, Entry, Name, Object, Table};

impl Connection {
    pub fn parse_create(&self, parser: &mut Parser) -> Result<bool> {
        let start = parser.at;
        parser.at += 1;
        let replaces = parser.takes(&["OR", "ALTER"]);
        if parser.takes(&["DATABASE"]) {
            let name = parser.name()?;
            self.emit(parser, move |connection, _, _| {
                Ok(connection.server.create_database(&name)?)
            });
        } else if parser.takes(&["SCHEMA"]) {
            // Any schema may hold an object.
            parser.name()?;
            self.emit(parser, |_, _, _| Ok(()));
        } else if !names_temporary(parser, "TABLE") && parser.takes(&["TABLE"]) {
            self.parse_table(parser)?;
        } else if parser.sees_index() && !names_temporary(parser, "ON") {
            self.parse_index(parser)?;
        } else if parser.takes(&["TRIGGER"]) {
            self.parse_trigger(parser)?;
        } else if parser.takes(&["VIEW"]) {
            self.parse_view(parser, replaces)?;
        } else if parser.takes_any(&["PROCEDURE", "PROC"]) {
            self.parse_procedure(parser, replaces)?;
        } else {
            parser.at = start;
        }
        Ok(parser.at != start)
    }

    pub fn parse_drop(&self, parser: &mut Parser) -> Result<bool> {
        let kinds = [
            ("TABLE", "U"),
            ("VIEW", "V"),
            ("PROCEDURE", "P"),
            ("PROC", "P"),
        ];
        let found = kinds
            .into_iter()
            .find(|(word, _)| parser.sees(&["DROP", word]) && !names_temporary(parser, word));
        let Some((_, kind)) = found else {
            return Ok(false);
        };
        parser.at += 2;
        let if_exists = parser.takes(&["IF", "EXISTS"]);
        for name in parser.list(Parser::object_name)? {
            self.emit(parser, move |connection, request, frame| {
                connection.define(&name, request, frame, |name, old, _| match old {
                    Some(entry) if entry.object.kind().0 == kind => Ok(None),
                    None if if_exists => Ok(None),
                    _ => Err(Message { severity: 11, ..Message::error(3701, format!("Cannot drop '{name}', because it does not exist or you do not have permission.")) }),
                })
            });
        }
        Ok(true)
    }

    /// Puts what `make` gives in the place of whatever has the name.
    pub fn define(
        &self,
        name: &ObjectName,
        request: &mut Request<'_>,
        frame: &Frame,
        make: impl FnOnce(&Name, Option<Entry>, Site) -> Result<Option<Entry>>,
    ) -> Step {
        request.begin_write()?;
        let name = self.qualify(name, request.session.database())?;
        if !self.is_sysadmin() {
            return Err(denied(&name).into());
        }
        let (engine, context) = (
            request.session.engine(),
            &Scope::new(request.session, frame),
        );
        Ok(self.writing(&name, context, || {
            let entry = make(&name, self.get(&name.key()), Site { engine, context })?;
            self.state().changes.insert(name.key(), entry);
            Ok(())
        })?)
    }

    fn emit_creation(
        &self,
        parser: &mut Parser,
        name: ObjectName,
        replaces: bool,
        make: impl Fn(&Name, Site) -> Result<Object> + 'static,
    ) {
        self.emit(parser, move |connection, request, frame| {
            connection.define(&name, request, frame, |name, old, site| match old {
                Some(_) if !replaces => Err(Message::error(
                    2714,
                    format!(
                        "There is already an object named '{}' in the database.",
                        name.name
                    ),
                )),
                _ => Ok(Some(Entry::new(name.clone(), make(name, site)?))),
            })
        });
    }

    fn parse_table(&self, parser: &mut Parser) -> Result<()> {
        let name = parser.object_name()?;
        let mut written = parser.table_definition(name.name.clone())?;
        while parser.takes_any(&["ON", "TEXTIMAGE_ON"]) {
            parser.name()?;
        }
        let violations = take_checks(&mut written)?;
        for column in &mut written.columns {
            if column
                .data_type
                .to_string()
                .trim_matches(['[', ']'])
                .eq_ignore_ascii_case("xml")
            {
                column.data_type = DataType::Nvarchar(Some(CharacterLength::Max));
            }
        }
        self.emit_creation(parser, name, false, move |_, Site { engine, context }| {
            let made = engine.table(engine.create_table(
                &written.name,
                &written.columns,
                &written.constraints,
                context,
            )?)?;
            engine.drop_table(made.id);
            let definition = Definition {
                columns: made.columns.clone(),
                keys: made.keys.clone(),
                violations: violations.clone(),
                triggers: Vec::new(),
            };
            Ok(Object::Table(Arc::new(Table::empty(Arc::new(definition)))))
        });
        Ok(())
    }

    /// Only a unique index changes an answer.
    fn parse_index(&self, parser: &mut Parser) -> Result<()> {
        let is_unique = parser.takes(&["UNIQUE"]);
        parser.takes_any(&["CLUSTERED", "NONCLUSTERED"]);
        parser.expect(&["INDEX"])?;
        parser.name()?;
        parser.expect(&["ON"])?;
        let table = parser.object_name()?;
        parser.expect_token(&Token::LParen)?;
        let columns = parser.list(|parser| {
            parser
                .name()
                .inspect(|_| _ = parser.takes_any(&["ASC", "DESC"]))
        })?;
        parser.expect_token(&Token::RParen)?;
        self.emit(parser, move |connection, request, frame| {
            connection.define(&table, request, frame, |name, old, site| {
                let mut table = Table::clone(&*connection.stored(&name.key())?);
                let places = columns.iter().map(|column| {
                    table.definition.place(column).ok_or_else(|| {
                        Message::error(1911, format!("Column name '{column}' does not exist."))
                    })
                });
                let key = places.collect::<Result<_>>()?;
                if is_unique {
                    Arc::make_mut(&mut table.definition).keys.push(key);
                    connection.scrap(&name.name, &table, site).map_err(|_| {
                        Message::error(
                            1505,
                            "The index cannot be made, because a duplicate key was found.",
                        )
                    })?;
                }
                Ok(old.map(|entry| Entry {
                    object: Object::Table(Arc::new(table)),
                    ..entry
                }))
            })
        });
        Ok(())
    }

    fn parse_view(&self, parser: &mut Parser, replaces: bool) -> Result<()> {
        let name = parser.object_name()?;
        parser.expect(&["AS"])?;
        let ast::Statement::Query(query) = *parser.query(parser.query_end())?.statement else {
            return Err(parser.unexpected());
        };
        self.emit_creation(parser, name, replaces, move |name, _| {
            let mut query = (*query).clone();
            let has_common_tables = query.with.is_some();
            let _: ControlFlow<()> = ast::visit_relations_mut(&mut query, |table| {
                if table.0.len() > 1 || !has_common_tables {
                    let missing = [AS_OWNER, name.database, "dbo"]
                        .into_iter()
                        .take(4 - table.0.len());
                    table.0.splice(
                        ..0,
                        missing.map(|part| ObjectNamePart::Identifier(Ident::new(part))),
                    );
                }
                ControlFlow::Continue(())
            });
            Ok(Object::View(Arc::new(query)))
        });
        Ok(())
    }

    fn parse_procedure(&self, parser: &mut Parser, replaces: bool) -> Result<()> {
        if !is_word(parser.token(0), "CREATE") || !parser.program.instructions.is_empty() {
            return Err(Message::error(
                111,
                "'CREATE PROCEDURE' must be the first statement in a query batch.",
            ));
        }
        let name = parser.object_name()?;
        let is_enclosed = parser.takes_token(&Token::LParen);
        let parameters = Parameter::list(parser)?;
        if is_enclosed {
            parser.expect_token(&Token::RParen)?;
        }
        parser.expect(&["AS"])?;
        let routine = Arc::new(Routine {
            parameters,
            body: Body::Text(parser.rest().to_owned()),
        });
        parser.at = parser.tokens.len();
        self.emit_creation(parser, name, replaces, move |_, _| {
            Ok(Object::Routine(routine.clone()))
        });
        Ok(())
    }
}

/// Removes the `CHECK` constraints, and gives the conditions that break them.
fn take_checks(table: &mut TableDefinition) -> Result<Vec<Expr>> {
    let options = || table.columns.iter().flat_map(|column| &column.options);
    if options().any(|option| matches!(option.option, ColumnOption::ForeignKey(_)))
        || table
            .constraints
            .iter()
            .any(|constraint| matches!(constraint, TableConstraint::ForeignKey(_)))
    {
        return Err(unsupported("A foreign key"));
    }
    let mut checks = Vec::new();
    let mut take = |check: &ast::CheckConstraint| {
        checks.push(check.expr.clone());
        false
    };
    table.constraints.retain(|constraint| {
        if let TableConstraint::Check(check) = constraint {
            take(check)
        } else {
            true
        }
    });
    for column in &mut table.columns {
        column.options.retain(|option| {
            if let ColumnOption::Check(check) = &option.option {
                take(check)
            } else {
                true
            }
        });
    }
    let _: ControlFlow<()> = ast::visit_expressions_mut(&mut checks, |expr| {
        if let Expr::Identifier(name) = expr
            && table
                .columns
                .iter()
                .any(|column| column.name.value.eq_ignore_ascii_case(&name.value))
        {
            *name = Ident::new(format!("@{}", name.value));
        }
        ControlFlow::Continue(())
    });
    let broken = |check| Expr::UnaryOp {
        op: ast::UnaryOperator::Not,
        expr: Box::new(Expr::Nested(check)),
    };
    Ok(checks.into_iter().map(broken).collect())
}
