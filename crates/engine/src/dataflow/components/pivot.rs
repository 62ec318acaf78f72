use std::collections::HashMap;
use std::mem;
use std::sync::{Arc, Mutex};

use arrow_array::{ArrayRef, StringViewArray, new_null_array};
use arrow_select::interleave::interleave;
use expression::{Conversion, DataType};
use host::lock;
use package::{Disposition, Input};

use super::{Kind, Plan};
use crate::dataflow::batch::Batch;
use crate::dataflow::component::{
    Ending, Note, Opened, Operator, Outlet, Piece, Planned, Reporter,
};
use crate::dataflow::emitter::Emitter;
use crate::dataflow::error::{Fault, Refusal};
use crate::dataflow::held::{Keys, Purpose};
use crate::dataflow::schema::{Field, Schema, SortKey};
use crate::dataflow::site::{Port, Site, flag, number};
use crate::dataflow::supply::Supply;
use crate::dataflow::triage::{Rule, Rules, Triage};
use crate::dataflow::{RunContext, codes};

const IGNORES_UNMATCHED: &str = "PassThroughUnmatchedPivotKeys";
const USAGE: &str = "PivotUsage";
const SOURCE: &str = "SourceColumn";
pub const KEY_VALUE: &str = "PivotKeyValue";

pub const KIND: Kind = Kind {
    class: "Microsoft.Pivot",
    properties: &[IGNORES_UNMATCHED, USAGE, SOURCE, KEY_VALUE],
    plan,
};

const SET_KEY: usize = 1;
const PIVOT_KEY: usize = 2;
const VALUE: usize = 3;

/// Where a value of an output row is: in one of these, and at which row of it.
type Cell = (usize, usize);
const NULL: Cell = (0, 0);
const CARRIED: Cell = (1, 0);
const IN_BATCH: usize = 2;

struct Pivot {
    set_keys: Keys,
    pivot_key: Keys,
    /// The output columns that each pivot key fills.
    targets: HashMap<Vec<u8>, Vec<usize>>,
    /// Those that a set's first row fills.
    passed: Vec<usize>,
    supplies: Vec<Supply>,
    /// A row of them.
    nulls: Vec<ArrayRef>,
    ignores_unmatched: bool,
    output: usize,
    rules: Rules,
}

struct Pivoting<'a> {
    plan: &'a Pivot,
    state: Mutex<State>,
    triage: Triage<'a>,
    emitter: Emitter,
}

/// The last set of a batch may go on in the next.
#[derive(Default)]
struct State {
    set_key: Option<Vec<u8>>,
    row: Vec<ArrayRef>,
    cells: Vec<Cell>,
    unmatched: u64,
}

fn plan(site: &Site<'_>) -> Plan {
    let (input, schema) = site.only_input()?;
    let port = site.only_output()?;
    let is_in_shape =
        |port: &Port<'_>| port.output.synchronous_input.is_some() == port.output.is_error;
    let usages = usages(input, schema)?;
    let (&[pivot_key], true) = (&usages[PIVOT_KEY][..], site.outputs.iter().all(is_in_shape))
    else {
        return Err(Refusal::Shape(
            "one pivot key, and an output with columns of its own",
        ));
    };
    let keys = |keys: &[SortKey]| Keys::new(schema, keys, site.locale, Purpose::Equality);
    let (key_field, key_of) = (&schema.fields[pivot_key.position], keys(&[pivot_key])?);
    let (mut targets, mut passed) = (HashMap::<_, Vec<_>>::new(), Vec::new());
    for (column, field) in port.fields.iter().enumerate() {
        let (position, _) = schema.named_by(field, SOURCE)?;
        if !usages[VALUE].iter().any(|value| value.position == position) {
            passed.push(column);
            continue;
        }
        let text = field.column.properties.get(KEY_VALUE).unwrap_or_default();
        let key = key_of.encode_keys(&[key_values(site, key_field, &[text])?]);
        let key = key.map_err(|_| Refusal::Value(KEY_VALUE))?.row(0).to_vec();
        targets.entry(key).or_default().push(column);
    }
    let of_columns = input.columns.iter().map(|column| column.error_disposition);
    let mut dispositions =
        of_columns.chain([input.error_disposition, port.output.error_disposition]);
    let rule = Rule {
        on_error: dispositions
            .find(|disposition| *disposition != Disposition::NotUsed)
            .unwrap_or(Disposition::FailComponent),
        ..Rule::of_field(key_field)
    };
    let null = |field: &Field<'_>| new_null_array(&field.data_type.arrow(), 1);
    Ok(Box::new(Pivot {
        set_keys: keys(&usages[SET_KEY])?,
        pivot_key: key_of,
        targets,
        passed,
        supplies: Supply::named_by_outputs(site, schema, port.fields, SOURCE)?,
        nulls: port.fields.iter().map(null).collect(),
        ignores_unmatched: flag(&site.component.properties, IGNORES_UNMATCHED, false)?,
        output: port.index,
        rules: Rules::new(site, vec![rule], 0, codes::of_field)?,
    }))
}

