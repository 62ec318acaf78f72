//! The Flexible File Destination and the Azure Blob Destination.

use std::fmt::Display;
use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, RecordBatch, StringViewArray, new_null_array};
use arrow_schema::{Field, Schema, SchemaRef};
use expression::{Cause, Conversion, Outcome};
use host::lock;
use lake::{Compressor, TableWriter};

use super::{Kind, Plan};
use crate::dataflow::batch::Batch;
use crate::dataflow::component::{Ending, Note, Opened, Operator, Outlet, Planned, Reporter};
use crate::dataflow::error::{Fault, Refusal};
use crate::dataflow::file_connection::external_column;
use crate::dataflow::lake_file::{Content, LakeFile, PROPERTIES, Sink, Stored, Text};
use crate::dataflow::site::Site;
use crate::dataflow::{RunContext, codes, schema};
use crate::flat_file::Writer;

pub const BLOB: Kind = Kind {
    class: "AzBlobDest",
    properties: PROPERTIES,
    plan,
};

pub const FLEXIBLE: Kind = Kind {
    class: "ExtensibleFileDestination",
    ..BLOB
};

const AMBIGUOUS: &str = "the value holds a delimiter or a line end, or is the nullValue, so it \
    could not be read back; use another delimiter, or a quoteChar or an escapeChar";

struct LakeDestination {
    name: String,
    file: LakeFile,
    columns: Vec<FileColumn>,
}

struct FileColumn {
    name: String,
    /// `None` if no input column is mapped to it, and it is NULL.
    position: Option<usize>,
    input_type: arrow_schema::DataType,
    form: Form,
}

enum Form {
    Printed(Conversion),
    Stored(Stored),
}

struct Writing<'a> {
    destination: &'a LakeDestination,
    address: String,
    sink: Sink,
    output: Output<'a>,
    rows: AtomicU64,
}

enum Output<'a> {
    Text(&'a Text, Writer, Box<Mutex<Compressor<Sink>>>),
    Table(SchemaRef, Box<dyn TableWriter>),
}

fn plan(site: &Site<'_>) -> Plan {
    let (input, arriving) = site.only_input()?;
    if !site.outputs.is_empty() || input.columns.is_empty() {
        return Err(Refusal::Shape("mapped columns, and no output"));
    }
    let file = LakeFile::plan(site, &input.external_columns)?;
    file.check_writable()?;
    let mut mapped = std::collections::HashMap::new();
    for column in &input.columns {
        let external = external_column(column, &input.external_columns)?;
        if mapped
            .insert(&external.id, arriving.find(column)?)
            .is_some()
        {
            return Err(Refusal::Unmapped(external.name.clone()));
        }
    }
    let columns = input.external_columns.iter().map(|external| {
        let (position, data_type) = match mapped.get(&external.id) {
            Some((position, field)) => (Some(*position), field.data_type),
            None => (None, schema::Field::new(external, "", 0)?.data_type),
        };
        let name = &external.name;
        let form = match file.content {
            Content::Text(_) => Conversion::writing(data_type, Text::locale())
                .map(Form::Printed)
                .map_err(Refusal::converting(name))?,
            Content::Table(format) if format.allows_name(name) => {
                Form::Stored(Stored::new(name, data_type, format)?)
            }
            Content::Table(_) => {
                return Err(Refusal::Context(format!(
                    "Avro does not allow the name \"{name}\"; use only A to Z, digits and _"
                )));
            }
        };
        Ok(FileColumn {
            name: name.clone(),
            position,
            input_type: data_type.arrow(),
            form,
        })
    });
    Ok(Box::new(LakeDestination {
        name: site.component.name.clone(),
        columns: columns.collect::<Result<_, Refusal>>()?,
        file,
    }))
}

impl Planned for LakeDestination {
    fn can_set(&self, property: &str) -> bool {
        self.file.can_set(property)
    }

    fn validate(&self, reporter: Reporter<'_>) -> Result<(), Fault> {
        self.file.validate(reporter.context)
    }

