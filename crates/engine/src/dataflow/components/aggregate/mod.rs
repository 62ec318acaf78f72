mod groups;
mod overflow;
mod tables;
mod tally;

use arrow_array::ArrayRef;
use expression::{Conversion, DataType};

use self::groups::{Finished, Groups};
use self::tally::{Function, Recipe};
use super::{Kind, Plan};
use crate::dataflow::RunContext;
use crate::dataflow::batch::Batch;
use crate::dataflow::component::{Ending, Opened, Operator, Outlet, Piece, Planned, Reporter};
use crate::dataflow::emitter::{self, Emitter};
use crate::dataflow::error::{Fault, Refusal};
use crate::dataflow::held::{Codec, Keys, Purpose};
use crate::dataflow::room::Room;
use crate::dataflow::schema::{Field, Schema, SortKey};
use crate::dataflow::site::{OutputColumns, Port, Site, number};

const SOURCE: &str = "AggregationColumnId";
const OPERATION: &str = "AggregationType";
const FLAGS: &str = "AggregationComparisonFlags";

pub const KIND: Kind = Kind {
    class: "Microsoft.Aggregate",
    properties: &[
        SOURCE,
        OPERATION,
        FLAGS,
        // It has chosen the column's type, which the package states.
        "IsBig",
        // Hints of size.
        "AutoExtendFactor",
        "CountDistinctKeys",
        "CountDistinctScale",
        "Keys",
        "KeyScale",
    ],
    plan,
};

const GROUP_BY: u8 = 0;
const COUNT: u8 = 1;
const COUNT_ALL: u8 = 2;
const COUNT_DISTINCT: u8 = 3;

struct Aggregate {
    /// For each output that has a path.
    groupings: Vec<Grouping>,
}

struct Grouping {
    keys: Keys,
    /// The positions of the input columns that it reads. The first so many are those of its key.
    reads: Vec<usize>,
    label_count: usize,
    rows: Codec,
    labels: Codec,
    measures: Vec<Measure>,
    columns: Vec<OutputColumn>,
    output: usize,
}

struct Measure {
    /// Among `reads`. `None` for a count of all rows.
    column: Option<usize>,
    recipe: Recipe,
    distinct: Option<Keys>,
}

struct OutputColumn {
    /// Among the labels and then the measures.
    source: usize,
    conversion: Conversion,
    subject: String,
}

struct Aggregating<'a> {
    outputs: Vec<(&'a Grouping, Groups<'a>, Emitter)>,
}

fn plan(site: &Site<'_>) -> Plan {
    let (_, schema) = site.only_input()?;
    site.expect_outputs(OutputColumns::Own)?;
    let ports = site.row_outputs().filter(|port| port.has_path);
    let groupings = ports.map(|port| Grouping::new(site, schema, port));
    let groupings = groupings.collect::<Result<_, _>>()?;
    Ok(Box::new(Aggregate { groupings }))
}

impl Grouping {
    fn new(site: &Site<'_>, schema: &Schema<'_>, port: &Port<'_>) -> Result<Self, Refusal> {
        let operation = |field: &Field<'_>| number::<u8>(&field.column.properties, OPERATION);
        let mut keys = Vec::new();
        for field in port.fields {
            if operation(field)? == GROUP_BY {
                keys.push(key(schema, field)?);
            }
        }
        let mut reads: Vec<_> = keys.iter().map(|key| key.position).collect();
        let (mut measures, mut columns) = (Vec::new(), Vec::new());
        for field in port.fields {
            let (source, data_type) = match operation(field)? {
                GROUP_BY => {
                    let label = columns.len() - measures.len();
                    (label, schema.fields[reads[label]].data_type)
                }
                operation => {
                    let measure = Measure::new(site, schema, field, operation, &mut reads)?;
                    let found = (keys.len() + measures.len(), measure.recipe.result);
                    measures.push(measure);
                    found
                }
            };
            let conversion = Conversion::new(data_type, field.data_type, site.locale);
            columns.push(OutputColumn {
                source,
                conversion: conversion.map_err(Refusal::converting(&field.column.name))?,
                subject: field.subject(),
            });
        }
        let codec =
            |reads: &[usize]| Codec::new(reads.iter().map(|&at| schema.fields[at].data_type));
        Ok(Self {
            keys: Keys::new(schema, &keys, site.locale, Purpose::Equality)?,
            label_count: keys.len(),
            rows: codec(&reads)?,
            labels: codec(&reads[..keys.len()])?,
            reads,
            measures,
            columns,
            output: port.index,
        })
    }

