use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use arrow_array::{ArrayRef, StringViewArray};
use expression::{Conversion, DataType, ReadOptions};
use host::lock;

use super::{Kind, Plan};
use crate::dataflow::batch::Batch;
use crate::dataflow::component::{
    Ending, Note, Opened, Operator, Outlet, Piece, Planned, Reporter,
};
use crate::dataflow::error::{Fault, Refusal};
use crate::dataflow::file_connection::{FileConnection, FileSettings, external_name};
use crate::dataflow::site::{OutputColumns, Site, flag};
use crate::dataflow::triage::{Rule, Rules, Triage};
use crate::dataflow::{RunContext, codes};
use crate::flat_file::{Block, Layout, ReadError, Reader};

const RETAIN_NULLS: &str = "RetainNulls";
const FILE_NAME_COLUMN: &str = "FileNameColumnName";
const FAST_PARSE: &str = "FastParse";
const BINARY_FORMAT: &str = "UseBinaryFormat";

pub const KIND: Kind = Kind {
    class: "Microsoft.FlatFileSource",
    properties: &[RETAIN_NULLS, FILE_NAME_COLUMN, FAST_PARSE, BINARY_FORMAT],
    plan,
};

struct FlatFileSource {
    connection: FileConnection,
    columns: Vec<SourceColumn>,
    output: usize,
    rules: Rules,
}

struct SourceColumn {
    name: String,
    /// `None` for the column that holds the file's name.
    name_in_file: Option<String>,
    data_type: DataType,
    options: ReadOptions,
}

/// A column's place in the file, if it has one, and how its text is read.
type Parser = (Option<usize>, Conversion);

struct Reading<'a> {
    output: usize,
    parsers: Vec<Parser>,
    layout: Arc<Layout>,
    files: Mutex<Files>,
    triage: Triage<'a>,
}

struct Files {
    current: Option<OpenFile>,
    waiting: std::vec::IntoIter<(String, PathBuf)>,
    /// About those that have been read.
    notes: Vec<Note>,
}

struct OpenFile {
    written_path: Arc<str>,
    path: Arc<Path>,
    reader: Reader<File>,
    rows: u64,
}

fn plan(site: &Site<'_>) -> Plan {
    if !site.inputs.is_empty() {
        return Err(Refusal::Shape("no input"));
    }
    site.expect_outputs(OutputColumns::Own)?;
    let port = site.only_output()?;
    let properties = &site.component.properties;
    let retain_nulls = flag(properties, RETAIN_NULLS, false)?;
    let mut columns = Vec::new();
    for field in port.fields {
        let column = field.column;
        if flag(&column.properties, BINARY_FORMAT, false)? {
            return Err(Refusal::Property(BINARY_FORMAT.to_owned()));
        }
        let name_in_file = match external_name(column, &port.output.external_columns) {
            Err(_) if properties.get(FILE_NAME_COLUMN) == Some(&column.name) => None,
            name => Some(name?),
        };
        columns.push(SourceColumn {
            name: column.name.clone(),
            name_in_file,
            data_type: field.data_type,
            options: ReadOptions {
                fast_parse: flag(&column.properties, FAST_PARSE, false)?,
                retain_nulls,
            },
        });
    }
    let rules = port.fields.iter().map(Rule::of_field).collect();
    let (connection, saved) = FileConnection::plan(site)?;
    let source = FlatFileSource {
        connection,
        columns,
        output: port.index,
        rules: Rules::new(site, rules, 1, codes::of_field)?,
    };
    source.parsers(&saved)?;
    Ok(Box::new(source))
}

impl FlatFileSource {
    fn parsers(&self, settings: &FileSettings) -> Result<Vec<Parser>, Refusal> {
        let parsers = self.columns.iter().map(|column| {
            let position = column.name_in_file.as_ref();
            let position = position.map(|name| settings.position(name)).transpose()?;
            let conversion = Conversion::reading(column.data_type, settings.locale, column.options);
            Ok((
                position,
                conversion.map_err(Refusal::converting(&column.name))?,
            ))
        });
        parsers.collect()
    }
}

impl Planned for FlatFileSource {
    fn validate(&self, reporter: Reporter<'_>) -> Result<(), Fault> {
        let settings = self.connection.resolve(reporter.context)?;
        self.parsers(&settings)?;
        settings.warn_if_absent(reporter, |file| file);
        Ok(())
    }