/// The input's columns by their `PivotUsage`.
fn usages(input: &Input, schema: &Schema<'_>) -> Result<[Vec<SortKey>; 4], Refusal> {
    let mut usages: [Vec<SortKey>; 4] = Default::default();
    for column in &input.columns {
        let (position, field) = schema.find(column)?;
        let usage = usages.get_mut(number::<usize>(&column.properties, USAGE)?);
        let key = SortKey::ascending(position, field.column.comparison_flags);
        usage.ok_or(Refusal::Value(USAGE))?.push(key);
    }
    Ok(usages)
}

/// Values of `PivotKeyValue`, in the type of the key's column.
pub fn key_values(site: &Site<'_>, key: &Field<'_>, texts: &[&str]) -> Result<ArrayRef, Refusal> {
    let conversion = Conversion::new(DataType::STRING, key.data_type, site.locale);
    let conversion = conversion.map_err(Refusal::converting(&key.column.name))?;
    let texts: ArrayRef = Arc::new(StringViewArray::from_iter_values(texts));
    let outcome = conversion.apply(&texts);
    let values = outcome.failures.is_empty().then_some(outcome.values);
    values.ok_or(Refusal::Value(KEY_VALUE))
}

impl Planned for Pivot {
    fn open(&self, reporter: Reporter<'_>) -> Result<Opened<'_>, Fault> {
        let row = self.nulls.clone();
        Ok(Box::new(Pivoting {
            plan: self,
            state: Mutex::new(State {
                row,
                ..State::default()
            }),
            triage: self.rules.start(),
            emitter: Emitter::new(reporter.name, self.output),
        }))
    }
}

impl Operator for Pivoting<'_> {
    fn push<'a>(&'a self, _: usize, batch: Batch, outlet: &mut Outlet<'a>) -> Result<(), Fault> {
        outlet.in_order_sending(move |outlet| self.pivot(&batch, outlet));
        Ok(())
    }

    fn pull(&self, _: usize) -> Result<Option<Piece<'_>>, Fault> {
        let mut state = lock(&self.state);
        let rows = usize::from(state.set_key.take().is_some());
        let row = mem::take(&mut state.row);
        Ok(self.emitter.piece(rows, move || Ok(row)))
    }

    fn finish(self: Box<Self>, _: &dyn RunContext) -> Result<Ending, Fault> {
        let mut notes = self.triage.notes();
        if let rows @ 1.. = lock(&self.state).unmatched {
            let text = format!("Left out {rows} rows whose pivot key has no output column.");
            notes.push(Note::information(None, text));
        }
        Ok(notes.into())
    }
}

impl Pivoting<'_> {
    fn pivot<'a>(&'a self, batch: &Batch, outlet: &mut Outlet<'a>) -> Result<(), Fault> {
        let (plan, state) = (self.plan, &mut *lock(&self.state));
        let (cells, sets) = self.place(batch, state, outlet)?;
        let Some(last) = sets.checked_sub(1) else {
            return Ok(());
        };
        let (width, mut finished) = (plan.supplies.len(), Vec::new());
        for (column, supply) in plan.supplies.iter().enumerate() {
            let sources = [
                &*plan.nulls[column],
                &*state.row[column],
                &*supply.column(batch)?,
            ];
            let cells: Vec<_> = cells.iter().skip(column).step_by(width).copied().collect();
            let values = interleave(&sources, &cells)?;
            finished.push(values.slice(0, last));
            state.row[column] = values.slice(last, 1);
        }
        let carried = |&cell: &Cell| if cell == NULL { NULL } else { CARRIED };
        state.cells = cells[last * width..].iter().map(carried).collect();
        let piece = self.emitter.piece(last, move || Ok(finished));
        piece.map_or(Ok(()), |piece| piece(outlet))
    }

    /// The cells of the sets that the batch touches, row by row, and the number of those sets.
    fn place(
        &self,
        batch: &Batch,
        state: &mut State,
        outlet: &mut Outlet<'_>,
    ) -> Result<(Vec<Cell>, usize), Fault> {
        let (plan, width) = (self.plan, self.plan.supplies.len());
        let set_keys = plan.set_keys.encode(&batch.columns)?;
        let pivot_keys = plan.pivot_key.encode(&batch.columns)?;
        let (mut cells, mut sets) = (state.cells.clone(), usize::from(state.set_key.is_some()));
        let mut rejects = self.triage.rejects();
        for row in 0..batch.rows() {
            let Some(targets) = plan.targets.get(pivot_keys.row(row)) else {
                if plan.ignores_unmatched {
                    state.unmatched += 1;
                } else {
                    let cause = "no output column has this pivot key; add one".to_owned();
                    rejects.reject(0, row, codes::UNKNOWN_PIVOT_KEY, cause);
                }
                continue;
            };
            let mut passed = &[][..];
            if state.set_key.as_deref() != Some(set_keys.row(row)) {
                set_keys
                    .row(row)
                    .clone_into(state.set_key.get_or_insert_default());
                sets += 1;
                cells.resize(sets * width, NULL);
                passed = &plan.passed;
            }
            let set = &mut cells[(sets - 1) * width..];
            if set[targets[0]] != NULL {
                let cause = "its set already has this pivot key; aggregate the rows first";
                rejects.reject(0, row, codes::DUPLICATE_PIVOT_KEY, cause.to_owned());
                continue;
            }
            for &column in targets.iter().chain(passed) {
                set[column] = (IN_BATCH, row);
            }
        }
        rejects.settle(batch, outlet)?;
        Ok((cells, sets))
    }
}
