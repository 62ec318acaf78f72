//! The zip file of an `.ispac`.

use std::collections::BTreeMap;
use std::io::{Cursor, Read, Write};
use std::sync::Arc;

use percent_encoding::{AsciiSet, CONTROLS, percent_decode, utf8_percent_encode};
use zip::result::ZipResult;
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use crate::{Error, Fault};

pub(crate) const MAX_ENTRIES: usize = 10_000;
pub(crate) const MAX_FILE_BYTES: u64 = 128 << 20;
pub(crate) const MAX_PROJECT_BYTES: u64 = 1 << 30;
const STEP_BYTES: u64 = 4 << 10;

const CONTENT_TYPES: &str = "\u{feff}<?xml version=\"1.0\" encoding=\"utf-8\"?>\
    <Types xmlns=\"http://schemas.openxmlformats.org/package/2006/content-types\">\
    <Default Extension=\"dtsx\" ContentType=\"text/xml\" />\
    <Default Extension=\"conmgr\" ContentType=\"text/xml\" />\
    <Default Extension=\"params\" ContentType=\"text/xml\" />\
    <Default Extension=\"manifest\" ContentType=\"text/xml\" /></Types>";

/// Entry names are URI paths.
const ESCAPED: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'#')
    .add(b'%')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'}');

#[derive(Debug)]
pub(crate) struct Archive {
    zip: ZipArchive<Cursor<Shared>>,
    /// By decoded name in lower case.
    indexes: BTreeMap<String, usize>,
}

/// Each reading of an entry has a clone.
#[derive(Clone, Debug)]
struct Shared(Arc<Vec<u8>>);

impl AsRef<[u8]> for Shared {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Archive {
    pub fn open(bytes: Vec<u8>) -> Result<Self, Error> {
        let zip = ZipArchive::new(Cursor::new(Shared(bytes.into()))).map_err(Error::Archive)?;
        if zip.len() > MAX_ENTRIES {
            return Err(Error::TooManyEntries);
        }
        let mut indexes = BTreeMap::new();
        let mut unpacked = 0_u64;
        for (index, name) in zip.file_names_raw().enumerate() {
            let entry = zip.by_index_data(index).map_err(Error::Archive)?;
            unpacked = unpacked.saturating_add(entry.size());
            let name = percent_decode(name).decode_utf8_lossy();
            if indexes.insert(name.to_lowercase(), index).is_some() {
                return Err(Fault::Duplicate.in_file(&name));
            }
        }
        if unpacked > MAX_PROJECT_BYTES {
            return Err(Error::TooLarge);
        }
        Ok(Self { zip, indexes })
    }

    pub fn read(&self, name: &str) -> Result<Vec<u8>, Fault> {
        let index = self.indexes.get(&name.to_lowercase());
        let mut zip = self.zip.clone();
        let entry = zip
            .by_index(*index.ok_or(Fault::Absent)?)
            .map_err(|error| Fault::Unreadable(error.into()))?;
        let size = entry.size();
        read_bounded(entry, size)
    }

    /// What comes before the first `marker` in the file. Little of the rest is unpacked.
    pub fn read_up_to(&self, name: &str, marker: &[u8]) -> Option<Vec<u8>> {
        let mut zip = self.zip.clone();
        let entry = zip.by_index(*self.indexes.get(&name.to_lowercase())?);
        let (mut entry, mut bytes) = (entry.ok()?.take(MAX_FILE_BYTES), Vec::new());
        loop {
            let searched = bytes.len().saturating_sub(marker.len());
            let step = entry.by_ref().take(STEP_BYTES).read_to_end(&mut bytes);
            step.ok().filter(|&count| count > 0)?;
            if let Some(place) = memchr::memmem::find(&bytes[searched..], marker) {
                bytes.truncate(searched + place);
                return Some(bytes);
            }
        }
    }
}

/// Reads no more than the size that was declared, since the limits were checked against that.
pub(crate) fn read_bounded(source: impl Read, size: u64) -> Result<Vec<u8>, Fault> {
    if size > MAX_FILE_BYTES {
        return Err(Fault::TooLarge);
    }
    let mut bytes = Vec::with_capacity(size as usize + 1);
    let read = source.take(size + 1).read_to_end(&mut bytes);
    if read.map_err(Fault::Unreadable)? as u64 > size {
        let cause = std::io::Error::other("it is longer than its declared size");
        return Err(Fault::Unreadable(cause));
    }
    Ok(bytes)
}

/// One compressed file, as an archive of its own.
pub(crate) struct Entry(ZipArchive<Cursor<Vec<u8>>>);

impl Entry {
    pub fn new(name: &str, bytes: &[u8]) -> Result<Self, Error> {
        // A fixed date, so that the same files give the same bytes.
        let options = SimpleFileOptions::default()
            .last_modified_time(zip::DateTime::DEFAULT)
            .system(zip::System::Dos);
        let compress = || -> ZipResult<_> {
            let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
            zip.start_file(utf8_percent_encode(name, ESCAPED), options)?;
            zip.write_all(bytes)?;
            zip.finish_into_readable()
        };
        compress().map(Self).map_err(Error::Write)
    }
}

pub(crate) fn write(mut entries: Vec<Entry>) -> Result<Vec<u8>, Error> {
    entries.push(Entry::new("[Content_Types].xml", CONTENT_TYPES.as_bytes())?);
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for Entry(entry) in entries {
        zip.merge_archive(entry).map_err(Error::Write)?;
    }
    Ok(zip.finish().map_err(Error::Write)?.into_inner())
}
