//! A stable sort of any number of records: sorted runs, then a merge of them.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::{hint, mem, panic, thread};

use super::order::FETCHED_TOGETHER;
use super::page::Prefix;
use super::{Page, Queue, Record, Shelf, Stored, order};
use crate::dataflow::error::Fault;
use crate::dataflow::room::Room;

/// Fewer bytes than this are not worth a thread.
const LEAST_FOR_A_THREAD: usize = 2 << 20;

pub struct Sorter {
    shelf: Shelf,
    /// Half of the memory, since the last rows are copied into their order.
    most_unsorted: usize,
    unsorted: Vec<Page>,
    unsorted_size: usize,
    /// In the order of their rows' arrival.
    runs: Vec<Run>,
    /// Set by the first call of `sorted`.
    merge: Option<Merge>,
}

/// The records in the order of their keys, and of their arrival among equals.
pub struct Sorted<'a> {
    merge: &'a mut Merge,
    shelf: &'a Shelf,
}

#[derive(Default)]
struct Run {
    pages: Vec<Stored>,
    /// The size of the largest.
    page_size: usize,
}

struct RunWriter<'a> {
    shelf: &'a Shelf,
    to_disk: bool,
    page: Page,
    run: Run,
}

struct Merge(BinaryHeap<Head>);

struct Head {
    prefix: Prefix,
    run: usize,
    queue: Box<Queue>,
}

impl Sorter {
    pub fn new(room: &Room) -> Self {
        let half = room.part(2);
        Self {
            most_unsorted: half.memory,
            shelf: Shelf::new(half),
            unsorted: Vec::new(),
            unsorted_size: 0,
            runs: Vec::new(),
            merge: None,
        }
    }

    pub fn add(&mut self, page: Page) -> Result<(), Fault> {
        self.unsorted_size += page.size() + page.rows() * order::BYTES_FOR_A_RECORD;
        self.unsorted.push(page);
        match self.unsorted_size > self.most_unsorted {
            true => self.make_runs(true),
            false => Ok(()),
        }
    }

    /// Goes on where the last call's reading stopped. Nothing may be added after it.
    pub fn sorted(&mut self) -> Result<Sorted<'_>, Fault> {
        let merge = match self.merge.take() {
            Some(merge) => merge,
            None => self.last_merge()?,
        };
        Ok(Sorted {
            merge: self.merge.insert(merge),
            shelf: &self.shelf,
        })
    }

    pub fn has_spilled(&self) -> bool {
        self.shelf.has_spilled()
    }

    /// Each core sorts a stretch of the unsorted pages into a run.
    fn make_runs(&mut self, to_disk: bool) -> Result<(), Fault> {
        let pages = mem::take(&mut self.unsorted);
        let threads = match mem::take(&mut self.unsorted_size) / LEAST_FOR_A_THREAD {
            0 | 1 => 1,
            most => most.min(host::cores()),
        };
        let shelf = &self.shelf;
        let sort = |pages| sort(pages, RunWriter::new(shelf, to_disk));
        let mut stretches = pages.chunks(pages.len().div_ceil(threads).max(1));
        let runs: Result<Vec<_>, _> = thread::scope(|scope| {
            let own = stretches.next();
            let start = |pages| thread::Builder::new().spawn_scoped(scope, move || sort(pages));
            let others: Vec<_> = stretches.map(|pages| (pages, start(pages))).collect();
            let others = others.into_iter().map(|(pages, thread)| match thread {
                Ok(thread) => thread.join().unwrap_or_else(|it| panic::resume_unwind(it)),
                Err(_) => sort(pages),
            });
            own.map(sort).into_iter().chain(others).collect()
        });
        self.runs.extend(runs?);
        Ok(())
    }

    /// A merge holds a page of each run, so runs are first joined until those fit.
    fn last_merge(&mut self) -> Result<Merge, Fault> {
        self.make_runs(false)?;
        loop {
            let page_size = self.runs.iter().map(|run| run.page_size).max();
            let width = (self.most_unsorted / page_size.unwrap_or(0).max(1)).max(2);
            let mut runs = mem::take(&mut self.runs).into_iter();
            if runs.len() <= width {
                return Merge::new(runs, &self.shelf);
            }
            while runs.len() > 0 {
                let mut merge = Merge::new(runs.by_ref().take(width), &self.shelf)?;
                let mut writer = RunWriter::new(&self.shelf, true);
                while let Some(record) = merge.front() {
                    writer.page.push(record);
                    writer.store_if_full()?;
                    merge.pop(&self.shelf)?;
                }
                self.runs.push(writer.finish()?);
            }
        }
    }
}

