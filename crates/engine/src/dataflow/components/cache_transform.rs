use std::sync::Mutex;

use expression::Conversion;
use host::lock;
use package::Disposition;

use super::{Kind, Plan};
use crate::dataflow::batch::Batch;
use crate::dataflow::component::{Ending, Note, Opened, Operator, Outlet, Planned, Reporter};
use crate::dataflow::error::{Fault, Refusal};
use crate::dataflow::reference::{CacheConnection, DUPLICATES_FAIL, Gathering, check_duplicates};
use crate::dataflow::site::{OutputColumns, Site, flag};
use crate::dataflow::triage::{Rule, Rules, Triage};
use crate::dataflow::{RunContext, codes};

const CACHE_COLUMN: &str = "CacheColumnName";

pub const KIND: Kind = Kind {
    class: "Microsoft.Cache",
    properties: &[DUPLICATES_FAIL, CACHE_COLUMN],
    plan,
};

struct CacheTransform {
    id: String,
    name: String,
    cache: CacheConnection,
    /// For each column of the cache, the input column that fills it.
    sources: Vec<(usize, Conversion)>,
    duplicates_fail: bool,
    output: Option<usize>,
    rules: Rules,
}

struct Filling<'a> {
    transform: &'a CacheTransform,
    rows: Mutex<Gathering>,
    triage: Triage<'a>,
}

fn plan(site: &Site<'_>) -> Plan {
    let (input, schema) = site.only_input()?;
    site.expect_outputs(OutputColumns::Input)?;
    let cache = CacheConnection::plan(site)?;
    let (mut sources, mut rules) = (Vec::new(), Vec::new());
    for (name, data_type) in &cache.columns {
        let mut columns = input.columns.iter();
        let column = columns.find(|column| column.properties.get(CACHE_COLUMN) == Some(name));
        let (position, field) = schema.find(column.ok_or(Refusal::Unmapped(name.clone()))?)?;
        let conversion = Conversion::new(field.data_type, *data_type, site.locale);
        sources.push((position, conversion.map_err(Refusal::converting(name))?));
        rules.push(Rule {
            on_error: Disposition::FailComponent,
            on_truncation: Disposition::FailComponent,
            ..Rule::of_field(&field)
        });
    }
    Ok(Box::new(CacheTransform {
        id: site.component.id.clone(),
        name: site.component.name.clone(),
        cache,
        sources,
        duplicates_fail: flag(&site.component.properties, DUPLICATES_FAIL, false)?,
        output: site.row_outputs().next().map(|port| port.index),
        rules: Rules::new(site, rules, 0, codes::of_field)?,
    }))
}

impl Planned for CacheTransform {
    fn open(&self, reporter: Reporter<'_>) -> Result<Opened<'_>, Fault> {
        self.cache.check_writer(&self.id, reporter.context)?;
        Ok(Box::new(Filling {
            transform: self,
            rows: Mutex::new(Gathering::new(&self.cache.columns)),
            triage: self.rules.start(),
        }))
    }
}

impl Operator for Filling<'_> {
    fn push<'a>(&'a self, _: usize, batch: Batch, outlet: &mut Outlet<'a>) -> Result<(), Fault> {
        let mut rejects = self.triage.rejects();
        let mut columns = Vec::new();
        for (rule, (position, conversion)) in self.transform.sources.iter().enumerate() {
            let outcome = conversion.apply(&batch.columns[*position]);
            rejects.apply(rule, outcome.failures);
            columns.push(outcome.values);
        }
        rejects.settle(&batch, outlet)?;
        outlet.in_order(move || {
            lock(&self.rows).add(&columns);
            Ok(())
        });
        if let Some(output) = self.transform.output {
            outlet.send(output, batch);
        }
        Ok(())
    }

    fn finish(self: Box<Self>, context: &dyn RunContext) -> Result<Ending, Fault> {
        let CacheTransform {
            id, name, cache, ..
        } = self.transform;
        let rows = lock(&self.rows).finish();
        let index = rows.index(&cache.keys)?;
        let warning = check_duplicates(&index, name, self.transform.duplicates_fail)?;
        let wrote = format!("\"{name}\" wrote {} rows to the cache.", rows.rows());
        let notes = warning.into_iter().chain([Note::information(None, wrote)]);
        Ok(Ending {
            file: cache.store(rows, id, context)?,
            ..notes.collect::<Vec<_>>().into()
        })
    }
}
