use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use host::lock;

use super::page::Prefix;
use super::{Page, Record};
use crate::dataflow::error::Fault;
use crate::dataflow::room::Room;

/// Keeps pages: in memory while they fit, and otherwise in one spill file.
pub struct Shelf {
    room: Room,
    in_memory: AtomicUsize,
    file: Mutex<Option<File>>,
}

pub enum Stored {
    Memory(Arc<Page>),
    Disk {
        start: u64,
        length: usize,
        records: usize,
    },
}

/// Stored pages, read once from the front.
#[derive(Default)]
pub struct Queue {
    page: Arc<Page>,
    offset: usize,
    later: VecDeque<Stored>,
}

impl Shelf {
    pub fn new(room: Room) -> Self {
        Self {
            room,
            in_memory: AtomicUsize::new(0),
            file: Mutex::new(None),
        }
    }

    pub fn keep(&self, mut page: Page) -> Result<Stored, Fault> {
        if self.in_memory.load(Relaxed) + page.bytes.len() > self.room.memory {
            return self.spill(&page);
        }
        page.bytes.shrink_to_fit();
        self.in_memory.fetch_add(page.bytes.len(), Relaxed);
        Ok(Stored::Memory(Arc::new(page)))
    }

    pub fn spill(&self, page: &Page) -> Result<Stored, Fault> {
        let start = self.with_file(|file| {
            let start = file.seek(SeekFrom::End(0))?;
            file.write_all(&page.bytes).map(|()| start)
        })?;
        Ok(Stored::Disk {
            start,
            length: page.bytes.len(),
            records: page.records,
        })
    }

    pub fn read(&self, stored: &Stored) -> Result<Arc<Page>, Fault> {
        match *stored {
            Stored::Memory(ref page) => Ok(page.clone()),
            Stored::Disk {
                start,
                length,
                records,
            } => self.with_file(|file| {
                let mut bytes = vec![0; length];
                file.seek(SeekFrom::Start(start))?;
                file.read_exact(&mut bytes)?;
                Ok(Arc::new(Page { bytes, records }))
            }),
        }
    }

    /// Makes its memory free for other pages.
    pub fn discard(&self, stored: Stored) {
        if let Stored::Memory(page) = stored {
            self.in_memory.fetch_sub(page.bytes.len(), Relaxed);
        }
    }

    pub fn has_spilled(&self) -> bool {
        lock(&self.file).is_some()
    }

    fn with_file<T>(&self, work: impl FnOnce(&mut File) -> io::Result<T>) -> Result<T, Fault> {
        self.room.stop.check()?;
        let mut slot = lock(&self.file);
        let file = match &mut *slot {
            Some(file) => file,
            None => slot.insert(self.room.spill_file()?),
        };
        work(file).map_err(|source| self.room.cannot_spill(source))
    }
}

impl Queue {
    /// The page must have a record.
    pub fn push(&mut self, stored: Stored, shelf: &Shelf) -> Result<(), Fault> {
        self.later.push_back(stored);
        self.turn_page(shelf)
    }

    pub fn of(pages: Vec<Stored>, shelf: &Shelf) -> Result<Self, Fault> {
        let mut queue = Self {
            later: pages.into(),
            ..Self::default()
        };
        queue.turn_page(shelf).map(|()| queue)
    }

    #[inline]
    pub fn front(&self) -> Option<Record<'_>> {
        self.page.at(self.offset)
    }

    #[inline]
    pub(super) fn prefix(&self) -> Option<Prefix> {
        self.front().map(|_| self.page.prefix(self.offset, 0))
    }

    #[inline]
    pub fn pop(&mut self, shelf: &Shelf) -> Result<(), Fault> {
        self.offset += self.front().map_or(0, Record::size);
        self.turn_page(shelf)
    }

    #[inline]
    fn turn_page(&mut self, shelf: &Shelf) -> Result<(), Fault> {
        if self.offset == self.page.bytes.len()
            && let Some(stored) = self.later.pop_front()
        {
            (self.page, self.offset) = (shelf.read(&stored)?, 0);
            shelf.discard(stored);
        }
        Ok(())
    }
}