fn sort(pages: &[Page], mut writer: RunWriter<'_>) -> Result<Run, Fault> {
    let mut records = Vec::with_capacity(FETCHED_TOGETHER);
    for entries in order::of(pages).chunks(FETCHED_TOGETHER) {
        records.extend(entries.iter().map(|it| it.page(pages).whole(it.offset())));
        hint::black_box(records.iter().filter_map(|it| it.last()).max());
        for record in records.drain(..) {
            writer.page.push_whole(record);
            writer.store_if_full()?;
        }
    }
    writer.finish()
}

impl Sorted<'_> {
    #[inline]
    pub fn front(&self) -> Option<Record<'_>> {
        self.merge.front()
    }

    #[inline]
    pub fn pop(&mut self) -> Result<(), Fault> {
        self.merge.pop(self.shelf)
    }
}

impl<'a> RunWriter<'a> {
    fn new(shelf: &'a Shelf, to_disk: bool) -> Self {
        Self {
            shelf,
            to_disk,
            page: Page::default(),
            run: Run::default(),
        }
    }

    #[inline]
    fn store_if_full(&mut self) -> Result<(), Fault> {
        match self.page.is_worth_storing() {
            true => self.store(),
            false => Ok(()),
        }
    }

    fn store(&mut self) -> Result<(), Fault> {
        self.run.page_size = self.run.page_size.max(self.page.bytes.len());
        self.run.pages.push(match self.to_disk {
            true => self.shelf.spill(&self.page)?,
            false => self.shelf.keep(self.page.clone())?,
        });
        self.page.clear();
        Ok(())
    }

    fn finish(mut self) -> Result<Run, Fault> {
        if self.page.rows() > 0 {
            self.store()?;
        }
        Ok(self.run)
    }
}

impl Merge {
    fn new(runs: impl Iterator<Item = Run>, shelf: &Shelf) -> Result<Self, Fault> {
        let mut heads = BinaryHeap::new();
        for (run, Run { pages, .. }) in runs.enumerate() {
            let queue = Box::new(Queue::of(pages, shelf)?);
            if let Some(prefix) = queue.prefix() {
                heads.push(Head { prefix, run, queue });
            }
        }
        Ok(Self(heads))
    }

    #[inline]
    fn front(&self) -> Option<Record<'_>> {
        self.0.peek()?.queue.front()
    }

    fn pop(&mut self, shelf: &Shelf) -> Result<(), Fault> {
        if let Some(mut head) = self.0.peek_mut() {
            head.queue.pop(shelf)?;
            match head.queue.prefix() {
                Some(prefix) => head.prefix = prefix,
                None => drop(PeekMut::pop(head)),
            }
        }
        Ok(())
    }
}

/// Reversed, since the heap gives its greatest.
impl Ord for Head {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        if self.prefix != other.prefix {
            return other.prefix.cmp(&self.prefix);
        }
        let [own, others] = [self, other].map(|head| match head.prefix.is_last() {
            true => None,
            false => head.queue.front().map(|record| record.key),
        });
        others.cmp(&own).then(other.run.cmp(&self.run))
    }
}

impl PartialOrd for Head {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Head {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Head {}
