//! A component's Flat File connection manager, as a layout.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use expression::Locale;
use package::{ConnectionManager, FlatFile, FlatFileFormat};

use super::RunContext;
use super::component::{Note, Reporter};
use super::error::{ConnectionFlaw, Fault, Refusal};
use super::site::Site;
use crate::flat_file::{self, Charset, End, Layout};
use crate::paths;

/// Which connection manager a component uses.
pub struct FileConnection {
    slot: usize,
    component_locale: Locale,
}

/// That connection manager as it is at one moment.
pub struct FileSettings {
    name: String,
    /// As the package has it.
    pub written_path: String,
    /// Whether that may be several paths, and hold wildcards.
    pub is_multiple: bool,
    pub layout: Arc<Layout>,
    pub locale: Locale,
    positions: HashMap<String, usize>,
}

impl FileConnection {
    /// Also gives the settings as saved.
    pub fn plan(site: &Site<'_>) -> Result<(Self, FileSettings), Refusal> {
        let (slot, manager) = site.only_connection()?;
        let connection = Self {
            slot,
            component_locale: site.locale,
        };
        Ok((connection, FileSettings::new(manager, site.locale)?))
    }

    pub fn resolve(&self, context: &dyn RunContext) -> Result<FileSettings, Fault> {
        let manager = context.connection(self.slot).map_err(Fault::Context)?;
        Ok(FileSettings::new(&manager, self.component_locale)?)
    }
}

impl FileSettings {
    /// Validation allows an empty name, since a loop may be about to give one.
    pub fn local_path(&self, context: &dyn RunContext) -> Result<PathBuf, Fault> {
        if self.written_path.trim().is_empty() {
            return Err(self.refusal(ConnectionFlaw::NoFile).into());
        }
        let path = context.local_path(&self.written_path);
        path.map_err(Fault::Context)
    }

    /// The files to read, each as the package would write it and as this host has it. Those that
    /// match a wildcard come in the order of their names, as Windows lists them.
    pub fn files(&self, context: &dyn RunContext) -> Result<Vec<(String, PathBuf)>, Fault> {
        if !self.is_multiple {
            return Ok(vec![(self.written_path.clone(), self.local_path(context)?)]);
        }
        let mut files = Vec::new();
        let entries = self.written_path.split('|').map(str::trim);
        for written in entries.filter(|written| !written.is_empty()) {
            let path = context.local_path(written).map_err(Fault::Context)?;
            let (folder, pattern) =
                written.split_at(written.rfind(['\\', '/']).map_or(0, |at| at + 1));
            if !pattern.contains(['*', '?']) {
                files.push((written.to_owned(), path));
                continue;
            }
            let names = matching_files(path.parent().unwrap_or(&path), pattern);
            let names = names.map_err(|source| Fault::Open {
                path: path.clone(),
                source,
            })?;
            for name in names {
                files.push((
                    format!("{folder}{}", name.display()),
                    path.with_file_name(name),
                ));
            }
        }
        if files.is_empty() {
            return Err(self.refusal(ConnectionFlaw::NoFile).into());
        }
        Ok(files)
    }

    /// It is no error, since an earlier task may write the file or change its path. Before a run
    /// nothing is said: the run will tell.
    pub fn warn_if_absent(&self, reporter: Reporter<'_>, needed: fn(&Path) -> &Path) {
        if !reporter.context.only_validates() {
            return;
        }
        let exists = |(_, path): (_, PathBuf)| {
            let metadata = needed(&path).metadata().map(drop);
            metadata.map_err(|source| Fault::Open { path, source })
        };
        let files = self.files(reporter.context);
        let found = files.and_then(|files| files.into_iter().try_for_each(exists));
        if let Err(fault) = found {
            reporter.report(Note::warning(fault.to_string()));
        }
    }

    /// The place in a row of the column with this name.
    pub fn position(&self, name: &str) -> Result<usize, Refusal> {
        let position = self.positions.get(name).copied();
        position.ok_or_else(|| self.refusal(ConnectionFlaw::NoColumn(name.to_owned())))
    }

    fn new(manager: &ConnectionManager, component_locale: Locale) -> Result<Self, Refusal> {
        let name = manager.name.clone();
        let (file, layout) = match read(manager) {
            Ok(found) => found,
            Err(flaw) => return Err(Refusal::Connection { name, flaw }),
        };
        let names = file.columns.iter().map(|column| column.name.clone());
        Ok(Self {
            name,
            written_path: manager.connection_string.clone(),
            is_multiple: manager.kind == "MULTIFLATFILE",
            layout: Arc::new(layout),
            locale: match file.locale_id {
                0 => component_locale,
                id => Locale::from_lcid(id),
            },
            positions: names.zip(0..).collect(),
        })
    }