    fn columns(&self, finished: Finished) -> Result<Vec<ArrayRef>, Fault> {
        let labels = self.labels.decode(finished.labels.payloads())?;
        let sources: Vec<_> = labels
            .into_iter()
            .map(Some)
            .chain(finished.results)
            .collect();
        let columns = self.columns.iter().map(|column| {
            let values = sources[column.source].as_ref();
            let outcome = values.map(|values| column.conversion.apply(values));
            let outcome = outcome.filter(|outcome| outcome.failures.is_empty());
            let too_large = || Fault::TotalTooLarge(column.subject.clone());
            Ok(outcome.ok_or_else(too_large)?.values)
        });
        columns.collect()
    }
}

fn key(schema: &Schema<'_>, field: &Field<'_>) -> Result<SortKey, Refusal> {
    let (position, _) = schema.named_by(field, SOURCE)?;
    let flags = number(&field.column.properties, FLAGS)?;
    Ok(SortKey::ascending(position, flags))
}

impl Measure {
    fn new(
        site: &Site<'_>,
        schema: &Schema<'_>,
        field: &Field<'_>,
        operation: u8,
        reads: &mut Vec<usize>,
    ) -> Result<Self, Refusal> {
        let function = match operation {
            COUNT | COUNT_ALL | COUNT_DISTINCT => Function::Count,
            4 => Function::Sum,
            5 => Function::Average,
            6 => Function::Minimum,
            7 => Function::Maximum,
            _ => return Err(Refusal::Value(OPERATION)),
        };
        let (mut column, mut distinct, mut input) = (None, None, DataType::UI8);
        if operation != COUNT_ALL {
            let (position, from) = schema.named_by(field, SOURCE)?;
            input = from.data_type;
            column = reads.iter().position(|&read| read == position).or_else(|| {
                reads.push(position);
                Some(reads.len() - 1)
            });
        }
        if operation == COUNT_DISTINCT {
            let keys = [key(schema, field)?];
            distinct = Some(Keys::new(schema, &keys, site.locale, Purpose::Equality)?);
        }
        let recipe = Recipe::new(function, input, field.data_type);
        let name = field.column.name.clone();
        Ok(Self {
            column,
            recipe: recipe.ok_or(Refusal::NotAggregable(name, input))?,
            distinct,
        })
    }
}

impl Planned for Aggregate {
    fn holds_rows(&self) -> bool {
        true
    }

    fn open_in(&self, reporter: Reporter<'_>, room: &Room) -> Result<Opened<'_>, Fault> {
        let room = room.part(self.groupings.len());
        let outputs = self.groupings.iter().map(|grouping| {
            let emitter = Emitter::new(reporter.name, grouping.output);
            (grouping, Groups::new(grouping, &room), emitter)
        });
        let outputs = outputs.collect();
        Ok(Box::new(Aggregating { outputs }))
    }
}

impl Operator for Aggregating<'_> {
    fn push<'a>(&'a self, _: usize, batch: Batch, outlet: &mut Outlet<'a>) -> Result<(), Fault> {
        for (_, groups, _) in &self.outputs {
            let prepared = groups.prepare(&batch.columns, batch.rows())?;
            outlet.in_order(move || groups.add(prepared));
        }
        Ok(())
    }

    fn pull(&self, most_rows: usize) -> Result<Option<Piece<'_>>, Fault> {
        for (grouping, groups, emitter) in &self.outputs {
            let finished = groups.next(most_rows)?;
            let piece = emitter.piece(finished.labels.rows(), move || grouping.columns(finished));
            if piece.is_some() {
                return Ok(piece);
            }
        }
        Ok(None)
    }

    fn finish(self: Box<Self>, _: &dyn RunContext) -> Result<Ending, Fault> {
        let mut groups = self.outputs.iter().map(|(_, groups, _)| groups);
        Ok(emitter::ending(groups.any(Groups::has_spilled)))
    }
}
