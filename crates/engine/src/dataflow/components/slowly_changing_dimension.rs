//! Sorts rows by how they differ from the dimension's current row with their key.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_buffer::BooleanBuffer;
use expression::{Conversion, DataType};

use super::{Kind, Plan};
use crate::dataflow::batch::Batch;
use crate::dataflow::codes;
use crate::dataflow::component::{Opened, Operator, Outlet, Planned, Reporter};
use crate::dataflow::error::{Fault, Refusal};
use crate::dataflow::file_connection::external_column;
use crate::dataflow::held::{Keys, Purpose};
use crate::dataflow::room::Room;
use crate::dataflow::row_query::{Question, RowQuery, unbounded};
use crate::dataflow::schema::{Field, Schema, SortKey};
use crate::dataflow::server::Server;
use crate::dataflow::site::{OutputColumns, Site, flag};
use crate::sql::quoted;

const QUERY: &str = "SqlCommand";
const CURRENT_ROW: &str = "CurrentRowWhere";
const UPDATE_HISTORY: &str = "UpdateChangingAttributeHistory";
const FIXED_FAILS: &str = "FailOnFixedAttributeChange";
const NEW_FAILS: &str = "FailOnLookupFailure";
const INFERS: &str = "EnableInferredMember";
const INDICATOR: &str = "InferredMemberIndicator";
const DETECTS: &str = "IncomingRowChangeType";
const COLUMN_TYPE: &str = "ColumnType";

pub const KIND: Kind = Kind {
    class: "Microsoft.SCD",
    properties: &[
        COLUMN_TYPE,
        CURRENT_ROW,
        "DefaultCodePage",
        DETECTS,
        FIXED_FAILS,
        INDICATOR,
        INFERS,
        NEW_FAILS,
        QUERY,
        UPDATE_HISTORY,
    ],
    plan,
};

/// In the order in which a package has them. Their names are in the designer's language.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Output {
    Unchanged,
    New,
    Fixed,
    Changing,
    Historical,
    Inferred,
}

struct Dimension {
    sql: String,
    /// Its columns are those of the attributes, and then the indicator if there is one.
    question: Question,
    attributes: Vec<Attribute>,
    /// Otherwise every row is new.
    detects: bool,
    infers: bool,
    updates_history: bool,
    fixed_fails: bool,
    new_fails: bool,
}

struct Attribute {
    name: String,
    position: usize,
    /// Where a change of it leads.
    output: Output,
    /// To the type that the dimension would hold it in.
    conversion: Conversion,
    keys: Keys,
}

struct Comparing<'a> {
    dimension: &'a Dimension,
    query: RowQuery,
}

fn plan(site: &Site<'_>) -> Plan {
    let (input, schema) = site.only_input()?;
    site.expect_outputs(OutputColumns::Input)?;
    let groups: Vec<_> = (site.outputs.iter().map(|port| port.output.exclusion_group)).collect();
    if groups != [1, 1, 1, 1, 2, 1] {
        return Err(Refusal::Shape("its six usual outputs"));
    }
    let mut question = Question {
        server: Server::plan(site)?,
        parameters: Vec::new(),
        columns: Vec::new(),
        locale: site.locale,
    };
    let (mut conditions, mut attributes) = (Vec::new(), Vec::new());
    for column in &input.columns {
        let (position, field) = schema.find(column)?;
        let output = match column.properties.get(COLUMN_TYPE) {
            Some("0") => continue,
            Some("1") => None,
            Some("2") => Some(Output::Changing),
            Some("3") => Some(Output::Historical),
            Some("4") => Some(Output::Fixed),
            _ => return Err(Refusal::Value(COLUMN_TYPE)),
        };
        let external = external_column(column, &input.external_columns)?;
        let Some(output) = output else {
            conditions.push(format!("{} = ?", quoted(&external.name)));
            question.parameters.push((position, field.data_type));
            continue;
        };
        let data_type = unbounded(Field::new(external, field.component, 0)?.data_type);
        let compared = Schema {
            fields: vec![Field { data_type, ..field }],
            order: Vec::new(),
        };
        let key = SortKey {
            position: 0,
            descending: false,
            flags: column.comparison_flags,
        };
        let conversion = Conversion::new(field.data_type, data_type, site.locale);
        attributes.push(Attribute {
            name: field.column.name.clone(),
            position,
            output,
            conversion: conversion.map_err(Refusal::converting(&field.column.name))?,
            keys: Keys::new(&compared, &[key], site.locale, Purpose::Equality)?,
        });
        question.columns.push((external.name.clone(), data_type));
    }
    if conditions.is_empty() {
        return Err(Refusal::Shape("a business key"));
    }
    let properties = &site.component.properties;
    let text = |name| {
        properties
            .get(name)
            .map(str::trim)
            .filter(|text| !text.is_empty())
    };
    conditions.extend(text(CURRENT_ROW).map(|condition| format!("({condition})")));
    let infers = flag(properties, INFERS, true)?;
    if let Some(indicator) = text(INDICATOR).filter(|_| infers) {
        let name = indicator.trim_matches(['[', ']']).to_owned();
        question.columns.push((name, DataType::Bool));
    }
    let select = text(QUERY).ok_or(Refusal::Value(QUERY))?;
    Ok(Box::new(Dimension {
        sql: format!("{select}\nWHERE {}", conditions.join(" AND ")),
        question,
        attributes,
        detects: flag(properties, DETECTS, true)?,
        infers,
        updates_history: flag(properties, UPDATE_HISTORY, false)?,
        fixed_fails: flag(properties, FIXED_FAILS, false)?,
        new_fails: flag(properties, NEW_FAILS, false)?,
    }))
}

