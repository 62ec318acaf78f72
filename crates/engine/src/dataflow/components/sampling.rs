//! Percentage Sampling and Row Sampling.

use std::sync::Mutex;

use arrow_buffer::BooleanBuffer;
use fastrand::Rng;
use host::lock;

use super::{Kind, Plan};
use crate::dataflow::RunContext;
use crate::dataflow::batch::Batch;
use crate::dataflow::component::{Ending, Opened, Operator, Outlet, Piece, Planned, Reporter};
use crate::dataflow::emitter::{self, Emitter};
use crate::dataflow::error::{Fault, Refusal};
use crate::dataflow::held::{Codec, Page, Queue, Record, Shelf};
use crate::dataflow::room::Room;
use crate::dataflow::setting::Setting;
use crate::dataflow::site::{OutputColumns, Port, Site, flag, number};
use crate::dataflow::supply::Supply;

const SIZE: &str = "SamplingValue";
const SEED: &str = "SamplingSeed";
const SELECTED: &str = "Selected";
const SOURCE: &str = "InputColumnLineageID";

pub const PERCENTAGE: Kind = Kind {
    class: "Microsoft.PctSampling",
    properties: &[SIZE, SEED, SELECTED],
    plan: plan_percentage,
};

pub const ROWS: Kind = Kind {
    class: "Microsoft.RowSampling",
    properties: &[SIZE, SEED, SELECTED, SOURCE],
    plan: plan_rows,
};

struct Sample {
    size: Setting,
    /// 0 for another sample in each run.
    seed: i64,
}

struct PercentageSampling {
    sample: Sample,
    /// Each with whether it takes the selected rows.
    outputs: Vec<(usize, bool)>,
}

struct Drawing<'a> {
    plan: &'a PercentageSampling,
    percent: u64,
    random: Mutex<Rng>,
}

struct RowSampling {
    sample: Sample,
    /// Those that have a path.
    outputs: Vec<RowOutput>,
}

struct RowOutput {
    index: usize,
    takes_selected: bool,
    supplies: Vec<Supply>,
    codec: Codec,
}

/// The size of the input must be known before any row is chosen, so all are held. A record's
/// key is the row for the first output, and its payload that for the second.
struct Choosing<'a> {
    plan: &'a RowSampling,
    shelf: Shelf,
    urn: Mutex<Urn>,
    emitters: Vec<Emitter>,
}

struct Urn {
    rows: Queue,
    rows_left: u64,
    wanted: u64,
    random: Rng,
}

impl Sample {
    fn new(site: &Site<'_>) -> Result<Self, Refusal> {
        let properties = &site.component.properties;
        number::<u64>(properties, SIZE)?;
        Ok(Self {
            size: Setting::new(site, SIZE),
            seed: number(properties, SEED)?,
        })
    }

    fn start(&self, context: &dyn RunContext, most: u64) -> Result<(u64, Rng), Fault> {
        let size = self.size.value(context)?.trim().parse().ok();
        let size = size.filter(|&size| size <= most);
        let random = match self.seed {
            0 => Rng::new(),
            seed => Rng::with_seed(seed.cast_unsigned()),
        };
        Ok((size.ok_or(Refusal::Value(SIZE))?, random))
    }
}

fn takes_selected(port: &Port<'_>) -> Result<bool, Refusal> {
    flag(&port.output.properties, SELECTED, false)
}

fn plan_percentage(site: &Site<'_>) -> Plan {
    site.only_input()?;
    site.expect_outputs(OutputColumns::Input)?;
    let outputs = site.row_outputs();
    let outputs = outputs.map(|port| Ok((port.index, takes_selected(port)?)));
    Ok(Box::new(PercentageSampling {
        sample: Sample::new(site)?,
        outputs: outputs.collect::<Result<_, Refusal>>()?,
    }))
}

impl Planned for PercentageSampling {
    fn can_set(&self, property: &str) -> bool {
        self.sample.size.is(property)
    }

    fn open(&self, reporter: Reporter<'_>) -> Result<Opened<'_>, Fault> {
        let (percent, random) = self.sample.start(reporter.context, 100)?;
        Ok(Box::new(Drawing {
            plan: self,
            percent,
            random: Mutex::new(random),
        }))
    }
}

impl Operator for Drawing<'_> {
    fn push<'a>(&'a self, _: usize, batch: Batch, outlet: &mut Outlet<'a>) -> Result<(), Fault> {
        outlet.in_order_sending(move |outlet| {
            let mut random = lock(&self.random);
            let draw = |_| random.u64(..100) < self.percent;
            let selected = BooleanBuffer::collect_bool(batch.rows(), draw);
            let sides = [!&selected, selected];
            for &(output, takes_selected) in &self.plan.outputs {
                outlet.send(output, batch.select(&sides[usize::from(takes_selected)])?);
            }
            Ok(())
        });
        Ok(())
    }
}

