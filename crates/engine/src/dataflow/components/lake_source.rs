//! The Flexible File Source and the Azure Blob Source.

use std::fmt::Display;
use std::io::Read;
use std::path::Path;
use std::sync::{Arc, Mutex};

use arrow_array::UInt64Array;
use expression::{Conversion, DataType, Outcome, ReadOptions};
use host::lock;
use lake::{Compression, TableReader, Values};
use package::same_name;

use super::{Kind, Plan};
use crate::dataflow::batch::Batch;
use crate::dataflow::component::{
    Ending, Note, Opened, Operator, Outlet, Piece, Planned, Reporter,
};
use crate::dataflow::error::{Fault, Refusal};
use crate::dataflow::file_connection::external_name;
use crate::dataflow::lake_file::{Content, LakeFile, PROPERTIES, Source, Text, from_file};
use crate::dataflow::site::{OutputColumns, Site};
use crate::dataflow::triage::{Rule, Rules, Triage};
use crate::dataflow::{Room, RunContext, codes};
use crate::flat_file::{Block, Reader};

pub const BLOB: Kind = Kind {
    class: "AzBlobSrc",
    properties: PROPERTIES,
    plan,
};

pub const FLEXIBLE: Kind = Kind {
    class: "ExtensibleFileSource",
    ..BLOB
};

struct LakeSource {
    file: LakeFile,
    columns: Vec<SourceColumn>,
    /// For each column of the error output, the output column that it repeats, and its own type.
    repeated: Vec<(usize, DataType)>,
    output: usize,
    rules: Rules,
}

struct SourceColumn {
    name_in_file: String,
    data_type: DataType,
}

struct Reading<'a> {
    source: &'a LakeSource,
    address: Arc<Path>,
    compression: Compression,
    room: Room,
    /// With the number of rows read.
    input: Mutex<(Input<'a>, u64)>,
    triage: Triage<'a>,
}

enum Input<'a> {
    Waiting(Source),
    /// With each column's place in a row.
    Text(&'a Text, Box<Reader<Box<dyn Read + Send>>>, Vec<usize>),
    Table(TableReader),
    Ended,
}

/// A column as the file has it, and the rows that could not be held even so.
type Found = (DataType, Outcome);

fn plan(site: &Site<'_>) -> Plan {
    if !site.inputs.is_empty() {
        return Err(Refusal::Shape("no input"));
    }
    site.expect_outputs(OutputColumns::Own)?;
    let port = site.only_output()?;
    let file = LakeFile::plan(site, &port.output.external_columns)?;
    let columns = port.fields.iter().map(|field| {
        if matches!(file.content, Content::Text(_)) {
            parser(field.data_type).map_err(Refusal::converting(&field.column.name))?;
        }
        Ok(SourceColumn {
            name_in_file: external_name(field.column, &port.output.external_columns)?,
            data_type: field.data_type,
        })
    });
    let columns = columns.collect::<Result<_, Refusal>>()?;
    let errors = site
        .outputs
        .iter()
        .filter(|port| port.output.is_error && port.has_path);
    let errors = errors.flat_map(|port| port.fields);
    let repeated = errors
        .filter(|own| own.column.special_flags == 0)
        .map(|own| {
            let name = &own.column.name;
            let place = port
                .fields
                .iter()
                .position(|field| field.column.name == *name);
            Ok((
                place.ok_or_else(|| Refusal::Unmapped(name.clone()))?,
                own.data_type,
            ))
        });
    let rules = port.fields.iter().map(Rule::of_field).collect();
    Ok(Box::new(LakeSource {
        file,
        columns,
        repeated: repeated.collect::<Result<_, Refusal>>()?,
        output: port.index,
        rules: Rules::with_columns(site, rules, |_| true, codes::of_field)?,
    }))
}

/// An empty field is NULL, unless the column is of text.
fn parser(to: DataType) -> Result<Conversion, expression::ConversionError> {
    let options = ReadOptions {
        fast_parse: false,
        retain_nulls: !to.is_text(),
    };
    Conversion::reading(to, Text::locale(), options)
}

impl Planned for LakeSource {
    fn can_set(&self, property: &str) -> bool {
        self.file.can_set(property)
    }

    fn validate(&self, reporter: Reporter<'_>) -> Result<(), Fault> {
        self.file.validate(reporter.context)
    }

    fn open_in(&self, reporter: Reporter<'_>, room: &Room) -> Result<Opened<'_>, Fault> {
        let location = self.file.locate(reporter.context)?;
        let address = location.address();
        let file = location.open().map_err(|source| Fault::Open {
            path: address.clone().into(),
            source,
        })?;
        Ok(Box::new(Reading {
            source: self,
            address: Path::new(&address).into(),
            compression: location.compression,
            room: room.clone(),
            input: Mutex::new((Input::Waiting(file), 0)),
            triage: self.rules.start(),
        }))
    }
}

impl Operator for Reading<'_> {
    fn pull(&self, most_rows: usize) -> Result<Option<Piece<'_>>, Fault> {
        let (input, rows_read) = &mut *lock(&self.input);
        *input = match std::mem::replace(input, Input::Ended) {
            Input::Waiting(file) => self.start(file, most_rows)?,
            other => other,
        };
        let first = *rows_read + 1;
        Ok(match input {
            Input::Text(text, reader, places) => {
                let (text, places) = (*text, places.clone());
                let block = reader.next_block(most_rows).map_err(self.unreadable())?;
                block.map(|block| -> Piece<'_> {
                    *rows_read += block.rows() as u64;
                    Box::new(move |outlet| self.send_text(text, &block, &places, outlet))
                })
            }
            Input::Table(reader) => {
                let batch = reader.next_batch().map_err(self.unreadable())?;
                batch.map(|(rows, columns)| -> Piece<'_> {
                    *rows_read += rows as u64;
                    let numbers = (first..first + rows as u64).collect();
                    Box::new(move |outlet| self.send_table(numbers, &columns, outlet))
                })
            }
            Input::Waiting(_) | Input::Ended => None,
        })
    }

    fn can_pause(&self) -> bool {
        true
    }

    fn finish(self: Box<Self>, _: &dyn RunContext) -> Result<Ending, Fault> {
        let (address, rows) = (self.address.display(), lock(&self.input).1);
        let mut notes = self.triage.notes();
        let text = format!("Read {rows} rows from \"{address}\".");
        notes.push(Note::information(Some(codes::ROWS_READ), text));
        Ok(notes.into())
    }
}

