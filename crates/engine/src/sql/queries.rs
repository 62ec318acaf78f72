//! Queries whose columns are wanted by name.

use std::sync::Arc;

use arrow_array::ArrayRef;
use expression::{DataType, Locale, Scalar};
use mssql::session::{Column, Rows};

use super::{Database, Decoder, Error, Statement, read, write};

impl Database {
    /// Hands `take` the first result set, some rows at a time, with these columns in these types.
    pub fn query<E: From<Error>>(
        &self,
        statement: &Statement,
        values: &[Scalar],
        wanted: &[(impl AsRef<str>, DataType)],
        locale: Locale,
        mut take: impl FnMut(usize, Vec<ArrayRef>) -> Result<(), E>,
    ) -> Result<(), E> {
        self.with(|session| {
            statement.send(session, values)?;
            let decoders = read::decoders(&read::first_result(session)?, wanted, locale)?;
            while let Some(rows) = session.next_rows(read::BATCH_ROWS).map_err(Error::from)? {
                take(rows.count, decode(&decoders, &rows)?)?;
            }
            session.finish().map_err(Error::from)?;
            Ok(())
        })
    }

    /// Runs the query for each list of values, many to a round trip. For each in turn, `take` gets
    /// the first row of its first result set.
    pub fn first_rows<E: From<Error>>(
        &self,
        statement: &Statement,
        lists: &[Vec<Scalar>],
        wanted: &[(impl AsRef<str>, DataType)],
        locale: Locale,
        mut take: impl FnMut(Option<Vec<ArrayRef>>) -> Result<(), E>,
    ) -> Result<(), E> {
        let calls = lists.iter().map(|values| statement.arguments(values));
        let calls = calls.collect::<Result<Vec<_>, _>>()?;
        let mut known: Option<(Arc<[Column]>, Vec<Decoder>)> = None;
        let mut unsent = &calls[..];
        while !unsent.is_empty() {
            let found = self.with(|session| {
                let collation = session.collation();
                let parameters = unsent.iter().map(|own| write::parameters(own, collation));
                let sent = session.send_each(statement.sql(), parameters)?;
                let mut found = Vec::with_capacity(sent);
                while let Some(columns) = session.next_result()? {
                    if session.calls_ended() != found.len() {
                        continue;
                    }
                    let (_, decoders) = match known.take().filter(|(own, _)| *own == columns) {
                        Some(same) => known.insert(same),
                        None => known
                            .insert((columns.clone(), read::decoders(&columns, wanted, locale)?)),
                    };
                    let row = session.next_rows(1)?;
                    found.push(row.map(|row| decode(decoders, &row)).transpose()?);
                }
                session.finish()?;
                (found.len() == sent)
                    .then_some(found)
                    .ok_or(Error::NoResult)
            })?;
            unsent = &unsent[found.len()..];
            found.into_iter().try_for_each(&mut take)?;
        }
        Ok(())
    }
}

fn decode(decoders: &[Decoder], rows: &Rows) -> Result<Vec<ArrayRef>, Error> {
    decoders.iter().map(|own| own.decode_all(rows)).collect()
}
