use std::path::Path;
use std::sync::{Arc, Mutex};

use arrow_array::new_null_array;
use expression::DataType;
use host::lock;

use super::{Kind, Plan};
use crate::dataflow::batch::Batch;
use crate::dataflow::component::{Ending, Opened, Operator, Outlet, Piece, Planned, Reporter};
use crate::dataflow::error::{Fault, Refusal};
use crate::dataflow::file_connection::external_name;
use crate::dataflow::server::{
    ACCESS_MODE, COMMAND_TIMEOUT, OPEN_ROWSET, OPEN_ROWSET_VARIABLE, SQL_COMMAND,
};
use crate::dataflow::site::{OutputColumns, Site};
use crate::dataflow::triage::{Rule, Rules, Triage};
use crate::dataflow::workbook::{QUERY_VARIABLE, WorkbookTable, unusable};
use crate::dataflow::{RunContext, codes};
use crate::excel::{CellReader, Chunk, TableReader};

const PARAMETERS: &str = "ParameterMapping";

pub const KIND: Kind = Kind {
    class: "Microsoft.ExcelSource",
    properties: &[
        ACCESS_MODE,
        COMMAND_TIMEOUT,
        PARAMETERS,
        SQL_COMMAND,
        QUERY_VARIABLE,
        OPEN_ROWSET,
        OPEN_ROWSET_VARIABLE,
    ],
    plan,
};

struct ExcelSource {
    table: WorkbookTable,
    /// Each column's name in the workbook.
    names: Vec<String>,
    readers: Vec<CellReader>,
    output: usize,
    /// For each column of the error output, the column that it repeats.
    error_columns: Vec<(Option<usize>, DataType)>,
    rules: Rules,
}

struct Reading<'a> {
    source: &'a ExcelSource,
    path: Arc<Path>,
    reader: Mutex<TableReader>,
    triage: Triage<'a>,
}

pub fn plan(site: &Site<'_>) -> Plan {
    if !site.inputs.is_empty() {
        return Err(Refusal::Shape("no input"));
    }
    let parameters = site.component.properties.get(PARAMETERS);
    if parameters.is_some_and(|mapping| !mapping.trim().is_empty()) {
        return Err(Refusal::Property(PARAMETERS.to_owned()));
    }
    site.expect_outputs(OutputColumns::Own)?;
    let port = site.only_output()?;
    let (mut names, mut readers) = (Vec::new(), Vec::new());
    for field in port.fields {
        names.push(external_name(field.column, &port.output.external_columns)?);
        let reader = CellReader::new(field.data_type, site.locale);
        readers.push(reader.map_err(Refusal::converting(&field.column.name))?);
    }
    let errors = site.outputs.iter().find(|port| port.output.is_error);
    let repeated = errors.into_iter().flat_map(|port| port.fields);
    let error_columns = repeated.filter(|field| field.column.special_flags == 0);
    let error_columns = error_columns.map(|field| {
        let position = port.fields.iter().zip(&names).position(|(own, name)| {
            let is_named = [&own.column.name, name].contains(&&field.column.name);
            is_named && own.data_type.arrow() == field.data_type.arrow()
        });
        (position, field.data_type)
    });
    let error_columns: Vec<_> = error_columns.collect();
    let rules = port.fields.iter().map(Rule::of_field).collect();
    Ok(Box::new(ExcelSource {
        table: WorkbookTable::plan(site, false)?,
        names,
        readers,
        output: port.index,
        rules: Rules::with_columns(
            site,
            rules,
            |own| own.len() == error_columns.len(),
            codes::of_server_column,
        )?,
        error_columns,
    }))
}

impl Planned for ExcelSource {
    fn can_set(&self, property: &str) -> bool {
        self.table.can_set(property)
    }

    fn validate(&self, reporter: Reporter<'_>) -> Result<(), Fault> {
        self.table.validate(reporter);
        Ok(())
    }

    fn open(&self, reporter: Reporter<'_>) -> Result<Opened<'_>, Fault> {
        let chosen = self.table.resolve(reporter.context)?;
        let names: Vec<_> = self.names.iter().map(String::as_str).collect();
        let reader = TableReader::open(chosen.open()?, chosen.select, chosen.has_names, &names);
        Ok(Box::new(Reading {
            source: self,
            reader: Mutex::new(reader.map_err(unusable(&chosen.path))?),
            path: chosen.path.into(),
            triage: self.rules.start(),
        }))
    }
}

impl Operator for Reading<'_> {
    fn pull(&self, _: usize) -> Result<Option<Piece<'_>>, Fault> {
        let chunk = lock(&self.reader).next_chunk();
        let Some(chunk) = chunk.map_err(unusable(&self.path))? else {
            return Ok(None);
        };
        Ok(Some(Box::new(move |outlet| self.convert(chunk, outlet))))
    }

    fn can_pause(&self) -> bool {
        true
    }

    fn finish(self: Box<Self>, _: &dyn RunContext) -> Result<Ending, Fault> {
        Ok(self.triage.notes().into())
    }
}

impl Reading<'_> {
    fn convert(&self, chunk: Chunk, outlet: &mut Outlet<'_>) -> Result<(), Fault> {
        let mut rejects = self.triage.rejects();
        let mut columns = Vec::new();
        for (rule, (reader, cells)) in self.source.readers.iter().zip(&chunk.columns).enumerate() {
            let outcome = reader.read(cells)?;
            rejects.apply(rule, outcome.failures);
            columns.push(outcome.values);
        }
        let batch = Batch::new(self.path.clone(), chunk.row_numbers.into(), columns);
        let as_found = |batch: &Batch| {
            let repeat = |&(position, data_type): &(Option<usize>, DataType)| match position {
                Some(position) => batch.columns[position].clone(),
                None => new_null_array(&data_type.arrow(), batch.rows()),
            };
            batch.with_columns(self.source.error_columns.iter().map(repeat).collect())
        };
        rejects.deliver(batch, self.source.output, as_found, outlet)
    }
}
