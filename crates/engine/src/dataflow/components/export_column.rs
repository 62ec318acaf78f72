use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use expression::{Conversion, DataType};

use super::{Kind, Plan};
use crate::dataflow::batch::Batch;
use crate::dataflow::component::{Ending, Opened, Operator, Outlet, Planned, Reporter};
use crate::dataflow::error::{Fault, Refusal};
use crate::dataflow::row_files::{self, DATA_COLUMN, Mishap, UTF_16_MARK};
use crate::dataflow::site::{OutputColumns, Site, bare_number, flag, reference};
use crate::dataflow::triage::{Rejects, Rule, Rules, Triage};
use crate::dataflow::{PathFinder, RunContext, codes};
use crate::overlap;

const APPEND: &str = "AllowAppend";
const TRUNCATE: &str = "ForceTruncate";
const WRITE_MARK: &str = "WriteBOM";
/// So many files are flushed together.
const MOST_OPEN: usize = 128;

/// Of all flows, since the limit on open files is the process's, and often only 1,024.
static OPEN: AtomicUsize = AtomicUsize::new(0);

pub const KIND: Kind = Kind {
    class: "Microsoft.Extractor",
    properties: &[DATA_COLUMN, APPEND, TRUNCATE, WRITE_MARK],
    plan,
};

struct ExportColumn {
    /// Each has two rules: for opening a file, and for writing it.
    exports: Vec<Export>,
    output: usize,
    rules: Rules,
}

struct Export {
    path_column: usize,
    data_column: usize,
    encoding: Conversion,
    options: OpenOptions,
    writes_mark: bool,
}

struct Exporting<'a> {
    plan: &'a ExportColumn,
    find: PathFinder,
    triage: Triage<'a>,
}

/// A file that is yet to be flushed.
struct Written {
    file: File,
    row: usize,
    rule: usize,
}

fn plan(site: &Site<'_>) -> Plan {
    let (input, schema) = site.only_input()?;
    site.expect_outputs(OutputColumns::Input)?;
    let (mut exports, mut rules) = (Vec::new(), Vec::new());
    for column in &input.columns {
        let id = reference(&column.properties, DATA_COLUMN);
        let data = match input.columns.iter().find(|data| data.id == id) {
            Some(data) => data,
            None if bare_number(id) == Some(0) => continue,
            None => return Err(Refusal::Unmapped(column.name.clone())),
        };
        let (data_column, field) = schema.find(data)?;
        let (path_column, path) = row_files::path_column(schema, column, &field)?;
        let is_set = |name| flag(&column.properties, name, false);
        let mut options = OpenOptions::new();
        match (is_set(APPEND)?, is_set(TRUNCATE)?) {
            (false, false) => options.write(true).create_new(true),
            (false, true) => options.write(true).create(true).truncate(true),
            (true, false) => options.append(true).create(true),
            (true, true) => {
                return Err(Refusal::Shape("only one of AllowAppend and ForceTruncate"));
            }
        };
        let encoding = Conversion::new(field.data_type, DataType::Image, site.locale);
        exports.push(Export {
            path_column,
            data_column,
            encoding: encoding.map_err(Refusal::converting(&data.name))?,
            options,
            writes_mark: is_set(WRITE_MARK)? && field.data_type == DataType::NText,
        });
        rules.extend([
            Rule::of_column(column, &path),
            Rule::of_column(data, &field),
        ]);
    }
    Ok(Box::new(ExportColumn {
        exports,
        output: site.only_output()?.index,
        rules: Rules::new(site, rules, 0, |_| codes::CANNOT_EXPORT)?,
    }))
}

impl Planned for ExportColumn {
    fn open(&self, reporter: Reporter<'_>) -> Result<Opened<'_>, Fault> {
        Ok(Box::new(Exporting {
            plan: self,
            find: reporter.context.path_finder(),
            triage: self.rules.start(),
        }))
    }
}

impl Operator for Exporting<'_> {
    fn push<'a>(&'a self, _: usize, batch: Batch, outlet: &mut Outlet<'a>) -> Result<(), Fault> {
        outlet.in_order_sending(move |outlet| self.export(&batch, outlet));
        Ok(())
    }

    fn finish(self: Box<Self>, _: &dyn RunContext) -> Result<Ending, Fault> {
        Ok(self.triage.notes().into())
    }
}