    fn open(&self, reporter: Reporter<'_>) -> Result<Opened<'_>, Fault> {
        let location = self.file.locate(reporter.context)?;
        let (address, compression) = (location.address(), location.compression);
        let sink = location
            .create()
            .map_err(|cause| unwritable(&address, cause))?;
        let output = match &self.file.content {
            Content::Text(text) => {
                let writer = Writer::new(text.bare_layout(), false);
                let mut output = compression.writer(sink.clone(), self.file.compresses_fastest);
                let opening = self.opening(text, &writer);
                let opening = opening.map_err(|cause| unwritable(&address, cause))?;
                let written = output.write(&opening);
                written.map_err(|cause| unwritable(&address, cause))?;
                Output::Text(text, writer, Box::new(Mutex::new(output)))
            }
            Content::Table(format) => {
                let fields = self.columns.iter().filter_map(|column| match &column.form {
                    Form::Stored(stored) => {
                        Some(Field::new(&column.name, stored.arrow.clone(), true))
                    }
                    Form::Printed(_) => None,
                });
                let schema = Arc::new(Schema::new(fields.collect::<Vec<_>>()));
                let writer = format.writer(compression, &schema, sink.clone());
                let writer = writer.map_err(|cause| unwritable(&address, cause))?;
                Output::Table(schema, writer)
            }
        };
        Ok(Box::new(Writing {
            destination: self,
            address,
            sink,
            output,
            rows: AtomicU64::new(0),
        }))
    }
}

impl LakeDestination {
    fn opening(&self, text: &Text, writer: &Writer) -> Result<Vec<u8>, String> {
        let mut opening = writer.opening("", &[]).map_err(|cause| cause.to_string())?;
        if text.has_names {
            let names = self.columns.iter();
            let names = names.map(|own| Arc::new(StringViewArray::from(vec![&*own.name])) as _);
            let header = print(text, writer, &names.collect::<Vec<_>>(), 1);
            opening.extend(header.map_err(|(_, column, cause)| {
                format!(
                    "the name of column \"{}\": {cause}",
                    self.columns[column].name
                )
            })?);
        }
        Ok(opening)
    }
}

impl Operator for Writing<'_> {
    fn push<'a>(&'a self, _: usize, batch: Batch, outlet: &mut Outlet<'a>) -> Result<(), Fault> {
        let declared = &self.destination.columns;
        let bad = |(row, column, cause): (usize, usize, String)| Fault::Row {
            place: batch.place(row),
            subject: format!("column \"{}\"", declared[column].name),
            cause,
            code: codes::of_field(Cause::Overflow),
        };
        let mut columns = Vec::with_capacity(declared.len());
        for (place, column) in declared.iter().enumerate() {
            let values = match column.position {
                Some(position) => batch.columns[position].clone(),
                None => new_null_array(&column.input_type, batch.rows()),
            };
            let Outcome { values, failures } = match &column.form {
                Form::Printed(conversion) => conversion.apply(&values),
                Form::Stored(stored) => stored.apply(&values)?,
            };
            if let Some(failure) = failures.first() {
                return Err(bad((failure.row, place, failure.cause.to_string())));
            }
            columns.push(values);
        }
        self.rows.fetch_add(batch.rows() as u64, Relaxed);
        match &self.output {
            Output::Text(text, writer, output) => {
                let bytes = print(text, writer, &columns, batch.rows()).map_err(bad)?;
                outlet.in_order(move || lock(output).write(&bytes).map_err(self.failed()));
            }
            Output::Table(schema, writer) => {
                let rows = RecordBatch::try_new(schema.clone(), columns)?;
                let write = writer.prepare(rows).map_err(self.failed())?;
                outlet.in_order(move || write().map_err(self.failed()));
            }
        }
        Ok(())
    }

    fn finish(self: Box<Self>, _: &dyn RunContext) -> Result<Ending, Fault> {
        let address = self.address;
        let poisoned = || unwritable(&address, "an earlier write has failed");
        match self.output {
            Output::Text(_, _, output) => {
                let finished = output.into_inner().map_err(|_| poisoned())?.finish();
                finished.map_err(|cause| unwritable(&address, cause))?;
            }
            Output::Table(_, writer) => {
                writer
                    .finish()
                    .map_err(|cause| unwritable(&address, cause))?;
            }
        }
        let ending = self.sink.ending();
        let ending = ending.map_err(|cause| unwritable(&address, cause))?;
        let (name, rows) = (&self.destination.name, self.rows.load(Relaxed));
        let wrote = format!("\"{name}\" wrote {rows} rows.");
        Ok(Ending {
            notes: vec![Note::information(Some(codes::ROWS_WRITTEN), wrote)],
            ..ending
        })
    }
}

impl Writing<'_> {
    fn failed<E: Display>(&self) -> impl FnOnce(E) -> Fault {
        |cause| unwritable(&self.address, cause)
    }
}

/// Fails with a row, a column and the cause.
fn print(
    text: &Text,
    writer: &Writer,
    columns: &[ArrayRef],
    rows: usize,
) -> Result<Vec<u8>, (usize, usize, String)> {
    let fields = columns.iter().enumerate().map(|(column, values)| {
        let fields = text.fields(values.as_string_view());
        fields.map_err(|row| (row, column, AMBIGUOUS.to_owned()))
    });
    let fields = fields.collect::<Result<Vec<_>, _>>()?;
    let bytes = writer.rows(&fields.iter().map(Some).collect::<Vec<_>>(), rows);
    bytes.map_err(|bad| (bad.row, bad.column, bad.cause.to_string()))
}

fn unwritable(address: &str, cause: impl Display) -> Fault {
    Fault::writing(Path::new(address), io::Error::other(cause.to_string()))
}