impl<'a> Reading<'a> {
    fn start(&self, file: Source, batch_rows: usize) -> Result<Input<'a>, Fault> {
        let names = self
            .source
            .columns
            .iter()
            .map(|column| &*column.name_in_file);
        let names: Vec<_> = names.collect();
        let text = match &self.source.file.content {
            Content::Text(text) => text,
            Content::Table(format) => {
                let file = file.file(&self.room).map_err(self.unreadable())?;
                let reader = TableReader::open(*format, file, &names, batch_rows);
                return reader.map(Input::Table).map_err(self.unreadable());
            }
        };
        let reader = Reader::open(self.compression.reader(file.reader()), text.layout.clone());
        let mut reader = reader.map_err(self.unreadable())?;
        let declared = text.layout.columns.iter();
        let mut headings: Vec<_> = declared.map(|column| column.name.clone()).collect();
        if text.has_names {
            let header = reader.next_block(1).map_err(self.unreadable())?;
            let lack = "it lacks even its header; check that it was delivered whole";
            let header = header.ok_or(lack).map_err(self.unreadable())?;
            for (place, heading) in headings.iter_mut().enumerate() {
                *heading = header.column(place).value(0).to_owned();
            }
        }
        let places = names.iter().map(|name| {
            let exact = headings.iter().position(|own| own == name);
            let alike = || headings.iter().position(|own| same_name(own.trim(), name));
            let lack = || format!("its first row does not name the column \"{name}\"");
            exact
                .or_else(alike)
                .ok_or_else(lack)
                .map_err(self.unreadable())
        });
        let places = places.collect::<Result<_, _>>()?;
        Ok(Input::Text(text, Box::new(reader), places))
    }

    fn send_text(
        &self,
        text: &Text,
        block: &Block,
        places: &[usize],
        outlet: &mut Outlet<'_>,
    ) -> Result<(), Fault> {
        let found = places.iter().map(|&place| {
            let fields = block.column_with_nulls(place, text.null.as_deref(), text.empty_is_null);
            (DataType::STRING, Outcome::clean(Arc::new(fields)))
        });
        self.send(block.row_numbers().collect(), found.collect(), outlet)
    }

    fn send_table(
        &self,
        numbers: Vec<u64>,
        columns: &[Values],
        outlet: &mut Outlet<'_>,
    ) -> Result<(), Fault> {
        let found = columns
            .iter()
            .zip(&self.source.columns)
            .map(|(values, column)| {
                from_file(values, column.data_type).map_err(self.unfit(column))
            });
        self.send(numbers, found.collect::<Result<_, _>>()?, outlet)
    }

    fn send(
        &self,
        numbers: Vec<u64>,
        found: Vec<Found>,
        outlet: &mut Outlet<'_>,
    ) -> Result<(), Fault> {
        let convert = |place: usize, to| {
            let (from, outcome) = &found[place];
            let conversion = match self.source.file.content {
                Content::Text(_) => parser(to),
                Content::Table(_) => Conversion::new(*from, to, Text::locale()),
            };
            let conversion = conversion.map_err(self.unfit(&self.source.columns[place]))?;
            Ok::<_, Fault>(conversion.apply(&outcome.values))
        };
        let mut rejects = self.triage.rejects();
        let mut columns = Vec::with_capacity(found.len());
        for (place, column) in self.source.columns.iter().enumerate() {
            let outcome = convert(place, column.data_type)?;
            rejects.apply(place, found[place].1.failures.iter().copied());
            rejects.apply(place, outcome.failures);
            columns.push(outcome.values);
        }
        let repeated = self.source.repeated.iter();
        let repeated = repeated.map(|&(place, to)| Ok(convert(place, to)?.values));
        let repeated = repeated.collect::<Result<_, Fault>>()?;
        let batch = Batch::new(self.address.clone(), UInt64Array::from(numbers), columns);
        let as_found = |rows: &Batch| rows.with_columns(repeated);
        rejects.deliver(batch, self.source.output, as_found, outlet)
    }

    fn unreadable<E: Display>(&self) -> impl FnOnce(E) -> Fault {
        |cause| {
            Fault::Context(format!(
                "Cannot read \"{}\", {cause}",
                self.address.display()
            ))
        }
    }

    fn unfit<E: Display>(&self, column: &SourceColumn) -> impl FnOnce(E) -> Fault {
        |cause| self.unreadable()(format!("column \"{}\": {cause}", column.name_in_file))
    }
}
