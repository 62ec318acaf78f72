//! `SELECT @variable = ...`.
//!
//! In `SELECT @list += name FROM ... ORDER BY ...` each row reads what the one before it assigned.
//! SQLite computes a select list before it sorts, so the parts that do not read the variable are
//! lifted into an inner query, and the rest is computed over that query's rows.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use model::sql::{SqlType, SqlValue, Typed};
use sqlparser::ast::{self, Expr, Query, SelectItem};

use super::relation::{Relation, first_select};
use super::scope::{Field, is_variable};
use super::translator::{Sql, Translator};
use super::{Outcome, aggregate};
use crate::value::collation::same_name;
use crate::value::{Result, fail};

pub(super) struct Accumulation {
    variables: Vec<(String, SqlType, Cell)>,
    /// While the select list is being translated, outside any part that is lifted.
    is_lifting: bool,
    lifted: Vec<Field>,
    /// One for each item of the select list.
    assignments: Vec<(String, Sql)>,
}

#[derive(Clone)]
struct Cell(Arc<Mutex<SqlValue>>);

impl Cell {
    fn get(&self) -> SqlValue {
        host::lock(&self.0).clone()
    }

    fn set(&self, value: &SqlValue) -> SqlValue {
        host::lock(&self.0).clone_from(value);
        value.clone()
    }
}

fn assignment(item: &SelectItem) -> Option<(&str, &Expr)> {
    match item {
        SelectItem::ExprWithAlias { expr, alias } if is_variable(alias) => {
            Some((&alias.value, expr))
        }
        _ => None,
    }
}

pub(super) fn assigns(query: &Query) -> bool {
    first_select(query).is_some_and(|select| {
        select
            .projection
            .iter()
            .any(|item| assignment(item).is_some())
    })
}

fn reads(expr: &Expr, variables: &[(String, SqlType, Cell)]) -> bool {
    let found = ast::visit_expressions(expr, |expr| match expr {
        Expr::Identifier(name)
            if variables
                .iter()
                .any(|(variable, ..)| same_name(variable, &name.value)) =>
        {
            ControlFlow::Break(())
        }
        _ => ControlFlow::Continue(()),
    });
    found.is_break()
}

