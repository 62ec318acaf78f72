use std::sync::Mutex;

use host::lock;

use super::{Kind, Plan};
use crate::dataflow::RunContext;
use crate::dataflow::batch::Batch;
use crate::dataflow::component::{Ending, Opened, Operator, Outlet, Piece, Planned, Reporter};
use crate::dataflow::emitter::{self, Emitter};
use crate::dataflow::error::{Fault, Refusal};
use crate::dataflow::held::{Codec, Keys, Page, Purpose, Record, Sorter};
use crate::dataflow::room::Room;
use crate::dataflow::schema::SortKey;
use crate::dataflow::site::{OutputColumns, Site, flag, number};
use crate::dataflow::supply::Supply;

const ELIMINATE_DUPLICATES: &str = "EliminateDuplicates";
const MAXIMUM_THREADS: &str = "MaximumThreads";
const FLAGS: &str = "NewComparisonFlags";
const POSITION: &str = "NewSortKeyPosition";
const SOURCE: &str = "SortColumnId";

pub const KIND: Kind = Kind {
    class: "Microsoft.Sort",
    properties: &[
        ELIMINATE_DUPLICATES,
        MAXIMUM_THREADS,
        FLAGS,
        POSITION,
        SOURCE,
    ],
    plan,
};

struct Sort {
    keys: Keys,
    supplies: Vec<Supply>,
    codec: Codec,
    eliminates_duplicates: bool,
    output: usize,
}

struct Sorting<'a> {
    plan: &'a Sort,
    sorter: Mutex<Sorter>,
    /// Empty before the first row, since no key is.
    last_key: Mutex<Vec<u8>>,
    emitter: Emitter,
}

fn plan(site: &Site<'_>) -> Plan {
    let (input, schema) = site.only_input()?;
    site.expect_outputs(OutputColumns::Own)?;
    let port = site.only_output()?;
    let mut ranks = Vec::new();
    for column in &input.columns {
        let rank = number(&column.properties, POSITION)?;
        let flags = number(&column.properties, FLAGS)?;
        ranks.push((schema.find(column)?.0, (rank, flags)));
    }
    let keys = SortKey::ranked(ranks.into_iter());
    if keys.is_empty() {
        return Err(Refusal::Shape("a column to sort by"));
    }
    Ok(Box::new(Sort {
        keys: Keys::new(schema, &keys, site.locale, Purpose::Order)?,
        supplies: Supply::named_by_outputs(site, schema, port.fields, SOURCE)?,
        codec: Codec::of_fields(port.fields)?,
        eliminates_duplicates: flag(&site.component.properties, ELIMINATE_DUPLICATES, false)?,
        output: port.index,
    }))
}

impl Planned for Sort {
    fn holds_rows(&self) -> bool {
        true
    }

    fn open_in(&self, reporter: Reporter<'_>, room: &Room) -> Result<Opened<'_>, Fault> {
        Ok(Box::new(Sorting {
            plan: self,
            sorter: Mutex::new(Sorter::new(room)),
            last_key: Mutex::default(),
            emitter: Emitter::new(reporter.name, self.output),
        }))
    }
}

impl Operator for Sorting<'_> {
    fn push<'a>(&'a self, _: usize, batch: Batch, outlet: &mut Outlet<'a>) -> Result<(), Fault> {
        let plan = self.plan;
        let keys = plan.keys.encode(&batch.columns)?;
        let payloads = plan
            .codec
            .encode(&Supply::columns(&plan.supplies, &batch)?)?;
        let page = Page::of((0..batch.rows()).map(|row| Record {
            key: keys.row(row),
            payload: payloads.row(row),
        }))?;
        outlet.in_order(move || lock(&self.sorter).add(page));
        Ok(())
    }

    fn pull(&self, most_rows: usize) -> Result<Option<Piece<'_>>, Fault> {
        let (mut sorter, mut last_key) = (lock(&self.sorter), lock(&self.last_key));
        let mut sorted = sorter.sorted()?;
        let first = sorted.front();
        let mut page = first.map_or_else(Page::default, |it| Page::for_piece(most_rows, it));
        while !page.fills_piece(most_rows)
            && let Some(Record { key, payload }) = sorted.front()
        {
            if !self.plan.eliminates_duplicates {
                page.push(Record { key: &[], payload });
            } else if key != *last_key {
                page.push(Record { key: &[], payload });
                key.clone_into(&mut last_key);
            }
            sorted.pop()?;
        }
        let (rows, codec) = (page.rows(), &self.plan.codec);
        Ok(self
            .emitter
            .piece(rows, move || codec.decode(page.payloads())))
    }

    fn can_pause(&self) -> bool {
        true
    }

    fn finish(self: Box<Self>, _: &dyn RunContext) -> Result<Ending, Fault> {
        Ok(emitter::ending(lock(&self.sorter).has_spilled()))
    }
}
