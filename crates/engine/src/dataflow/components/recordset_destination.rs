use std::sync::{Arc, Mutex};

use arrow_array::ArrayRef;
use expression::DataType;
use host::lock;

use super::{Kind, Plan};
use crate::dataflow::batch::Batch;
use crate::dataflow::component::{Ending, Note, Opened, Operator, Outlet, Planned, Reporter};
use crate::dataflow::error::{Fault, Refusal};
use crate::dataflow::reference::compact;
use crate::dataflow::site::Site;
use crate::dataflow::{RunContext, codes};
use crate::variables::{Datum, Recordset, Target};

const VARIABLE: &str = "VariableName";

pub const KIND: Kind = Kind {
    class: "Microsoft.RecordsetDestination",
    properties: &[VARIABLE],
    plan,
};

struct RecordsetDestination {
    name: String,
    target: Target,
    columns: Vec<(String, DataType)>,
    positions: Vec<usize>,
}

struct Collecting<'a> {
    destination: &'a RecordsetDestination,
    batches: Mutex<Vec<Vec<ArrayRef>>>,
}

fn plan(site: &Site<'_>) -> Plan {
    let (input, schema) = site.only_input()?;
    if !site.outputs.is_empty() || input.columns.is_empty() {
        return Err(Refusal::Shape("input columns, and no output"));
    }
    let variable = site.component.properties.get(VARIABLE);
    let target = site.context.target(variable.unwrap_or_default());
    let target = target.map_err(Refusal::Context)?;
    if target.value_type.is_some() {
        return Err(Refusal::Shape("a variable of type Object"));
    }
    let (mut columns, mut positions) = (Vec::new(), Vec::new());
    for column in &input.columns {
        let (position, field) = schema.find(column)?;
        let name = Some(&column.name).filter(|name| !name.is_empty());
        columns.push((name.unwrap_or(&field.column.name).clone(), field.data_type));
        positions.push(position);
    }
    Ok(Box::new(RecordsetDestination {
        name: site.component.name.clone(),
        target,
        columns,
        positions,
    }))
}

impl Planned for RecordsetDestination {
    fn open(&self, _: Reporter<'_>) -> Result<Opened<'_>, Fault> {
        Ok(Box::new(Collecting {
            destination: self,
            batches: Mutex::default(),
        }))
    }
}

impl Operator for Collecting<'_> {
    fn push<'a>(&'a self, _: usize, batch: Batch, outlet: &mut Outlet<'a>) -> Result<(), Fault> {
        let positions = self.destination.positions.iter();
        let columns = positions.map(|&at| compact(&batch.columns[at])).collect();
        outlet.in_order(move || {
            lock(&self.batches).push(columns);
            Ok(())
        });
        Ok(())
    }

    fn finish(self: Box<Self>, context: &dyn RunContext) -> Result<Ending, Fault> {
        let RecordsetDestination { name, target, .. } = self.destination;
        let batches = std::mem::take(&mut *lock(&self.batches));
        let rows: usize = batches.iter().map(|columns| columns[0].len()).sum();
        let columns = self.destination.columns.clone();
        let recordset = Datum::Recordset(Arc::new(Recordset { columns, batches }));
        context.write(*target, recordset).map_err(Fault::Context)?;
        let wrote = format!("\"{name}\" wrote {rows} rows.");
        Ok(vec![Note::information(Some(codes::ROWS_WRITTEN), wrote)].into())
    }
}