impl Planned for Dimension {
    fn validate(&self, reporter: Reporter<'_>) -> Result<(), Fault> {
        self.question.server.log_in(reporter.context)
    }

    fn open_in(&self, reporter: Reporter<'_>, room: &Room) -> Result<Opened<'_>, Fault> {
        Ok(Box::new(Comparing {
            dimension: self,
            query: self.question.open(&self.sql, reporter.context, room)?,
        }))
    }
}

impl Operator for Comparing<'_> {
    fn push<'a>(&'a self, _: usize, batch: Batch, outlet: &mut Outlet<'a>) -> Result<(), Fault> {
        match self.dimension.detects {
            true => outlet.in_order_sending(move |outlet| self.compare(&batch, outlet)),
            false => outlet.send(Output::New as usize, batch),
        }
        Ok(())
    }
}

impl Comparing<'_> {
    fn compare(&self, batch: &Batch, outlet: &mut Outlet<'_>) -> Result<(), Fault> {
        let dimension = self.dimension;
        let fail = |row, subject: &str, cause: &str, code| Fault::Row {
            place: batch.place(row),
            subject: subject.to_owned(),
            cause: cause.to_owned(),
            code,
        };
        let rows: Vec<_> = (0..batch.rows()).collect();
        for &row in &rows {
            let mut keys = dimension.question.parameters.iter();
            // No row of the dimension equals NULL, so the row would be added again on every run.
            if keys.any(|&(at, _)| batch.columns[at].is_null(row)) {
                let cause = "it is NULL; send such rows elsewhere with a Conditional Split";
                return Err(fail(row, "the business key", cause, codes::NO_MATCH));
            }
        }
        let answers = self.query.ask(&batch.columns, &rows)?;
        let current = self.query.gather(&answers)?;
        let attributes = dimension.attributes.iter().zip(&current);
        let changes = attributes.map(|(attribute, current)| attribute.changes(batch, current));
        let changes = changes.collect::<Result<Vec<_>, _>>()?;
        let mut routes = Vec::with_capacity(batch.rows());
        for (row, answer) in answers.iter().enumerate() {
            let changed = |output| {
                let mut attributes = dimension.attributes.iter().zip(&changes);
                let found = attributes.find(|(own, rows)| own.output == output && rows.value(row));
                found.map(|(attribute, _)| &attribute.name)
            };
            let kinds = [Output::Fixed, Output::Historical, Output::Changing];
            routes.push(match kinds.map(changed) {
                _ if answer.is_none() && dimension.new_fails => {
                    let cause = "the dimension has no such row, and FailOnLookupFailure is set";
                    return Err(fail(row, "the business key", cause, codes::NO_MATCH));
                }
                _ if answer.is_none() => &[Output::New][..],
                _ if dimension.is_inferred(&current, row) => &[Output::Inferred],
                [Some(name), ..] if dimension.fixed_fails => {
                    let cause =
                        "a fixed attribute has changed, and FailOnFixedAttributeChange is set";
                    let subject = format!("column \"{name}\"");
                    return Err(fail(row, &subject, cause, codes::FIXED_ATTRIBUTE));
                }
                [Some(_), ..] => &[Output::Fixed],
                [_, Some(_), Some(_)] if dimension.updates_history => {
                    &[Output::Changing, Output::Historical]
                }
                [_, Some(_), _] => &[Output::Historical],
                [_, _, Some(_)] => &[Output::Changing],
                _ => &[Output::Unchanged],
            });
        }
        for output in 0..=Output::Inferred as usize {
            let leads_there = |row: usize| routes[row].iter().any(|own| *own as usize == output);
            let rows = BooleanBuffer::collect_bool(batch.rows(), leads_there);
            outlet.send(output, batch.select(&rows)?);
        }
        Ok(())
    }
}

impl Dimension {
    /// By its indicator, or else by having no value in any attribute.
    fn is_inferred(&self, current: &[ArrayRef], row: usize) -> bool {
        match current.get(self.attributes.len()) {
            Some(indicator) => indicator.is_valid(row) && indicator.as_boolean().value(row),
            None => {
                let is_empty = current.iter().all(|column| column.is_null(row));
                self.infers && !current.is_empty() && is_empty
            }
        }
    }
}

impl Attribute {
    /// NULL equals NULL. A value that the dimension could not hold differs from the one it has.
    fn changes(&self, batch: &Batch, current: &ArrayRef) -> Result<BooleanBuffer, Fault> {
        let incoming = self.conversion.apply(&batch.columns[self.position]);
        let new = self.keys.encode_keys(&[incoming.values])?;
        let old = self.keys.encode_keys(std::slice::from_ref(current))?;
        let errors = incoming.failures.iter();
        let errors: Vec<_> = errors
            .filter(|failure| !failure.cause.is_truncation())
            .collect();
        Ok(BooleanBuffer::collect_bool(batch.rows(), |row| {
            let is_error = errors.binary_search_by_key(&row, |failure| failure.row);
            is_error.is_ok() || new.row(row) != old.row(row)
        }))
    }
}
