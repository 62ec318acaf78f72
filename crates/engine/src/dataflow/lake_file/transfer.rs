//! A file's bytes, in a container or in the folder that `PathMap` gives for it.

use std::fs::{self, File};
use std::io::{self, BufReader, Read, Write};
use std::sync::Arc;

use lake::{Download, Upload};

use super::Location;
use crate::azure::Place;
use crate::dataflow::Room;
use crate::dataflow::component::Ending;
use crate::flat_file::{StagedFile, WriteMode};

const COPY_BYTES: usize = 1 << 20;

pub enum Source {
    Blob(Box<Download>),
    Local(File),
}

/// A file that changes only when its flow has succeeded. Clones write to the same one.
#[derive(Clone)]
pub enum Sink {
    Blob(Upload),
    Local(Arc<StagedFile>),
}

impl Location {
    pub fn open(&self) -> io::Result<Source> {
        Ok(match &self.place {
            Place::Remote(container) => Source::Blob(container.download(&self.name)?.into()),
            Place::Mapped(path) => Source::Local(File::open(path)?),
        })
    }

    pub fn create(&self) -> io::Result<Sink> {
        Ok(match &self.place {
            Place::Remote(container) => Sink::Blob(container.upload(&self.name)?),
            Place::Mapped(path) => {
                // In a container, a folder is made by writing to it.
                path.parent().map(fs::create_dir_all).transpose()?;
                Sink::Local(StagedFile::create(path, WriteMode::Overwrite)?.into())
            }
        })
    }
}

impl Source {
    pub fn reader(self) -> Box<dyn Read + Send> {
        match self {
            Self::Blob(download) => download,
            Self::Local(file) => Box::new(file),
        }
    }

    /// For a reader that moves about in the file, since a request for each move would be slow.
    pub fn file(self, room: &Room) -> io::Result<File> {
        match self {
            Self::Blob(download) => {
                let mut copy = room
                    .spill_file()
                    .map_err(|it| io::Error::other(it.to_string()))?;
                io::copy(
                    &mut BufReader::with_capacity(COPY_BYTES, download),
                    &mut copy,
                )?;
                Ok(copy)
            }
            Self::Local(file) => Ok(file),
        }
    }
}

impl Sink {
    /// No clone may be left.
    pub fn ending(self) -> io::Result<Ending> {
        let mut ending = Ending::default();
        match self {
            Self::Blob(upload) => {
                upload.stage()?;
                ending.upload = Some(upload);
            }
            Self::Local(file) => {
                let in_use = || io::Error::other("it is still being written");
                ending.file = Some(Arc::into_inner(file).ok_or_else(in_use)?);
            }
        }
        Ok(ending)
    }
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Blob(upload) => upload.write(bytes),
            Self::Local(file) => file.write(bytes).map(|()| bytes.len()),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
