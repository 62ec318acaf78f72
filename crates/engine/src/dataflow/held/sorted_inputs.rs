//! The two inputs of a Merge or a Merge Join.

use std::mem::discriminant;
use std::sync::{Mutex, MutexGuard};

use arrow_schema::DataType as ArrowType;
use expression::DataType;
use host::lock;

use super::{Encoded, Keys, Page, Purpose, Queue, Record, Shelf};
use crate::dataflow::batch::{Batch, Place};
use crate::dataflow::component::Outlet;
use crate::dataflow::error::{Fault, Refusal};
use crate::dataflow::room::Room;
use crate::dataflow::schema::{Schema, SortKey};
use crate::dataflow::site::Site;

/// The keys of each input, which compare with the other's.
pub struct MergeKeys([InputKeys; 2]);

struct InputKeys {
    keys: Keys,
    input: String,
    columns: String,
}

pub struct SortedInputs<'a> {
    keys: &'a MergeKeys,
    pub shelf: Shelf,
    heads: Mutex<Heads>,
}

/// The rows that have arrived and are not used yet. The last byte of a key is 1 if it has a NULL.
#[derive(Default)]
pub struct Heads {
    pub queues: [Queue; 2],
    ended: [bool; 2],
    last_keys: [Vec<u8>; 2],
}

impl MergeKeys {
    /// On so many of the inputs' sort keys, or else on all that both have.
    pub fn new(site: &Site<'_>, count: Option<usize>) -> Result<Self, Refusal> {
        let schemas = site.both_inputs()?.map(|(_, schema)| schema);
        let [left, right] = schemas.map(|schema| &schema.order);
        let shared = left.len().min(right.len());
        let count = count.unwrap_or(shared);
        if count == 0 || count > shared {
            return Err(Refusal::NotSorted);
        }
        for (left, right) in left.iter().zip(right).take(count) {
            let fields = [
                &schemas[0].fields[left.position],
                &schemas[1].fields[right.position],
            ];
            let is_alike = (left.descending, left.flags) == (right.descending, right.flags)
                && compare_alike(fields[0].data_type, fields[1].data_type);
            if !is_alike {
                return Err(Refusal::KeysDiffer(fields.map(|it| it.column.name.clone())));
            }
        }
        let keys = |input: usize| {
            let schema = schemas[input];
            let order = &schema.order[..count];
            Ok::<_, Refusal>(InputKeys {
                keys: Keys::new(schema, order, site.locale, Purpose::Order)?,
                input: site.component.inputs[input].name.clone(),
                columns: names(schema, order),
            })
        };
        Ok(Self([keys(0)?, keys(1)?]))
    }
}

fn compare_alike(left: DataType, right: DataType) -> bool {
    let scale = |data_type: DataType| match data_type.arrow() {
        ArrowType::Decimal128(_, scale) => scale,
        _ => 0,
    };
    let are_text = left.is_text() && right.is_text();
    are_text || discriminant(&left) == discriminant(&right) && scale(left) == scale(right)
}

fn names(schema: &Schema<'_>, order: &[SortKey]) -> String {
    let name = |key: &SortKey| format!("\"{}\"", schema.fields[key.position].column.name);
    order.iter().map(name).collect::<Vec<_>>().join(", ")
}

impl<'a> SortedInputs<'a> {
    pub fn new(keys: &'a MergeKeys, room: &Room) -> Self {
        Self {
            keys,
            shelf: Shelf::new(room.clone()),
            heads: Mutex::default(),
        }
    }

    /// SSIS takes the order on trust, and loses matches where it is wrong. Here that fails.
    pub fn push<'b>(
        &'b self,
        input: usize,
        batch: &Batch,
        payloads: &Encoded,
        outlet: &mut Outlet<'b>,
    ) -> Result<(), Fault> {
        let keys = &self.keys.0[input].keys;
        let encoded = keys.encode(&batch.columns)?;
        let columns = keys.positions().map(|position| &batch.columns[position]);
        let nulls: Vec<_> = columns.filter_map(|column| column.nulls()).collect();
        let (mut page, mut key) = (Page::default(), Vec::new());
        for row in 0..batch.rows() {
            if row > 0 && encoded.row(row) < encoded.row(row - 1) {
                return Err(self.unsorted(input, batch.place(row)));
            }
            key.clear();
            key.extend_from_slice(encoded.row(row));
            key.push(nulls.iter().any(|nulls| nulls.is_null(row)).into());
            let payload = payloads.row(row);
            page.push(Record { key: &key, payload });
        }
        let (page, first) = (page.checked()?, batch.place(0));
        outlet.in_order(move || {
            let mut heads = self.heads();
            if page
                .at(0)
                .is_some_and(|it| *it.key < *heads.last_keys[input])
            {
                return Err(self.unsorted(input, first));
            }
            heads.last_keys[input] = key;
            heads.queues[input].push(self.shelf.keep(page)?, &self.shelf)
        });
        Ok(())
    }

    pub fn end(&self, input: usize) {
        self.heads().ended[input] = true;
    }

    pub fn heads(&self) -> MutexGuard<'_, Heads> {
        lock(&self.heads)
    }

    fn unsorted(&self, input: usize, place: Place) -> Fault {
        let InputKeys { input, columns, .. } = &self.keys.0[input];
        Fault::Unsorted {
            place,
            input: input.clone(),
            columns: columns.clone(),
        }
    }
}

impl Heads {
    /// An input whose next row is still to come.
    #[inline]
    pub fn starved(&self) -> Option<usize> {
        (0..2).find(|&input| !self.ended[input] && self.queues[input].front().is_none())
    }

    /// The input with the lesser row, the first among equals, and that row.
    #[inline]
    pub fn least(&self) -> Option<(usize, Record<'_>)> {
        match self.queues.each_ref().map(Queue::front) {
            [Some(left), Some(right)] if right.key < left.key => Some((1, right)),
            [Some(left), _] => Some((0, left)),
            [None, right] => Some((1, right?)),
        }
    }
}
