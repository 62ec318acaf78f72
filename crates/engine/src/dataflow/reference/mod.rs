//! The rows that a Lookup matches against, in memory.

mod cache;
mod file;
mod gathering;
mod index;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use expression::DataType;
use host::lock;
use package::same_name;

use super::codes;
use super::component::Note;
use super::error::Fault;
pub use cache::{CacheConnection, Caches};
pub use gathering::Gathering;
pub use index::{Index, encode};

pub const DUPLICATES_FAIL: &str = "TreatDuplicateKeysAsError";

pub struct Reference {
    pub columns: Vec<(String, DataType)>,
    pub arrays: Vec<ArrayRef>,
    /// By the positions of their columns. Every Lookup on one cache shares them.
    indexes: Mutex<HashMap<Vec<usize>, Arc<Index>>>,
}

#[derive(Debug, thiserror::Error)]
pub enum ReferenceError {
    #[error(
        "The reference rows have no column \"{0}\"; select it, or map the component's columns again"
    )]
    NoColumn(String),
    #[error("The reference has more than {} rows", u32::MAX - 1)]
    TooLarge,
    #[error(
        "The reference rows have duplicate keys, and TreatDuplicateKeysAsError is set; remove the \
         duplicates"
    )]
    Duplicates,
    #[error(
        "The cache \"{0}\" is empty: no Cache Transform has filled it. One must do so in an \
         earlier Data Flow task"
    )]
    Unfilled(String),
    #[error("The cache \"{name}\" cannot be written, because {writer} has already filled it")]
    Filled { name: String, writer: String },
}

impl Reference {
    fn new(columns: Vec<(String, DataType)>, arrays: Vec<ArrayRef>) -> Self {
        Self {
            columns,
            arrays,
            indexes: Mutex::default(),
        }
    }

    pub fn rows(&self) -> usize {
        self.arrays.first().map_or(0, |array| array.len())
    }

    pub fn index(&self, positions: &[usize]) -> Result<Arc<Index>, Fault> {
        let mut indexes = lock(&self.indexes);
        if let Some(index) = indexes.get(positions) {
            return Ok(index.clone());
        }
        if self.rows() >= u32::MAX as usize {
            return Err(ReferenceError::TooLarge.into());
        }
        let keys: Vec<_> = positions
            .iter()
            .map(|&at| self.arrays[at].clone())
            .collect();
        let index = Arc::new(Index::new(&keys)?);
        indexes.insert(positions.to_vec(), index.clone());
        Ok(index)
    }
}

/// A name in the same letter case is preferred.
pub fn position(columns: &[(String, DataType)], name: &str) -> Result<usize, ReferenceError> {
    let mut names = columns.iter().map(|(name, _)| name);
    let exact = names.clone().position(|own| own == name);
    let found = exact.or_else(|| names.position(|own| same_name(own, name)));
    found.ok_or_else(|| ReferenceError::NoColumn(name.to_owned()))
}

/// SSIS's warning, if the index calls for it.
pub fn check_duplicates(index: &Index, name: &str, fails: bool) -> Result<Option<Note>, Fault> {
    match (index.has_duplicates(), fails) {
        (false, _) => Ok(None),
        (true, true) => Err(ReferenceError::Duplicates.into()),
        (true, false) => Ok(Some(Note {
            code: Some(codes::DUPLICATE_KEYS),
            ..Note::warning(format!(
                "The {name} encountered duplicate reference key values when caching reference \
                 data. The first row with each key is used."
            ))
        })),
    }
}

/// The same values, holding on to none of the text that they were cut from.
pub fn compact(array: &ArrayRef) -> ArrayRef {
    match (array.as_string_view_opt(), array.as_binary_view_opt()) {
        (Some(texts), _) => Arc::new(texts.gc()),
        (_, Some(bytes)) => Arc::new(bytes.gc()),
        _ => array.clone(),
    }
}
