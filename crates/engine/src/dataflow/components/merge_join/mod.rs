mod matcher;

use std::sync::Mutex;

use arrow_array::ArrayRef;
use host::lock;

use self::matcher::{Manner, Matcher};
use super::{Kind, Plan};
use crate::dataflow::batch::Batch;
use crate::dataflow::component::{Opened, Planned, Reporter};
use crate::dataflow::emitter::Emitter;
use crate::dataflow::error::{Fault, Refusal};
use crate::dataflow::held::{Codec, Combine, Encoded, Heads, MergeKeys, Page, Shelf};
use crate::dataflow::room::Room;
use crate::dataflow::site::{OutputColumns, Site, flag, number, reference};
use crate::dataflow::supply::Supply;

const JOIN_TYPE: &str = "JoinType";
const KEY_COUNT: &str = "NumKeyColumns";
const NULLS_ARE_EQUAL: &str = "TreatNullsAsEqual";
const MAX_BUFFERS: &str = "MaxBuffersPerInput";
const SOURCE: &str = "InputColumnID";

pub const KIND: Kind = Kind {
    class: "Microsoft.MergeJoin",
    properties: &[JOIN_TYPE, KEY_COUNT, NULLS_ARE_EQUAL, MAX_BUFFERS, SOURCE],
    plan,
};

struct MergeJoin {
    keys: MergeKeys,
    manner: Manner,
    /// For each input, the output columns that it fills.
    supplies: [Vec<Supply>; 2],
    codecs: [Codec; 2],
    /// For each output column, its input and its place among that input's.
    places: Vec<(usize, usize)>,
    output: usize,
}

struct Joining<'a> {
    plan: &'a MergeJoin,
    matcher: Mutex<Matcher>,
}

fn plan(site: &Site<'_>) -> Plan {
    site.expect_outputs(OutputColumns::Own)?;
    let (port, inputs) = (site.only_output()?, site.both_inputs()?);
    let properties = &site.component.properties;
    let (mut supplies, mut types) = ([Vec::new(), Vec::new()], [Vec::new(), Vec::new()]);
    let mut places = Vec::new();
    for field in port.fields {
        let id = reference(&field.column.properties, SOURCE);
        let mut columns =
            (0..2).flat_map(|side| inputs[side].0.columns.iter().map(move |it| (it, side)));
        let found = columns.find(|(column, _)| column.id == id);
        let (column, side) = found.ok_or_else(|| Refusal::Unmapped(field.column.name.clone()))?;
        places.push((side, types[side].len()));
        supplies[side].push(Supply::new(site, inputs[side].1.find(column)?, field)?);
        types[side].push(field.data_type);
    }
    let [left, right] = types.map(Codec::new);
    Ok(Box::new(MergeJoin {
        keys: MergeKeys::new(site, Some(number(properties, KEY_COUNT)?))?,
        manner: Manner {
            keeps_unmatched: match number(properties, JOIN_TYPE)? {
                0 => [true, true],
                1 => [true, false],
                2 => [false, false],
                _ => return Err(Refusal::Value(JOIN_TYPE)),
            },
            nulls_are_equal: flag(properties, NULLS_ARE_EQUAL, true)?,
        },
        supplies,
        codecs: [left?, right?],
        places,
        output: port.index,
    }))
}

impl Planned for MergeJoin {
    fn holds_rows(&self) -> bool {
        true
    }

    fn open_in(&self, reporter: Reporter<'_>, room: &Room) -> Result<Opened<'_>, Fault> {
        let nulls = [self.codecs[0].nulls()?, self.codecs[1].nulls()?];
        let joining = Joining {
            plan: self,
            matcher: Mutex::new(Matcher::new(self.manner, nulls)),
        };
        let emitter = Emitter::new(reporter.name, self.output);
        Ok(self.keys.open(joining, emitter, room))
    }
}

impl Combine for Joining<'_> {
    fn encode(&self, side: usize, batch: &Batch) -> Result<Encoded, Fault> {
        self.plan.codecs[side].encode(&Supply::columns(&self.plan.supplies[side], batch)?)
    }

    fn next(&self, heads: &mut Heads, shelf: &Shelf, most_rows: usize) -> Result<Page, Fault> {
        lock(&self.matcher).next_pairs(heads, shelf, most_rows)
    }

    fn decode(&self, pairs: &Page) -> Result<Vec<ArrayRef>, Fault> {
        let [left, right] = &self.plan.codecs;
        let sides = [
            left.decode(pairs.iter().map(|pair| pair.key))?,
            right.decode(pairs.payloads())?,
        ];
        let column = |&(side, place): &(usize, usize)| sides[side][place].clone();
        Ok(self.plan.places.iter().map(column).collect())
    }
}
