//! The keys of an output's groups, and the values that its distinct counts have met.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef, UInt32Array};
use keys::{ABSENT, KeyTable};

use super::Grouping;
use crate::dataflow::error::Fault;

/// Any thread may search them. They grow in the order of the rows, so nothing depends on timing.
pub struct Tables {
    /// `None` for an aggregate of everything, which is group 0.
    groups: Option<KeyTable>,
    /// For each distinct count, pairs of a group and a value.
    distinct: Vec<KeyTable>,
    /// Nothing more is added, so what they lack now they will always lack.
    pub are_full: bool,
}

/// A batch, and what has been found of it.
pub struct Sought {
    /// The columns that the output reads: those that it groups by come first.
    pub columns: Vec<ArrayRef>,
    pub keys: Vec<ArrayRef>,
    /// For each row.
    pub groups: Vec<u32>,
    pub distinct: Vec<Values>,
}

/// Those of one distinct count.
pub struct Values {
    pub measure: usize,
    pub values: ArrayRef,
    /// For each row, [`ABSENT`] if it has a value that its group is not known to have had.
    pub numbers: Vec<u32>,
}

/// What a batch has added.
#[derive(Default)]
pub struct Added {
    /// The rows that begin a group.
    pub firsts: Vec<u32>,
    /// For each distinct count, its measure and the group of each new value.
    pub values: Vec<(usize, Vec<u32>)>,
}

impl Sought {
    pub fn new(plan: &Grouping, input: &[ArrayRef], rows: usize) -> Self {
        let distinct = plan.measures.iter().enumerate();
        let distinct = distinct.filter_map(|(measure, own)| {
            let values = own.distinct.as_ref()?.comparable(input).pop()?;
            // NULL is not counted, and so is never new.
            let number = |row| if values.is_valid(row) { ABSENT } else { 0 };
            Some(Values {
                measure,
                numbers: (0..rows).map(number).collect(),
                values,
            })
        });
        Self {
            columns: plan.reads.iter().map(|&at| input[at].clone()).collect(),
            keys: plan.keys.comparable(input),
            groups: vec![if plan.label_count == 0 { 0 } else { ABSENT }; rows],
            distinct: distinct.collect(),
        }
    }

    pub fn is_found(&self) -> bool {
        let values = self.distinct.iter().map(|own| &own.numbers);
        !values
            .chain([&self.groups])
            .any(|own| own.contains(&ABSENT))
    }
}

impl Values {
    fn pairs(&self, groups: &[u32]) -> [ArrayRef; 2] {
        let groups = UInt32Array::from(groups.to_vec());
        [Arc::new(groups), self.values.clone()]
    }
}

impl Tables {
    pub fn new(plan: &Grouping) -> Self {
        let distinct = plan.measures.iter().filter(|own| own.distinct.is_some());
        Self {
            groups: (plan.label_count > 0).then(|| KeyTable::new(plan.label_count)),
            distinct: distinct.map(|_| KeyTable::new(2)).collect(),
            are_full: false,
        }
    }

    pub fn size(&self) -> usize {
        let all = self.groups.iter().chain(&self.distinct);
        all.map(KeyTable::size).sum()
    }

    pub fn find(&self, batch: &mut Sought) -> Result<(), Fault> {
        if let Some(table) = &self.groups {
            table.find_absent(&batch.keys, &mut batch.groups)?;
        }
        for (table, own) in self.distinct.iter().zip(&mut batch.distinct) {
            table.find_absent(&own.pairs(&batch.groups), &mut own.numbers)?;
        }
        Ok(())
    }

    pub fn add(&mut self, batch: &mut Sought) -> Result<Added, Fault> {
        let mut added = Added::default();
        if let Some(table) = &mut self.groups {
            added.firsts = table.add(&batch.keys, &mut batch.groups)?;
        }
        for (table, own) in self.distinct.iter_mut().zip(&mut batch.distinct) {
            let rows = table.add(&own.pairs(&batch.groups), &mut own.numbers)?;
            let groups = rows.iter().map(|&row| batch.groups[row as usize]);
            added.values.push((own.measure, groups.collect()));
        }
        Ok(added)
    }
}
