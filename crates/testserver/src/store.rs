//! Every database's objects, as last committed. Nothing in it is changed in place, so a reader
//! keeps what it was given, and a transaction is a set of replacements.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use model::sql::SqlValue;
use sqlparser::ast;
use tsql::query::TableColumn;

use crate::locked;
use crate::routine::Routine;

#[derive(Clone)]
pub struct Name {
    pub database: &'static str,
    pub schema: String,
    pub name: String,
}

#[derive(Clone)]
pub struct Entry {
    pub name: Name,
    pub id: i64,
    pub object: Object,
}

#[derive(Clone)]
pub enum Object {
    Table(Arc<Table>),
    View(Arc<ast::Query>),
    Routine(Arc<Routine>),
}

#[derive(Clone)]
pub struct Table {
    pub definition: Arc<Definition>,
    /// In the order of their ids.
    pub rows: Vec<(i64, Arc<[SqlValue]>)>,
}

#[derive(Clone, Default)]
pub struct Definition {
    pub columns: Vec<TableColumn>,
    pub keys: Vec<Vec<usize>>,
    /// For each `CHECK`, the condition that breaks it, with variables for the columns.
    pub violations: Vec<ast::Expr>,
    /// The body of each.
    pub triggers: Vec<String>,
}

/// By key. `None` for an object that is dropped.
pub type Changes = BTreeMap<String, Option<Entry>>;

#[derive(Default)]
pub struct Store(Mutex<BTreeMap<String, Entry>>);

impl Name {
    pub fn key(&self) -> String {
        format!("{}.{self}", self.database).to_lowercase()
    }
}

impl fmt::Display for Name {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}.{}", self.schema, self.name)
    }
}

impl Entry {
    pub fn new(name: Name, object: Object) -> Self {
        static NEXT_ID: AtomicI64 = AtomicI64::new(100_000);
        Self {
            name,
            id: NEXT_ID.fetch_add(1, Relaxed),
            object,
        }
    }
}

impl Object {
    /// Its `type` and `type_desc` in `sys.objects`.
    pub fn kind(&self) -> (&'static str, &'static str) {
        match self {
            Self::Table(_) => ("U", "USER_TABLE"),
            Self::View(_) => ("V", "VIEW"),
            Self::Routine(_) => ("P", "SQL_STORED_PROCEDURE"),
        }
    }
}

impl Table {
    pub fn empty(definition: Arc<Definition>) -> Self {
        Self {
            definition,
            rows: Vec::new(),
        }
    }

    pub fn last_id(&self) -> i64 {
        self.rows.last().map_or(0, |(id, _)| *id)
    }

    pub fn push(&mut self, values: Vec<SqlValue>) {
        self.rows.push((self.last_id() + 1, values.into()));
    }

    pub fn place(&self, id: i64) -> Option<usize> {
        self.rows.binary_search_by_key(&id, |(id, _)| *id).ok()
    }
}

impl Definition {
    pub fn place(&self, column: &str) -> Option<usize> {
        self.columns
            .iter()
            .position(|own| own.name.eq_ignore_ascii_case(column))
    }
}

pub fn apply(entries: &mut BTreeMap<String, Entry>, changes: Changes) {
    for (key, entry) in changes {
        match entry {
            Some(entry) => entries.insert(key, entry),
            None => entries.remove(&key),
        };
    }
}

impl Store {
    pub fn get(&self, key: &str) -> Option<Entry> {
        locked(&self.0).get(key).cloned()
    }

    pub fn all(&self) -> BTreeMap<String, Entry> {
        locked(&self.0).clone()
    }

    pub fn commit(&self, changes: Changes) {
        apply(&mut locked(&self.0), changes);
    }
}
