//! A statement that is run for row after row, and so is prepared once.

use model::sql::SqlType;

use super::Session;
use super::request::{self, CALL, Parameter};
use crate::Result;

/// The server keeps each until the session ends, and a retained one may see any number.
const MOST_PREPARED: usize = 1000;

pub(super) struct Signature {
    sql: String,
    /// Each parameter's name and type, and whether it is an output.
    parameters: Vec<(String, SqlType, bool)>,
}

impl Signature {
    fn new(sql: &str, parameters: &[Parameter<'_>]) -> Self {
        let parameters = parameters
            .iter()
            .map(|own| (own.name.to_owned(), own.sql_type, own.is_output));
        Self {
            sql: sql.to_owned(),
            parameters: parameters.collect(),
        }
    }

    fn is(&self, sql: &str, parameters: &[Parameter<'_>]) -> bool {
        let known = self
            .parameters
            .iter()
            .map(|own| (own.0.as_str(), own.1, own.2));
        self.sql == sql
            && known.eq(parameters
                .iter()
                .map(|own| (own.name, own.sql_type, own.is_output)))
    }
}

impl Session {
    /// Sends the statement once for each of the first few lists of parameters, in one request, and
    /// says for how many. One that fails may not keep the server from running the rest.
    pub fn send_each<'a>(
        &mut self,
        sql: &str,
        calls: impl IntoIterator<Item = impl AsRef<[Parameter<'a>]>>,
    ) -> Result<usize> {
        let handle = |parameters: &[Parameter<'_>]| {
            let mut prepared = self.answer.prepared.iter();
            prepared.find_map(|(own, handle)| own.is(sql, parameters).then_some(*handle))
        };
        let mut calls = calls.into_iter().peekable();
        let Some(first) = calls.peek().map(AsRef::as_ref) else {
            return Ok(0);
        };
        if handle(first).is_some() {
            let calls = calls.map_while(|own| Some((handle(own.as_ref())?, own)));
            let (payload, count) = request::run_prepared(&self.answer, calls)?;
            return self.request(CALL, &payload).map(|()| count);
        }
        if first.is_empty() || self.answer.times_prepared == MOST_PREPARED {
            self.send(sql, first)?;
        } else {
            self.request(CALL, &request::prepare_and_run(&self.answer, sql, first)?)?;
            self.answer.times_prepared += 1;
            self.answer.preparing = Some(Signature::new(sql, first));
        }
        Ok(1)
    }

    /// While a result set is new, this is the place of its call among those of [`Self::send_each`].
    pub fn calls_ended(&self) -> usize {
        self.answer.calls_ended
    }
}
