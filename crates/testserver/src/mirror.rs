//! The interpreter queries only tables of its own session. So each shared table that a session
//! names has a mirror there, which is brought up to date before use and read back after a change.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use model::sql::{Cancellation, Message, SqlValue, StatementKind, Typed};
use tsql::extension::Site;
use tsql::query::{Context, TableId};

use crate::Result;
use crate::connection::Connection;
use crate::store::{Definition, Name, Table};

#[derive(Clone)]
pub struct Mirror {
    name: Name,
    id: TableId,
    holds: Arc<Table>,
    /// Its identity column is a plain one.
    takes_identity: bool,
}

impl Connection {
    pub fn mirror(&self, name: &Name, site: Site) -> Result<TableId> {
        let key = name.key();
        let table = self.stored(&key)?;
        let takes_identity = self.state().identity_insert.as_ref() == Some(&key);
        let known = self.state().mirrors.remove(&key);
        let mirror = match known {
            Some(mirror)
                if mirror.takes_identity == takes_identity
                    && Arc::ptr_eq(&mirror.holds.definition, &table.definition) =>
            {
                mirror
            }
            stale => {
                self.state().scraps.extend(stale.map(|mirror| mirror.id));
                let mut columns = table.definition.columns.clone();
                if takes_identity {
                    columns.iter_mut().for_each(|column| column.identity = None);
                }
                let title = format!("{}.{name}", name.database);
                Mirror {
                    name: name.clone(),
                    id: site
                        .engine
                        .create(&title, columns, &table.definition.keys)?
                        .id,
                    holds: Arc::new(Table::empty(table.definition.clone())),
                    takes_identity,
                }
            }
        };
        if !Arc::ptr_eq(&mirror.holds, &table) {
            let removed: Vec<_> = only_in(&mirror.holds, &table).map(|(id, _)| id).collect();
            let added: Vec<_> = only_in(&table, &mirror.holds).collect();
            site.engine.store_rows(mirror.id, &removed, &added)?;
        }
        let (id, mut state) = (mirror.id, self.state());
        state.last_named = Some(table.definition.clone());
        state.mirrors.insert(
            key,
            Mirror {
                holds: table,
                ..mirror
            },
        );
        Ok(id)
    }

    pub fn has_trigger(&self, id: TableId) -> bool {
        let state = self.state();
        let mut mirrors = state.mirrors.values();
        !state.is_changing
            && mirrors.any(|mirror| mirror.id == id && !mirror.holds.definition.triggers.is_empty())
    }

    /// A copy for one request.
    pub fn scrap(&self, name: &str, table: &Table, site: Site) -> Result<TableId> {
        let id = site
            .engine
            .create(
                name,
                table.definition.columns.clone(),
                &table.definition.keys,
            )?
            .id;
        self.state().scraps.push(id);
        let rows: Vec<_> = table
            .rows
            .iter()
            .map(|(id, values)| (*id, &**values))
            .collect();
        site.engine.store_rows(id, &[], &rows).map(|()| id)
    }

    /// Changes within `make` are part of this one.
    pub fn change_rows(
        &self,
        id: TableId,
        kind: StatementKind,
        checks: bool,
        site: Site,
        make: &dyn Fn() -> Result<u64>,
    ) -> Result<u64> {
        let mirrored = {
            let state = self.state();
            let found = state
                .mirrors
                .values()
                .find(|mirror| mirror.id == id && !state.is_changing);
            found.map(|mirror| mirror.name.clone())
        };
        let Some(name) = mirrored else {
            return make();
        };
        self.writing(&name, site.context, || {
            if self.mirror(&name, site)? != id {
                return Err(Message::error(
                    539,
                    "Schema changed after the target table was created.",
                ));
            }
            self.state().is_changing = true;
            let made = make();
            self.state().is_changing = false;
            let key = name.key();
            let kept =
                made.and_then(|count| self.read_back(&key, id, kind, checks, site).map(|()| count));
            let holds = self.stored(&key)?;
            let mirror = self.state().mirrors.remove(&key);
            match mirror {
                Some(mirror) if kept.is_ok() => {
                    drop(self.state().mirrors.insert(key, Mirror { holds, ..mirror }))
                }
                _ => self.state().scraps.push(id),
            }
            kept
        })
    }

    fn read_back(
        &self,
        key: &str,
        id: TableId,
        kind: StatementKind,
        checks: bool,
        site: Site,
    ) -> Result<()> {
        let before = self.stored(key)?;
        let appends = kind == StatementKind::Insert;
        let mut rows = Vec::new();
        for (id, values) in site
            .engine
            .stored_rows(id, if appends { before.last_id() } else { 0 })?
        {
            match before.place(id).map(|place| &before.rows[place].1) {
                Some(old) if **old == *values => rows.push((id, old.clone())),
                _ => {
                    if checks {
                        check(&before.definition, &values, site)?;
                    }
                    pass_identity(&before.definition, &values);
                    rows.push((id, values.into()));
                }
            }
        }
        if appends && !before.definition.triggers.is_empty() {
            let (definition, rows) = (before.definition.clone(), rows.clone());
            self.state().inserted = Some(Table { definition, rows });
        }
        self.edit(key, |table| {
            if appends {
                table.rows.extend(rows)
            } else {
                table.rows = rows
            }
        })
    }
}

fn only_in<'a>(table: &'a Table, other: &'a Table) -> impl Iterator<Item = (i64, &'a [SqlValue])> {
    let mut others = other.rows.iter().peekable();
    table.rows.iter().filter_map(move |(id, values)| {
        while others.next_if(|(other, _)| other < id).is_some() {}
        let is_shared = others
            .peek()
            .is_some_and(|(other, theirs)| other == id && Arc::ptr_eq(values, theirs));
        (!is_shared).then_some((*id, &**values))
    })
}

/// The next value that is generated lies beyond any that was given.
fn pass_identity(definition: &Definition, values: &[SqlValue]) {
    for (column, value) in definition.columns.iter().zip(values) {
        match (&column.identity, value) {
            (Some(identity), SqlValue::Integer(given)) if identity.step > 0 => {
                identity.next.fetch_max(given + identity.step, Relaxed)
            }
            (Some(identity), SqlValue::Integer(given)) => {
                identity.next.fetch_min(given + identity.step, Relaxed)
            }
            _ => continue,
        };
    }
}

fn check(definition: &Definition, values: &[SqlValue], site: Site) -> Result<()> {
    for violation in &definition.violations {
        if site
            .engine
            .condition(violation, &RowScope { definition, values })?
        {
            return Err(Message::error(
                547,
                "The statement conflicted with a CHECK constraint.",
            ));
        }
    }
    Ok(())
}

/// Shows a row's values as variables.
struct RowScope<'a> {
    definition: &'a Definition,
    values: &'a [SqlValue],
}

impl Context for RowScope<'_> {
    fn variable(&self, name: &str) -> Option<Typed> {
        let place = self.definition.place(name.strip_prefix('@')?)?;
        Some(Typed {
            sql_type: self.definition.columns[place].sql_type,
            value: self.values[place].clone(),
        })
    }

    fn function(&self, _: &str, _: &[Typed]) -> Option<Result<Typed>> {
        None
    }

    fn table(&self, _: &str) -> Option<TableId> {
        None
    }

    fn database(&self) -> &str {
        "master"
    }

    fn cancellation(&self) -> Cancellation {
        Cancellation::default()
    }
}
