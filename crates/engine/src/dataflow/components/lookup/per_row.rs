//! The partial cache and no cache: the server finds each row's match, by its own rules for case,
//! spaces and NULL.

use std::collections::HashMap;
use std::sync::Mutex;

use arrow_buffer::NullBuffer;
use expression::Conversion;
use host::lock;

use super::{Link, Lookup, MEMORY, NO_MATCH_SHARE, PARAMETER_MAP, ROW_QUERY, query};
use crate::dataflow::RunContext;
use crate::dataflow::batch::Batch;
use crate::dataflow::component::{Ending, Opened, Operator, Outlet};
use crate::dataflow::error::{Fault, Refusal};
use crate::dataflow::reference::encode;
use crate::dataflow::room::Room;
use crate::dataflow::row_query::{Answer, Question, RowQuery};
use crate::dataflow::schema::Schema;
use crate::dataflow::server::Text;
use crate::dataflow::site::Site;
use crate::dataflow::triage::Triage;

/// What an entry takes besides its key and its row.
const ENTRY_BYTES: usize = 80;

pub struct PerRow {
    pub sql: Text,
    pub question: Question,
    /// The bytes that may be kept of keys without a match, and of those with one.
    memory: [usize; 2],
}

struct Asking<'a> {
    lookup: &'a Lookup,
    plan: &'a PerRow,
    query: RowQuery,
    copiers: Vec<(usize, Conversion)>,
    memos: Mutex<[Memo; 2]>,
    triage: Triage<'a>,
}

/// Forgets, each time that half its memory has filled, what has not been used since the last.
#[derive(Default)]
struct Memo {
    recent: HashMap<Box<[u8]>, Answer>,
    earlier: HashMap<Box<[u8]>, Answer>,
    recent_bytes: usize,
    most_bytes: usize,
}

impl PerRow {
    pub fn plan(
        site: &Site<'_>,
        schema: &Schema<'_>,
        copies: &[Link],
        has_cache: bool,
    ) -> Result<Self, Refusal> {
        let properties = &site.component.properties;
        let number = |name, default| {
            let number = properties
                .get(name)
                .map(|text| text.trim().parse::<usize>());
            number.unwrap_or(Ok(default)).or(Err(Refusal::Value(name)))
        };
        let bytes = number(MEMORY, 25)?.saturating_mul(usize::from(has_cache) << 20);
        let unmatched = bytes / 100 * number(NO_MATCH_SHARE, 0)?.min(100);
        // A column's path may itself hold a semicolon.
        let map = properties.get(PARAMETER_MAP).unwrap_or_default();
        let parameters = map.split("#{").skip(1).map(|entry| {
            let lineage = entry.trim_end().trim_end_matches(';').strip_suffix('}')?;
            let position = schema.position(lineage)?;
            Some((position, schema.fields[position].data_type))
        });
        let parameters = parameters.collect::<Option<Vec<_>>>();
        let parameters = parameters.filter(|parameters| !parameters.is_empty());
        Ok(Self {
            sql: Text::property(site, ROW_QUERY),
            question: Question {
                parameters: parameters.ok_or(Refusal::Value(PARAMETER_MAP))?,
                ..query::question(site, copies)?
            },
            memory: [unmatched, bytes - unmatched],
        })
    }

    pub fn open<'a>(
        &'a self,
        lookup: &'a Lookup,
        context: &dyn RunContext,
        room: &Room,
    ) -> Result<Opened<'a>, Fault> {
        let memo = |most_bytes| Memo {
            most_bytes,
            ..Memo::default()
        };
        Ok(Box::new(Asking {
            lookup,
            plan: self,
            query: (self.question).open(&self.sql.value(context)?, context, room)?,
            copiers: lookup.copiers(&self.question.columns)?,
            memos: Mutex::new(self.memory.map(memo)),
            triage: lookup.rules.start(),
        }))
    }
}

impl Operator for Asking<'_> {
    fn push<'a>(&'a self, _: usize, batch: Batch, outlet: &mut Outlet<'a>) -> Result<(), Fault> {
        outlet.in_order_sending(move |outlet| self.look_up(&batch, outlet));
        Ok(())
    }

    fn finish(self: Box<Self>, _: &dyn RunContext) -> Result<Ending, Fault> {
        Ok(self.triage.notes().into())
    }
}

impl Asking<'_> {
    fn look_up(&self, batch: &Batch, outlet: &mut Outlet<'_>) -> Result<(), Fault> {
        let parameters = self.plan.question.parameters.iter();
        let keys: Vec<_> = parameters
            .map(|&(at, _)| batch.columns[at].clone())
            .collect();
        let keys = encode(&keys)?;
        let mut memos = lock(&self.memos);
        let has_cache = self.plan.memory != [0, 0];
        let mut answers = vec![None; batch.rows()];
        // The rows to ask about, and for each row that waits for an answer, which of those is its own.
        let (mut asked, mut waiting, mut places) = (Vec::new(), Vec::new(), HashMap::new());
        for (row, key) in keys.iter().map(|key| key.data()).enumerate() {
            if let Some(answer) = memos.iter_mut().find_map(|memo| memo.recall(key)) {
                answers[row] = answer;
                continue;
            }
            let place = match has_cache {
                true => *places.entry(key).or_insert(asked.len()),
                false => asked.len(),
            };
            asked.extend((place == asked.len()).then_some(row));
            waiting.push((row, place));
        }
        let given = self.query.ask(&batch.columns, &asked)?;
        for (&row, answer) in asked.iter().zip(&given) {
            memos[usize::from(answer.is_some())].keep(keys.row(row).data(), answer);
        }
        for (row, place) in waiting {
            answers[row].clone_from(&given[place]);
        }
        let found = self.query.gather(&answers)?;
        let copied = (self.copiers.iter()).map(|(at, conversion)| conversion.apply(&found[*at]));
        let matched: NullBuffer = answers.iter().map(Option::is_some).collect();
        (self.lookup).route(batch, Some(&matched), copied, &self.triage, outlet)
    }
}

impl Memo {
    fn recall(&mut self, key: &[u8]) -> Option<Answer> {
        if let Some(answer) = self.recent.get(key) {
            return Some(answer.clone());
        }
        let answer = self.earlier.remove(key)?;
        self.keep(key, &answer);
        Some(answer)
    }

    fn keep(&mut self, key: &[u8], answer: &Answer) {
        if self.most_bytes == 0 {
            return;
        }
        if self.recent_bytes > self.most_bytes / 2 {
            self.earlier = std::mem::take(&mut self.recent);
            self.recent_bytes = 0;
        }
        self.recent_bytes += ENTRY_BYTES + key.len() + answer.as_ref().map_or(0, |row| row.len());
        self.recent.insert(key.into(), answer.clone());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_memo_keeps_what_is_used_and_stays_within_its_memory() {
        let mut memo = Memo {
            most_bytes: 10_000,
            ..Memo::default()
        };
        memo.keep(b"used", &None);
        for key in 0..1000_u32 {
            memo.keep(&key.to_le_bytes(), &None);
            assert_eq!(memo.recall(b"used"), Some(None));
            assert!((memo.recent.len() + memo.earlier.len()) * ENTRY_BYTES <= 10_000);
        }
        assert_eq!(memo.recall(&0_u32.to_le_bytes()), None);
    }
}
