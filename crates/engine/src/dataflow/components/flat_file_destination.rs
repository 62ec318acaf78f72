use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use arrow_array::cast::AsArray;
use expression::{Cause, Conversion, DataType};

use super::{Kind, Plan};
use crate::dataflow::batch::Batch;
use crate::dataflow::component::{Ending, Note, Opened, Operator, Outlet, Planned, Reporter};
use crate::dataflow::error::{Fault, Refusal};
use crate::dataflow::file_connection::{FileConnection, FileSettings, external_name};
use crate::dataflow::setting::Setting;
use crate::dataflow::site::{Site, flag};
use crate::dataflow::{RunContext, codes};
use crate::flat_file::{StagedFile, WriteMode, Writer};

const OVERWRITE: &str = "Overwrite";
const HEADER: &str = "Header";
const ESCAPE_QUALIFIER: &str = "EscapeQualifier";

pub const KIND: Kind = Kind {
    class: "Microsoft.FlatFileDestination",
    properties: &[OVERWRITE, HEADER, ESCAPE_QUALIFIER],
    plan,
};

struct FlatFileDestination {
    name: String,
    connection: FileConnection,
    columns: Vec<DestinationColumn>,
    mode: WriteMode,
    header: Setting,
    escape_qualifier: bool,
}

struct DestinationColumn {
    name_in_file: String,
    position: usize,
    data_type: DataType,
}

/// For a column of the file, the input column that fills it, if any, and how that is written.
type Printer = Option<(usize, Conversion)>;

struct Writing<'a> {
    name: &'a str,
    settings: FileSettings,
    printers: Vec<Printer>,
    writer: Writer,
    file: StagedFile,
    rows: AtomicU64,
}

fn plan(site: &Site<'_>) -> Plan {
    let (input, schema) = site.only_input()?;
    if !site.outputs.is_empty() || input.columns.is_empty() {
        return Err(Refusal::Shape("mapped columns, and no output"));
    }
    let columns = input.columns.iter().map(|column| {
        let (position, field) = schema.find(column)?;
        Ok(DestinationColumn {
            name_in_file: external_name(column, &input.external_columns)?,
            position,
            data_type: field.data_type,
        })
    });
    let properties = &site.component.properties;
    let (connection, saved) = FileConnection::plan(site)?;
    let destination = FlatFileDestination {
        name: site.component.name.clone(),
        connection,
        columns: columns.collect::<Result<_, Refusal>>()?,
        mode: if flag(properties, OVERWRITE, true)? {
            WriteMode::Overwrite
        } else {
            WriteMode::Append
        },
        header: Setting::new(site, HEADER),
        escape_qualifier: flag(properties, ESCAPE_QUALIFIER, false)?,
    };
    if saved.is_multiple {
        return Err(Refusal::Shape("a connection to one file"));
    }
    destination.printers(&saved)?;
    Ok(Box::new(destination))
}

impl FlatFileDestination {
    fn printers(&self, settings: &FileSettings) -> Result<Vec<Printer>, Refusal> {
        let mut printers = vec![None; settings.layout.columns.len()];
        for column in &self.columns {
            let name = &column.name_in_file;
            let conversion = Conversion::writing(column.data_type, settings.locale);
            let printer = (
                column.position,
                conversion.map_err(Refusal::converting(name))?,
            );
            if printers[settings.position(name)?]
                .replace(printer)
                .is_some()
            {
                return Err(Refusal::Unmapped(name.clone()));
            }
        }
        Ok(printers)
    }
}

impl Planned for FlatFileDestination {
    fn can_set(&self, property: &str) -> bool {
        self.header.is(property)
    }

    fn validate(&self, reporter: Reporter<'_>) -> Result<(), Fault> {
        let settings = self.connection.resolve(reporter.context)?;
        self.printers(&settings)?;
        settings.warn_if_absent(reporter, |file| file.parent().unwrap_or(file));
        Ok(())
    }

    fn open(&self, Reporter { context, .. }: Reporter<'_>) -> Result<Opened<'_>, Fault> {
        let settings = self.connection.resolve(context)?;
        let printers = self.printers(&settings)?;
        let header = self.header.value(context)?;
        let path = settings.local_path(context)?;
        let file = match StagedFile::create_in_loop(&path, self.mode, context.spares()) {
            Ok(file) => file,
            Err(source) => return Err(Fault::Open { path, source }),
        };
        if let Err(source) = settings.layout.charset.check_mark(file.existing_start()) {
            return Err(Fault::Append { path, source });
        }
        let writer = Writer::new(settings.layout.clone(), self.escape_qualifier);
        let opening = writer.opening(&header, file.existing_end());
        let writing = Writing {
            name: &self.name,
            settings,
            printers,
            writer,
            file,
            rows: AtomicU64::new(0),
        };
        writing.write(&opening.map_err(|source| Fault::Header { path, source })?)?;
        Ok(Box::new(writing))
    }
}

impl Operator for Writing<'_> {
    fn push<'a>(&'a self, _: usize, batch: Batch, outlet: &mut Outlet<'a>) -> Result<(), Fault> {
        let unwritable = |row, column: usize, cause, code| Fault::Row {
            place: batch.place(row),
            subject: format!("column \"{}\"", self.settings.layout.columns[column].name),
            cause,
            code,
        };
        let mut texts = Vec::with_capacity(self.printers.len());
        for (column, printer) in self.printers.iter().enumerate() {
            let printer = printer.as_ref();
            let outcome = printer.map(|(at, conversion)| conversion.apply(&batch.columns[*at]));
            if let Some(bad) = outcome
                .as_ref()
                .and_then(|outcome| outcome.failures.first())
            {
                let code = codes::of_field(bad.cause);
                return Err(unwritable(bad.row, column, bad.cause.to_string(), code));
            }
            texts.push(outcome.map(|outcome| outcome.values));
        }
        let texts = texts
            .iter()
            .map(|text| Some(text.as_ref()?.as_string_view()));
        let bytes = self.writer.rows(&texts.collect::<Vec<_>>(), batch.rows());
        let bytes = bytes.map_err(|bad| {
            let code = codes::of_field(Cause::Truncated);
            unwritable(bad.row, bad.column, bad.cause.to_string(), code)
        })?;
        self.rows.fetch_add(batch.rows() as u64, Relaxed);
        outlet.in_order(move || self.write(&bytes));
        Ok(())
    }

    fn finish(self: Box<Self>, _: &dyn RunContext) -> Result<Ending, Fault> {
        let (name, path) = (self.name, self.file.target().display());
        let rows = self.rows.load(Relaxed);
        let ended = format!("The processing of file \"{path}\" has ended.");
        let wrote = format!("\"{name}\" wrote {rows} rows.");
        Ok(Ending {
            file: Some(self.file),
            upload: None,
            edit: None,
            notes: vec![
                Note::information(Some(codes::FILE_ENDED), ended),
                Note::information(Some(codes::ROWS_WRITTEN), wrote),
            ],
        })
    }
}

impl Writing<'_> {
    fn write(&self, bytes: &[u8]) -> Result<(), Fault> {
        let written = self.file.write(bytes);
        written.map_err(|source| Fault::writing(self.file.target(), source))
    }
}
