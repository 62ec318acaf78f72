//! The groups of one output.
//!
//! Groups stay in a hash table until that has used its memory. The rows of any later group are
//! sorted by their keys, and aggregated once the input has ended. Either way a group sees its
//! rows in their order, so a sum of floats does not depend on the memory or on the cores.
//!
//! The same goes for the values of a distinct count.

use std::mem;
use std::ops::Range;
use std::sync::{Mutex, PoisonError, RwLock};

use arrow_array::ArrayRef;
use host::lock;
use keys::{ABSENT, rows_of};

use super::Grouping;
use super::overflow::{self, Key};
use super::tables::{Sought, Tables};
use super::tally::Tally;
use crate::dataflow::error::Fault;
use crate::dataflow::held::{Page, Record, Sorter};
use crate::dataflow::room::Room;

pub struct Groups<'a> {
    plan: &'a Grouping,
    /// For the tables, the labels and the tallies.
    memory: usize,
    tables: RwLock<Tables>,
    totals: Mutex<Totals<'a>>,
}

struct Totals<'a> {
    plan: &'a Grouping,
    /// The values of the group-by columns, as the first row of each of the table's groups has them.
    labels: Page,
    tallies: Tallies<'a>,
    later: Sorter,
    /// How many of the table's groups have been sent, and where the next one's label is.
    sent: (usize, usize),
}

struct Tallies<'a> {
    plan: &'a Grouping,
    /// For each measure.
    all: Vec<Box<dyn Tally>>,
}

/// Sorted records that are aggregated together.
#[derive(Default)]
struct Stretch {
    rows: Page,
    /// For each row.
    groups: Vec<u32>,
    /// The rows that begin a group.
    firsts: Vec<u32>,
    /// For each measure, the group of each distinct value.
    values: Vec<Vec<u32>>,
    value_count: usize,
}

/// A batch with all that can be worked out for it on any core.
pub struct Prepared {
    batch: Sought,
    /// What the tables lack, if they were full.
    overflow: Option<Page>,
}

/// Groups on their way out.
pub struct Finished {
    pub labels: Page,
    /// For each measure. `None` if it has overflowed.
    pub results: Vec<Option<ArrayRef>>,
}

impl<'a> Groups<'a> {
    pub fn new(plan: &'a Grouping, room: &Room) -> Self {
        let half = room.part(2);
        let mut totals = Totals {
            plan,
            labels: Page::default(),
            tallies: Tallies {
                plan,
                all: plan.measures.iter().map(|it| (it.recipe.start)()).collect(),
            },
            later: Sorter::new(&half),
            sent: (0, 0),
        };
        // As in SQL, an aggregate of everything has a row even where there is no input.
        if plan.label_count == 0 {
            totals.labels.push(Record {
                key: &[],
                payload: &[],
            });
            totals.tallies.resize(1);
        }
        Self {
            plan,
            // Groups are numbered in 32 bits.
            memory: half.memory.min(u32::MAX as usize),
            tables: RwLock::new(Tables::new(plan)),
            totals: Mutex::new(totals),
        }
    }

    pub fn prepare(&self, input: &[ArrayRef], rows: usize) -> Result<Prepared, Fault> {
        let (mut batch, mut overflow) = (Sought::new(self.plan, input, rows), None);
        // While the tables grow, the search is left until the batch's turn.
        if let Ok(tables) = self.tables.try_read() {
            tables.find(&mut batch)?;
            if tables.are_full {
                overflow = Some(overflow::records(self.plan, &batch)?);
            }
        }
        Ok(Prepared { batch, overflow })
    }

    /// In the order of the rows.
    pub fn add(&self, prepared: Prepared) -> Result<(), Fault> {
        let Prepared {
            mut batch,
            mut overflow,
        } = prepared;
        let totals = &mut *lock(&self.totals);
        if overflow.is_none() && !batch.is_found() {
            overflow = self.take_in(&mut batch, totals)?;
        }
        totals.tallies.add(&batch.groups, &batch.columns);
        match overflow.filter(|page| page.rows() > 0) {
            Some(page) => totals.later.add(page),
            None => Ok(()),
        }
    }

    /// Empty at the end.
    pub fn next(&self, most_rows: usize) -> Result<Finished, Fault> {
        lock(&self.totals).next(most_rows)
    }

    pub fn has_spilled(&self) -> bool {
        lock(&self.totals).later.has_spilled()
    }

    /// Adds what the tables lack to them, or gives it to be sorted if they are full.
    fn take_in(&self, batch: &mut Sought, totals: &mut Totals<'_>) -> Result<Option<Page>, Fault> {
        let mut tables = self.tables.write().unwrap_or_else(PoisonError::into_inner);
        if tables.are_full {
            tables.find(batch)?;
            drop(tables);
            return overflow::records(self.plan, batch).map(Some);
        }
        let added = tables.add(batch)?;
        label(self.plan, &batch.columns, &added.firsts, &mut totals.labels)?;
        totals.tallies.resize(totals.labels.rows());
        tables.are_full = tables.size() + totals.size() >= self.memory;
        drop(tables);
        for (measure, groups) in &added.values {
            totals.tallies.all[*measure].add(groups, None);
        }
        Ok(None)
    }
}