impl Exporting<'_> {
    fn export(&self, batch: &Batch, outlet: &mut Outlet<'_>) -> Result<(), Fault> {
        let (mut rejects, mut open) = (self.triage.rejects(), Vec::new());
        'rows: for row in 0..batch.rows() {
            if OPEN.load(Relaxed) >= MOST_OPEN && !flush(&mut open, &mut rejects) {
                break;
            }
            for (index, export) in self.plan.exports.iter().enumerate() {
                let rule = 2 * index + 1;
                let written = self.write(export, batch, row);
                let written = written.map(|file| open.push(Written::new(file, row, rule)));
                let Err((step, Mishap { code, cause })) = written else {
                    continue;
                };
                rejects.reject(2 * index + step, row, code, cause);
                // No file is written for the rows after one that fails the flow.
                if rejects.is_fatal(row) {
                    break 'rows;
                } else if rejects.contains(row) {
                    break;
                }
            }
        }
        flush(&mut open, &mut rejects);
        rejects.deliver(batch.clone(), self.plan.output, Batch::clone, outlet)
    }

    /// Fails with the number of the rule that applies.
    fn write(&self, export: &Export, batch: &Batch, row: usize) -> Result<File, (usize, Mishap)> {
        let unwritten = |cause: String| (1, Mishap::new(codes::CANNOT_EXPORT, cause));
        let value = batch.columns[export.data_column].slice(row, 1);
        let encoded = export.encoding.apply(&value);
        if let Some(failure) = encoded.failures.first() {
            return Err(unwritten(failure.cause.to_string()));
        }
        let paths = &batch.columns[export.path_column];
        let path = row_files::path(paths, row, &self.find, codes::CANNOT_OPEN_TO_WRITE);
        let file = path.and_then(|path| export.open(&path));
        let written = export.write(file.map_err(|mishap| (0, mishap))?, &encoded.values);
        written.map_err(|error| unwritten(cannot_write(&error)))
    }
}

impl Written {
    fn new(file: File, row: usize, rule: usize) -> Self {
        OPEN.fetch_add(1, Relaxed);
        Self { file, row, rule }
    }
}

impl Drop for Written {
    fn drop(&mut self) {
        OPEN.fetch_sub(1, Relaxed);
    }
}

/// Says whether the flow goes on.
fn flush(open: &mut Vec<Written>, rejects: &mut Rejects<'_>) -> bool {
    let mut goes_on = true;
    for (at, error) in overlap::each(open, |own| own.file.sync_data(), |_| false) {
        let Written { row, rule, .. } = open[at];
        rejects.reject(rule, row, codes::CANNOT_EXPORT, cannot_write(&error));
        goes_on &= !rejects.is_fatal(row);
    }
    open.clear();
    goes_on
}

fn cannot_write(error: &io::Error) -> String {
    format!("cannot write its file: {error}")
}

impl Export {
    fn open(&self, path: &Path) -> Result<File, Mishap> {
        self.options.open(path).map_err(|error| {
            let (code, cure) = match error.kind() {
                io::ErrorKind::AlreadyExists => {
                    (codes::FILE_EXISTS, "; set AllowAppend or ForceTruncate")
                }
                io::ErrorKind::NotFound => (codes::NO_FOLDER_TO_WRITE, "; create its folder"),
                io::ErrorKind::PermissionDenied => (codes::MAY_NOT_WRITE, ""),
                _ => (codes::CANNOT_OPEN_TO_WRITE, ""),
            };
            Mishap::new(code, format!("cannot open its file: {error}{cure}"))
        })
    }

    fn write(&self, mut file: File, value: &ArrayRef) -> io::Result<File> {
        if value.is_valid(0) {
            if self.writes_mark && file.metadata()?.len() == 0 {
                file.write_all(UTF_16_MARK)?;
            }
            file.write_all(value.as_binary_view().value(0))?;
        }
        Ok(file)
    }
}