    fn open(&self, reporter: Reporter<'_>) -> Result<Opened<'_>, Fault> {
        let settings = self.connection.resolve(reporter.context)?;
        let parsers = self.parsers(&settings)?;
        let mut waiting = settings.files(reporter.context)?.into_iter();
        // A file that is missing is found out before any row is sent.
        for (_, path) in waiting.as_slice().iter().skip(1) {
            path.metadata().map_err(unopenable(path))?;
        }
        let first = waiting
            .next()
            .map(|file| OpenFile::new(file, &settings.layout));
        let current = first.transpose()?;
        current
            .iter()
            .for_each(|file| reporter.report(file.started()));
        Ok(Box::new(Reading {
            output: self.output,
            parsers,
            layout: settings.layout,
            files: Mutex::new(Files {
                current,
                waiting,
                notes: Vec::new(),
            }),
            triage: self.rules.start(),
        }))
    }
}

impl Operator for Reading<'_> {
    fn pull(&self, most_rows: usize) -> Result<Option<Piece<'_>>, Fault> {
        let files = &mut *lock(&self.files);
        while let Some(file) = &mut files.current {
            let block = file.reader.next_block(most_rows);
            if let Some(block) = block.map_err(unreadable(&file.path))? {
                file.rows += block.rows() as u64;
                let (written, path) = (file.written_path.clone(), file.path.clone());
                let parse =
                    move |outlet: &mut Outlet<'_>| self.parse(&block, &written, path, outlet);
                return Ok(Some(Box::new(parse)));
            }
            file.ended(&mut files.notes);
            let next = files
                .waiting
                .next()
                .map(|file| OpenFile::new(file, &self.layout));
            files.current = next.transpose()?;
            files
                .notes
                .extend(files.current.as_ref().map(OpenFile::started));
        }
        Ok(None)
    }

    fn can_pause(&self) -> bool {
        true
    }

    fn finish(self: Box<Self>, _: &dyn RunContext) -> Result<Ending, Fault> {
        let mut notes = self.triage.notes();
        notes.append(&mut lock(&self.files).notes);
        Ok(notes.into())
    }
}

impl OpenFile {
    fn new((written_path, path): (String, PathBuf), layout: &Arc<Layout>) -> Result<Self, Fault> {
        let file = File::open(&path).map_err(unopenable(&path))?;
        Ok(Self {
            written_path: written_path.into(),
            reader: Reader::open(file, layout.clone()).map_err(unreadable(&path))?,
            path: path.into(),
            rows: 0,
        })
    }

    fn started(&self) -> Note {
        let text = format!(
            "The processing of file \"{}\" has started.",
            self.path.display()
        );
        Note::information(Some(codes::FILE_STARTED), text)
    }

    fn ended(&self, notes: &mut Vec<Note>) {
        let (path, rows) = (self.path.display(), self.rows);
        if let rows @ 1.. = self.reader.bare_rows() {
            notes.push(Note::warning(format!(
                "Left out the last {rows} rows of \"{path}\", which hold nothing but delimiters."
            )));
        }
        if self.reader.lacks_header() {
            notes.push(Note::warning(format!(
                "\"{path}\" is empty: it lacks even the header that its connection declares. \
                 Check that it was delivered whole."
            )));
        }
        let text =
            format!("The total number of data rows processed for file \"{path}\" is {rows}.");
        notes.push(Note::information(Some(codes::ROWS_READ), text));
    }
}

impl Reading<'_> {
    fn parse(
        &self,
        block: &Block,
        written_path: &str,
        path: Arc<Path>,
        outlet: &mut Outlet<'_>,
    ) -> Result<(), Fault> {
        let mut rejects = self.triage.rejects();
        let mut columns = Vec::with_capacity(self.parsers.len());
        for (rule, (position, conversion)) in self.parsers.iter().enumerate() {
            let fields = match position {
                Some(position) => Arc::new(block.column(*position)),
                None => texts(block, |_| written_path),
            };
            let outcome = conversion.apply(&fields);
            rejects.apply(rule, outcome.failures);
            columns.push(outcome.values);
        }
        let row_numbers = block.row_numbers().collect::<Vec<_>>().into();
        let parsed = Batch::new(path, row_numbers, columns);
        let as_found =
            |rows: &Batch| rows.with_columns(vec![texts(block, |row| block.row_text(row))]);
        rejects.deliver(parsed, self.output, as_found, outlet)
    }
}

fn texts<'a>(block: &Block, text_of: impl Fn(usize) -> &'a str) -> ArrayRef {
    let texts = (0..block.rows()).map(text_of);
    Arc::new(StringViewArray::from_iter_values(texts))
}

fn unreadable(path: &Path) -> impl FnOnce(ReadError) -> Fault {
    move |source| Fault::Read {
        path: path.to_owned(),
        source,
    }
}

fn unopenable(path: &Path) -> impl FnOnce(std::io::Error) -> Fault {
    move |source| Fault::Open {
        path: path.to_owned(),
        source,
    }
}