fn plan_rows(site: &Site<'_>) -> Plan {
    let (_, schema) = site.only_input()?;
    site.expect_outputs(OutputColumns::Own)?;
    if site.outputs.len() > 2 {
        return Err(Refusal::Shape("two outputs"));
    }
    let outputs = site.row_outputs().filter(|port| port.has_path).map(|port| {
        Ok(RowOutput {
            index: port.index,
            takes_selected: takes_selected(port)?,
            supplies: Supply::named_by_outputs(site, schema, port.fields, SOURCE)?,
            codec: Codec::of_fields(port.fields)?,
        })
    });
    Ok(Box::new(RowSampling {
        sample: Sample::new(site)?,
        outputs: outputs.collect::<Result<_, Refusal>>()?,
    }))
}

impl Planned for RowSampling {
    fn can_set(&self, property: &str) -> bool {
        self.sample.size.is(property)
    }

    fn holds_rows(&self) -> bool {
        true
    }

    fn open_in(&self, reporter: Reporter<'_>, room: &Room) -> Result<Opened<'_>, Fault> {
        let (wanted, random) = self.sample.start(reporter.context, u64::MAX)?;
        let emitter = |output: &RowOutput| Emitter::new(reporter.name, output.index);
        Ok(Box::new(Choosing {
            plan: self,
            shelf: Shelf::new(room.clone()),
            urn: Mutex::new(Urn {
                rows: Queue::default(),
                rows_left: 0,
                wanted,
                random,
            }),
            emitters: self.outputs.iter().map(emitter).collect(),
        }))
    }
}

impl Operator for Choosing<'_> {
    fn push<'a>(&'a self, _: usize, batch: Batch, outlet: &mut Outlet<'a>) -> Result<(), Fault> {
        let encode = |it: &RowOutput| it.codec.encode(&Supply::columns(&it.supplies, &batch)?);
        let encoded: Result<Vec<_>, _> = self.plan.outputs.iter().map(encode).collect();
        let encoded = encoded?;
        let part = |output: usize, row| encoded.get(output).map_or(&[][..], |it| it.row(row));
        let page = Page::of((0..batch.rows()).map(|row| Record {
            key: part(0, row),
            payload: part(1, row),
        }))?;
        outlet.in_order(move || {
            let mut urn = lock(&self.urn);
            urn.rows_left += page.rows() as u64;
            urn.rows.push(self.shelf.keep(page)?, &self.shelf)
        });
        Ok(())
    }

    /// Each row is selected with the chance that leaves every sample equally likely.
    fn pull(&self, most_rows: usize) -> Result<Option<Piece<'_>>, Fault> {
        let (urn, mut pages) = (&mut *lock(&self.urn), <[Page; 2]>::default());
        while !pages.iter().any(|page| page.fills_piece(most_rows))
            && let Some(Record { key, payload }) = urn.rows.front()
        {
            let is_selected = urn.random.u64(..urn.rows_left) < urn.wanted;
            urn.wanted -= u64::from(is_selected);
            urn.rows_left -= 1;
            let outputs = self.plan.outputs.iter().zip(&mut pages);
            for ((output, page), payload) in outputs.zip([key, payload]) {
                if output.takes_selected == is_selected {
                    page.push(Record { key: &[], payload });
                }
            }
            urn.rows.pop(&self.shelf)?;
        }
        let outputs = self.plan.outputs.iter().zip(&self.emitters).zip(pages);
        let pieces = outputs.filter_map(|((output, emitter), page)| {
            emitter.piece(page.rows(), move || output.codec.decode(page.payloads()))
        });
        let pieces: Vec<_> = pieces.collect();
        Ok((!pieces.is_empty()).then(|| -> Piece<'_> {
            Box::new(|outlet| pieces.into_iter().try_for_each(|piece| piece(outlet)))
        }))
    }

    fn finish(self: Box<Self>, _: &dyn RunContext) -> Result<Ending, Fault> {
        Ok(emitter::ending(self.shelf.has_spilled()))
    }
}
