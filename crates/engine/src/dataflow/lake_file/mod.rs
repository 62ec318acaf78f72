//! A file in Azure Storage, as the Flexible File and the Blob components describe it.

mod text;
mod transfer;
mod types;

use lake::{Compression, Format};
use package::{Column, Properties, same_name};

use super::RunContext;
use super::error::{Fault, Refusal};
use super::setting::Setting;
use super::site::{Site, flag};
use crate::azure::{self, Place, Service};
pub use text::Text;
pub use transfer::{Sink, Source};
pub use types::{Stored, from_file};

const SERVICE: &str = "File Connection Manager Type";
const FOLDER: &str = "Folder Path";
const FILE_NAME: &str = "File Name";
const FILE_FORMAT: &str = "File Format";
const CONTAINER: &str = "Blob Container";
const BLOB_NAME: &str = "Blob Name";
const BLOB_FORMAT: &str = "Blob Format";
const COMPRESSES: &str = "Compress File";
const COMPRESSION: &str = "Compression Type";
const LEVEL: &str = "Compression Level";

pub const PROPERTIES: &[&str] = &[
    CONTAINER,
    FOLDER,
    BLOB_NAME,
    FILE_NAME,
    BLOB_FORMAT,
    FILE_FORMAT,
    SERVICE,
    COMPRESSES,
    COMPRESSION,
    LEVEL,
    text::DELIMITER,
    text::HAS_NAMES,
    text::ROW_DELIMITER,
    text::ESCAPE,
    text::QUOTE,
    text::NULL,
    text::ENCODING,
    text::SKIPPED_LINES,
    text::EMPTY_IS_NULL,
    "UserComponentTypeName",
];

pub struct LakeFile {
    slot: usize,
    folder: Setting,
    name: Setting,
    pub content: Content,
    /// `None` where the name's extension is to tell.
    compression: Option<Compression>,
    pub compresses_fastest: bool,
}

pub enum Content {
    Text(Box<Text>),
    Table(Format),
}

/// The file at one moment of a run.
pub struct Location {
    place: Place,
    name: String,
    pub compression: Compression,
}

impl LakeFile {
    /// `columns` are the file's, in its order.
    pub fn plan(site: &Site<'_>, columns: &[Column]) -> Result<Self, Refusal> {
        let (slot, manager) = site.only_connection()?;
        azure::check_manager(manager).map_err(Refusal::Context)?;
        let properties = &site.component.properties;
        let is_blob = site.component.class.starts_with("AzBlob");
        let [folder, name, format] = match is_blob {
            true => [CONTAINER, BLOB_NAME, BLOB_FORMAT],
            false => [FOLDER, FILE_NAME, FILE_FORMAT],
        };
        let service = properties
            .get(SERVICE)
            .map(|own| Service::named(SERVICE, own));
        if matches!(service, Some(Err(_) | Ok(Service::Local))) {
            return Err(Refusal::Value(SERVICE));
        }
        let written = properties.get(format).unwrap_or_default().trim();
        // Only the Blob components' numbers have been seen.
        let content = match (&*written.to_lowercase(), is_blob) {
            ("text", _) | ("0", true) => {
                Content::Text(Box::new(Text::plan(properties, columns, is_blob)?))
            }
            ("avro", _) | ("2", true) => Content::Table(Format::Avro),
            ("orc", false) => Content::Table(Format::Orc),
            ("parquet", false) => Content::Table(Format::Parquet),
            _ => return Err(Refusal::Value(format)),
        };
        let level = properties.get(LEVEL).unwrap_or_default().trim();
        Ok(Self {
            slot,
            folder: Setting::new(site, folder),
            name: Setting::new(site, name),
            content,
            compression: compression(properties)?,
            compresses_fastest: same_name(level, "Fastest") || level == "1",
        })
    }

    pub fn can_set(&self, property: &str) -> bool {
        self.folder.is(property) || self.name.is(property)
    }

    pub fn check_writable(&self) -> Result<(), Refusal> {
        match (&self.content, self.compression) {
            (Content::Table(format), Some(compression)) => format
                .check_compression(compression)
                .map_err(|cause| Refusal::Context(cause.to_string())),
            _ => Ok(()),
        }
    }

    /// Sends nothing, since an earlier task may write the file.
    pub fn validate(&self, context: &dyn RunContext) -> Result<(), Fault> {
        azure::validate(context, self.slot).map_err(Fault::Context)
    }

    pub fn locate(&self, context: &dyn RunContext) -> Result<Location, Fault> {
        let (folder, name) = (self.folder.value(context)?, self.name.value(context)?);
        let is_blank = |text: &str| text.trim().trim_matches(['/', '\\']).is_empty();
        if is_blank(&folder) || is_blank(&name) {
            let cause = "It needs both a container or folder, and the name of a file";
            return Err(Fault::Context(cause.to_owned()));
        }
        let (place, name) =
            azure::locate(context, self.slot, &[&folder, &name]).map_err(Fault::Context)?;
        let extension = name.rsplit('.').next().and_then(compression_named);
        let compression = self.compression.or(extension).ok_or_else(|| {
            Fault::Context(format!(
                "The numbers of {COMPRESSION} are not known; write GZIP, DEFLATE or BZIP2 there, \
                 or end the file's name with .gz, .deflate or .bz2"
            ))
        })?;
        Ok(Location {
            place,
            name,
            compression,
        })
    }
}

impl Location {
    pub fn address(&self) -> String {
        match &self.place {
            Place::Remote(container) => container.address(&self.name),
            Place::Mapped(path) => path.display().to_string(),
        }
    }
}

fn compression(properties: &Properties) -> Result<Option<Compression>, Refusal> {
    if !flag(properties, COMPRESSES, false)? {
        return Ok(Some(Compression::None));
    }
    match properties.get(COMPRESSION).unwrap_or_default().trim() {
        number if number.parse::<u8>().is_ok() => Ok(None),
        name => (compression_named(name).map(Some)).ok_or(Refusal::Value(COMPRESSION)),
    }
}

fn compression_named(name: &str) -> Option<Compression> {
    match &*name.to_lowercase() {
        "gzip" | "gz" => Some(Compression::Gzip),
        "deflate" => Some(Compression::Deflate),
        "bzip2" | "bz2" => Some(Compression::Bzip2),
        _ => None,
    }
}
