//! The files inside an `.xlsx` workbook, and small changes to their XML.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::ops::Range;
use std::sync::mpsc;
use std::{panic, thread};

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, Writer, XmlVersion};
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use super::ExcelError;

/// No part but a sheet is held in memory, and none of those is anywhere near this size.
const LARGEST_PART: u64 = 64 << 20;

/// A workbook, and the changes to it so far.
pub struct Parts {
    archive: ZipArchive<BufReader<File>>,
    changed: BTreeMap<String, Xml>,
}

/// A part's text.
pub struct Xml(pub String);

/// An element as it was found.
pub struct Element {
    pub tag: Tag,
    pub content: String,
    whole: Range<usize>,
}

/// A start tag. Its attributes are kept as they are written.
#[derive(Clone, Debug)]
pub struct Tag(pub BytesStart<'static>);

impl Parts {
    pub fn open(file: File) -> Result<Self, ExcelError> {
        Ok(Self {
            archive: ZipArchive::new(BufReader::new(file)).map_err(ExcelError::damaged)?,
            changed: BTreeMap::new(),
        })
    }

    pub fn has(&self, name: &str) -> bool {
        self.changed.contains_key(name) || self.archive.index_for_name(name).is_some()
    }

    pub fn read(&mut self, name: &str) -> Result<Xml, ExcelError> {
        let mut text = String::new();
        let length = self
            .source(name)?
            .take(LARGEST_PART)
            .read_to_string(&mut text)?;
        if length as u64 == LARGEST_PART {
            return Err(ExcelError::damaged(format!("{name} is too large")));
        }
        Ok(Xml(text.trim_start_matches('\u{FEFF}').to_owned()))
    }

    pub fn put(&mut self, name: &str, xml: Xml) {
        self.changed.insert(name.to_owned(), xml);
    }

    /// Writes the workbook, with one part passed through `rewrite` and the unchanged ones still
    /// compressed.
    pub fn save(
        mut self,
        output: &File,
        streamed: &str,
        rewrite: impl FnOnce(&mut dyn BufRead, &mut dyn Write) -> Result<(), ExcelError>,
    ) -> Result<(), ExcelError> {
        let mut zip = ZipWriter::new(BufWriter::new(output));
        let options = SimpleFileOptions::default().compression_level(Some(3));
        for index in 0..self.archive.len() {
            let part = self.archive.by_index_raw(index);
            let part = part.map_err(ExcelError::damaged)?;
            let name = part.name().map_err(ExcelError::damaged)?.into_owned();
            if name != streamed && !self.changed.contains_key(&name) {
                zip.raw_copy_file(part).map_err(io::Error::from)?;
            }
        }
        for (name, xml) in self.changed.iter().filter(|(name, _)| *name != streamed) {
            zip.start_file(name, options).map_err(io::Error::from)?;
            zip.write_all(xml.0.as_bytes())?;
        }
        zip.start_file(streamed, options).map_err(io::Error::from)?;
        write_aside(&mut zip, |output| {
            rewrite(&mut self.source(streamed)?, output)
        })?;
        Ok(zip.finish().map_err(io::Error::from)?.flush()?)
    }

    fn source(&mut self, name: &str) -> Result<Box<dyn BufRead + '_>, ExcelError> {
        if let Some(xml) = self.changed.get(name) {
            return Ok(Box::new(xml.0.as_bytes()));
        }
        let part = self.archive.by_name(name);
        let part = part.map_err(|error| ExcelError::damaged(format!("{name}: {error}")))?;
        Ok(Box::new(BufReader::new(part)))
    }
}

/// Compressing takes about as long as making the XML, so it has a thread of its own.
fn write_aside(
    output: &mut (impl Write + Send),
    make: impl FnOnce(&mut dyn Write) -> Result<(), ExcelError>,
) -> Result<(), ExcelError> {
    let (sender, chunks) = mpsc::sync_channel::<Vec<u8>>(4);
    let write_all = move || chunks.iter().try_for_each(|chunk| output.write_all(&chunk));
    thread::scope(|scope| {
        let writer = thread::Builder::new().spawn_scoped(scope, write_all)?;
        let mut buffered = BufWriter::with_capacity(256 << 10, Chunks(sender));
        let made = make(&mut buffered).and_then(|()| Ok(buffered.flush()?));
        drop(buffered);
        // If the writer failed, its error is the cause of the other.
        writer
            .join()
            .unwrap_or_else(|it| panic::resume_unwind(it))?;
        made
    })
}

