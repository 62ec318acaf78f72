//! Flat files as bytes: rows and fields in, rows and fields out.
//!
//! Nothing here knows of packages or of column types. A file is decoded to UTF-8 first, so one
//! scanner serves every code page.

mod block;
mod charset;
mod field;
mod grammar;
mod header;
mod layout;
mod marks;
mod problem;
mod reader;
mod regular;
mod scanner;
mod spares;
mod staged;
#[cfg(test)]
mod tests;
mod window;
mod write_back;
mod writer;

pub use block::Block;
pub use charset::{Charset, OtherMark};
pub use layout::{Column, Dialect, End, Layout, LayoutError};
pub use problem::ReadError;
pub use reader::Reader;
pub use spares::Spares;
pub use staged::{StagedFile, WriteMode};
pub use writer::{Unwritable, Writer};