    fn refusal(&self, flaw: ConnectionFlaw) -> Refusal {
        let name = self.name.clone();
        Refusal::Connection { name, flaw }
    }
}

fn matching_files(folder: &Path, pattern: &str) -> io::Result<Vec<OsString>> {
    let mut names = Vec::new();
    for entry in folder.read_dir()? {
        let entry = entry?;
        let name = entry.file_name();
        let text = name.to_string_lossy();
        let fits = paths::matches_pattern(pattern, &text)
            && !crate::flat_file::StagedFile::is_draft(&text);
        if fits && entry.path().is_file() {
            names.push(name);
        }
    }
    if names.is_empty() {
        return Err(io::Error::new(io::ErrorKind::NotFound, "no file matches"));
    }
    names.sort_by_cached_key(|name| (name.to_string_lossy().to_uppercase(), name.clone()));
    Ok(names)
}

/// The name in the file of the column that `column` is mapped to.
pub fn external_name(
    column: &package::Column,
    external_columns: &[package::Column],
) -> Result<String, Refusal> {
    Ok(external_column(column, external_columns)?.name.clone())
}

pub fn external_column<'a>(
    column: &package::Column,
    external_columns: &'a [package::Column],
) -> Result<&'a package::Column, Refusal> {
    let mut columns = external_columns.iter();
    let found = columns.find(|external| column.external_column_id.as_ref() == Some(&external.id));
    found.ok_or_else(|| Refusal::Unmapped(column.name.clone()))
}

fn read(manager: &ConnectionManager) -> Result<(&FlatFile, Layout), ConnectionFlaw> {
    let file = manager.flat_file.as_ref();
    let file = file.ok_or_else(|| ConnectionFlaw::Kind(manager.kind.clone(), "FLATFILE"))?;
    let of_columns = file.columns.iter().flat_map(|column| column.other.iter());
    let mut unknown = manager.other.attributes.iter().chain(of_columns);
    let is_harmless = |name| matches!(name, "Description" | "FileUsageType");
    if let Some((name, _)) = unknown.find(|(name, _)| !is_harmless(name)) {
        return Err(ConnectionFlaw::Property(name.to_owned()));
    }
    let mut names = HashSet::new();
    if let Some(column) = file
        .columns
        .iter()
        .find(|column| !names.insert(&column.name))
    {
        return Err(ConnectionFlaw::SameName(column.name.clone()));
    }
    let charset = if file.unicode {
        Charset::UTF_16
    } else {
        Charset::from_code_page(file.code_page).ok_or(ConnectionFlaw::CodePage(file.code_page))?
    };
    let layout = Layout {
        charset,
        columns: columns(file)?,
        qualifier: Some(file.text_qualifier.clone()).filter(|text| !text.is_empty()),
        header_rows_to_skip: file.header_rows_to_skip as usize,
        header_row_delimiter: file.header_row_delimiter.clone(),
        names_in_first_row: file.column_names_in_first_data_row,
        data_rows_to_skip: file.data_rows_to_skip as usize,
        always_check_for_row_delimiters: file.always_check_for_row_delimiters,
        dialect: None,
    };
    layout.check().map_err(ConnectionFlaw::Layout)?;
    Ok((file, layout))
}

fn columns(file: &FlatFile) -> Result<Vec<flat_file::Column>, ConnectionFlaw> {
    let columns = file.columns.iter().map(|column| flat_file::Column {
        name: column.name.clone(),
        end: if column.delimited {
            End::Delimiter(column.delimiter.clone())
        } else {
            End::Width(column.width as usize)
        },
        text_qualified: column.text_qualified,
    });
    let mut columns: Vec<_> = columns.collect();
    let Some((last, others)) = columns.split_last_mut() else {
        return Ok(columns);
    };
    let is_delimited = |column: &flat_file::Column| matches!(column.end, End::Delimiter(_));
    let matches_format = match file.format {
        FlatFileFormat::Delimited => is_delimited(last),
        FlatFileFormat::FixedWidth => !others.iter().any(is_delimited),
        FlatFileFormat::RaggedRight => is_delimited(last) && !others.iter().any(is_delimited),
    };
    if !matches_format {
        return Err(ConnectionFlaw::Format);
    }
    match &mut last.end {
        _ if file.row_delimiter.is_empty() => {}
        End::Delimiter(own) if own.is_empty() => own.clone_from(&file.row_delimiter),
        End::Delimiter(own) if *own == file.row_delimiter => {}
        _ => return Err(ConnectionFlaw::RowDelimiter),
    }
    Ok(columns)
}