impl Translator<'_> {
    pub fn assign(&mut self, query: &Query) -> Result<Outcome> {
        let select = first_select(query).filter(|_| {
            matches!(*query.body, ast::SetExpr::Select(_)) && query.for_clause.is_none()
        });
        let Some((select, items)) = select.and_then(|select| {
            Some((
                select,
                select
                    .projection
                    .iter()
                    .map(assignment)
                    .collect::<Option<Vec<_>>>()?,
            ))
        }) else {
            return fail(
                141,
                "A SELECT statement that assigns a value to a variable must not be combined with data-retrieval operations.",
            );
        };
        let mut variables = Vec::new();
        for (name, _) in &items {
            let current = self.variable(name)?;
            let Typed { sql_type, value } = self.evaluate(current)?;
            variables.push((
                name.to_string(),
                sql_type,
                Cell(Arc::new(Mutex::new(value))),
            ));
        }
        let targets: Vec<(String, SqlType)> = variables
            .iter()
            .map(|(name, sql_type, _)| (name.clone(), *sql_type))
            .collect();
        if (items.len() > 1 || !select.from.is_empty())
            && items.iter().any(|(_, expr)| reads(expr, &variables))
        {
            self.accumulation = Some(Accumulation {
                variables,
                is_lifting: false,
                lifted: Vec::new(),
                assignments: Vec::new(),
            });
        }
        let rows = self.outermost(query)?;
        let assignments = match self.accumulation.take() {
            Some(accumulation) => accumulation.assignments,
            None => {
                let mut assignments = Vec::new();
                for (index, ((name, sql_type), field)) in
                    targets.iter().zip(&rows.fields).enumerate()
                {
                    let constant = rows
                        .constant_row
                        .as_ref()
                        .and_then(|row| row[index].clone().ok());
                    let sql = constant.map_or(field.sql.clone(), |value| Sql {
                        form: field.sql.form,
                        ..self.constant(field.sql.sql_type, value)
                    });
                    assignments.push((name.clone(), self.coerce(sql, *sql_type)?));
                }
                assignments
            }
        };
        let constant_row = rows.constant_row.as_ref().and_then(|_| {
            assignments
                .iter()
                .map(|(_, sql)| sql.constant.clone())
                .collect()
        });
        let mut relation = Relation {
            constant_row,
            ..Relation::of_row(assignments)
        };
        relation.text += &format!(" FROM {} AS lifted", rows.fenced());
        let mut last = Vec::new();
        let count = self.stream(&relation, &mut |row| last = row)?;
        Ok(Outcome::Assigned {
            count,
            values: targets
                .into_iter()
                .map(|(name, _)| name)
                .zip(last)
                .collect(),
        })
    }

    /// The inner query's select list, if this is the one that assigns and it reads its variables.
    pub fn accumulate(&mut self, projection: &[SelectItem]) -> Result<Option<Vec<Field>>> {
        let items: Option<Vec<_>> = projection.iter().map(assignment).collect();
        let (Some(items), Some(accumulation)) = (items, &mut self.accumulation) else {
            return Ok(None);
        };
        accumulation.is_lifting = true;
        let mut assignments = Vec::new();
        for (name, expr) in items {
            let value = self.expression(expr)?;
            if let Some((sql_type, cell)) = self.cell(name) {
                let value = self.coerce(value, sql_type)?;
                assignments.push((
                    name.to_owned(),
                    self.call_anew(&format!("set {name}"), &[value], sql_type, move |values| {
                        Ok(cell.set(&values[0]))
                    }),
                ));
            }
        }
        let filler = Field {
            name: String::new(),
            sql: self.null(),
        };
        Ok(self.accumulation.as_mut().map(|accumulation| {
            (accumulation.is_lifting, accumulation.assignments) = (false, assignments);
            accumulation.lifted.drain(..).chain([filler]).collect()
        }))
    }

    pub fn is_lifting(&self) -> bool {
        self.accumulation
            .as_ref()
            .is_some_and(|accumulation| accumulation.is_lifting)
    }

    /// Gives the inner query's column for an expression that it can compute. Subqueries and
    /// aggregates see the variables as they were before the statement.
    pub fn lift(&mut self, expr: &Expr) -> Result<Option<Sql>> {
        let Some(accumulation) = self
            .accumulation
            .as_mut()
            .filter(|accumulation| accumulation.is_lifting)
        else {
            return Ok(None);
        };
        let is_whole = matches!(expr, Expr::Subquery(_))
            || matches!(expr, Expr::Function(function) if aggregate::is_aggregate(function));
        if !is_whole && reads(expr, &accumulation.variables) {
            return Ok(None);
        }
        accumulation.is_lifting = false;
        let sql = self.expression(expr)?;
        Ok(self.accumulation.as_mut().map(|accumulation| {
            accumulation.is_lifting = true;
            if sql.constant.is_some() {
                return sql;
            }
            let column = sql.at(format!("lifted.c{}", accumulation.lifted.len()));
            accumulation.lifted.push(Field {
                name: String::new(),
                sql,
            });
            column
        }))
    }

    /// A variable's value at the row at hand.
    pub fn accumulated(&mut self, name: &str) -> Option<Sql> {
        let (sql_type, cell) = self.cell(name).filter(|_| self.is_lifting())?;
        Some(
            self.call_anew(&format!("get {name}"), &[], sql_type, move |_| {
                Ok(cell.get())
            }),
        )
    }

    fn cell(&self, name: &str) -> Option<(SqlType, Cell)> {
        let (_, sql_type, cell) = self
            .accumulation
            .as_ref()?
            .variables
            .iter()
            .find(|(variable, ..)| same_name(variable, name))?;
        Some((*sql_type, cell.clone()))
    }
}
