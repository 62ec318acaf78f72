//! Rows that a component keeps back.
//!
//! They are held as records of a key and a payload. So they are compared, moved and spilled as plain
//! bytes, while encoding and decoding them is done on every core.

mod codec;
mod keys;
mod merging;
mod order;
mod page;
mod shelf;
mod sorted_inputs;
mod sorter;
mod texts;

pub use codec::{Codec, Encoded};
pub use keys::{Keys, Purpose};
pub use merging::Combine;
pub use page::{Page, Record};
pub use shelf::{Queue, Shelf, Stored};
pub use sorted_inputs::{Heads, MergeKeys};
pub use sorter::Sorter;