impl Totals<'_> {
    /// First the groups that did not fit, then those of the table.
    fn next(&mut self, most_rows: usize) -> Result<Finished, Fault> {
        while self.later.sorted()?.front().is_some() {
            let finished = self.next_sorted(most_rows)?;
            if finished.labels.rows() > 0 {
                return Ok(finished);
            }
        }
        let (first, mut labels) = (self.sent.0, Page::default());
        while !labels.fills_piece(most_rows)
            && let Some(label) = self.labels.at(self.sent.1)
        {
            labels.push(label);
            self.sent = (self.sent.0 + 1, self.sent.1 + label.size());
        }
        let results = self.tallies.results(first..self.sent.0);
        Ok(Finished { labels, results })
    }

    /// Aggregates sorted records until a piece's worth of new groups is whole. Those are numbered
    /// after the table's, and give way to the next piece's.
    fn next_sorted(&mut self, most_rows: usize) -> Result<Finished, Fault> {
        let (resident, mut sorted) = (self.labels.rows(), self.later.sorted()?);
        let (mut stretch, mut labels) = (Stretch::new(self.plan), Page::default());
        let (mut last_key, mut group, mut groups) = (Vec::new(), ABSENT, resident);
        while let Some(record) = sorted.front() {
            let key = Key::of(record.key);
            if group == ABSENT || key.group != Key::of(&last_key).group {
                if groups - resident >= most_rows || labels.fills_piece(most_rows) {
                    break;
                }
                group = key.number().unwrap_or_else(|| {
                    // A group's rows come before its values, so this record is its first row.
                    stretch.firsts.push(stretch.rows.rows() as u32);
                    groups += 1;
                    groups as u32 - 1
                });
            }
            match key.measure {
                None => stretch.push_row(group, record.payload),
                Some(measure) if record.key != last_key => stretch.push_value(group, measure),
                Some(_) => {}
            }
            record.key.clone_into(&mut last_key);
            sorted.pop()?;
            if stretch.is_full(most_rows) {
                let full = mem::replace(&mut stretch, Stretch::new(self.plan));
                self.tallies.add_stretch(&full, groups, &mut labels)?;
            }
        }
        self.tallies.add_stretch(&stretch, groups, &mut labels)?;
        let results = self.tallies.results(resident..groups);
        self.tallies.resize(resident);
        Ok(Finished { labels, results })
    }

    fn size(&self) -> usize {
        let tallies: usize = self.tallies.all.iter().map(|tally| tally.size()).sum();
        self.labels.size() + tallies
    }
}

impl Tallies<'_> {
    fn resize(&mut self, groups: usize) {
        self.all.iter_mut().for_each(|tally| tally.resize(groups));
    }

    fn add(&mut self, groups: &[u32], columns: &[ArrayRef]) {
        for (measure, tally) in self.plan.measures.iter().zip(&mut self.all) {
            if measure.distinct.is_none() {
                tally.add(groups, measure.column.map(|at| &columns[at]));
            }
        }
    }

    fn add_stretch(
        &mut self,
        from: &Stretch,
        groups: usize,
        labels: &mut Page,
    ) -> Result<(), Fault> {
        let columns = self.plan.rows.decode(from.rows.payloads())?;
        label(self.plan, &columns, &from.firsts, labels)?;
        self.resize(groups);
        self.add(&from.groups, &columns);
        for (tally, groups) in self.all.iter_mut().zip(&from.values) {
            tally.add(groups, None);
        }
        Ok(())
    }

    fn results(&self, groups: Range<usize>) -> Vec<Option<ArrayRef>> {
        let tallies = self.all.iter();
        tallies.map(|tally| tally.results(groups.clone())).collect()
    }
}

impl Stretch {
    fn new(plan: &Grouping) -> Self {
        Self {
            values: vec![Vec::new(); plan.measures.len()],
            ..Self::default()
        }
    }

    fn push_row(&mut self, group: u32, payload: &[u8]) {
        self.rows.push(Record { key: &[], payload });
        self.groups.push(group);
    }

    fn push_value(&mut self, group: u32, measure: usize) {
        self.values[measure].push(group);
        self.value_count += 1;
    }

    fn is_full(&self, most_rows: usize) -> bool {
        self.rows.fills_piece(most_rows) || self.value_count >= most_rows
    }
}

fn label(plan: &Grouping, columns: &[ArrayRef], rows: &[u32], to: &mut Page) -> Result<(), Fault> {
    let labels = plan
        .labels
        .encode(&rows_of(&columns[..plan.label_count], rows)?)?;
    for payload in (0..rows.len()).map(|row| labels.row(row)) {
        to.push(Record { key: &[], payload });
    }
    Ok(())
}