struct Chunks(mpsc::SyncSender<Vec<u8>>);

impl Write for Chunks {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let sent = self.0.send(bytes.to_vec());
        sent.map(|()| bytes.len())
            .map_err(|_| io::ErrorKind::BrokenPipe.into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Xml {
    /// The outermost elements with this name, whatever their prefix.
    pub fn all(&self, name: &str) -> Result<Vec<Element>, ExcelError> {
        let (mut reader, mut found) = (Reader::from_str(&self.0), Vec::new());
        loop {
            let start = reader.buffer_position() as usize;
            let (tag, content) = match reader.read_event().map_err(ExcelError::damaged)? {
                Event::Start(tag) if tag.local_name().as_ref() == name => {
                    let inner = reader.read_to_end(tag.name());
                    let inner = inner.map_err(ExcelError::damaged)?;
                    (tag, &self.0[inner.start as usize..inner.end as usize])
                }
                Event::Empty(tag) if tag.local_name().as_ref() == name => (tag, ""),
                Event::Eof => return Ok(found),
                _ => continue,
            };
            found.push(Element {
                tag: Tag(tag.into_owned()),
                content: content.to_owned(),
                whole: start..reader.buffer_position() as usize,
            });
        }
    }

    pub fn first(&self, name: &str) -> Result<Option<Element>, ExcelError> {
        Ok(self.all(name)?.into_iter().next())
    }

    pub fn only(&self, name: &str) -> Result<Element, ExcelError> {
        let missing = || ExcelError::damaged(format!("the element {name} is missing"));
        self.first(name)?.ok_or_else(missing)
    }

    /// Puts back an element, which must have been found since the last change.
    pub fn update(&mut self, element: &Element) {
        let text = element.tag.around(&element.content);
        self.0.replace_range(element.whole.clone(), &text);
    }

    pub fn remove(&mut self, element: &Element) {
        self.0.replace_range(element.whole.clone(), "");
    }

    pub fn insert_after(&mut self, element: &Element, text: &str) {
        self.0.insert_str(element.whole.end, text);
    }

    /// Adds a last child to the element with this name.
    pub fn add(
        &mut self,
        parent: &str,
        child: &str,
        attributes: &[(&str, &str)],
        content: &str,
    ) -> Result<(), ExcelError> {
        let mut parent = self.only(parent)?;
        parent.content += &parent.tag.sibling(child, attributes).around(content);
        self.update(&parent);
        Ok(())
    }
}

impl Tag {
    /// A tag of the same namespace.
    pub fn sibling(&self, name: &str, attributes: &[(&str, &str)]) -> Self {
        let tag = BytesStart::new(format!("{}{name}", self.prefix()));
        Self(tag.with_attributes(attributes.iter().copied()))
    }

    /// With its colon, if there is one.
    pub fn prefix(&self) -> &str {
        let name = self.0.name().into_inner();
        &name[..name.find(':').map_or(0, |colon| colon + 1)]
    }

    /// An attribute, whatever its prefix.
    pub fn get(&self, name: &str) -> Option<String> {
        let mut attributes = self.0.attributes().flatten();
        let found = attributes.find(|attribute| attribute.key.local_name().as_ref() == name)?;
        let value = found.normalized_value(XmlVersion::Implicit1_0).ok()?;
        Some(value.into_owned())
    }

    /// Sets an attribute, or removes it.
    pub fn set(&mut self, name: &str, value: Option<&str>) {
        let old = self.0.clone();
        let others = old.attributes().flatten();
        self.0.clear_attributes();
        self.0
            .extend_attributes(others.filter(|attribute| attribute.key.as_ref() != name))
            .extend_attributes(value.map(|value| (name, value)));
    }

    pub fn around(&self, content: &str) -> String {
        let name = self.0.name().into_inner();
        format!("<{}>{content}</{name}>", &*self.0)
    }
}

/// Writes an event as it was read.
pub fn copy(event: Event<'_>, output: &mut (impl Write + ?Sized)) -> io::Result<()> {
    Writer::new(output).write_event(event)
}
