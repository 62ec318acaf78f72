//! SSIS's data types, conversions and expression language, on Arrow.
//!
//! An expression goes through three steps. [`parse`] reads its text. [`Expression::check`] binds
//! its names and gives it a type; everything that can be refused is refused by then.
//! [`Checked::evaluate`] computes it for a batch of rows, and [`Checked::evaluate_scalar`] for
//! variables alone, by the same code.
//!
//! A [`Conversion`] turns a column of one [`DataType`] into another, and reads and writes the text
//! of flat files. Neither it nor an evaluation stops at a bad row: both give an [`Outcome`] that
//! lists the rows that failed, so that a component can fail, ignore or redirect each.

mod check;
mod checked;
mod code_page;
mod collation;
mod convert;
mod data_type;
mod error;
mod exact;
mod family;
mod float;
pub mod forms;
mod functions;
mod kernel;
mod locale;
mod outcome;
mod plan;
mod rows;
mod scalar;
mod syntax;
mod text_buffer;
mod text_column;
mod ticks;

pub use check::{MAX_COLUMN_TEXT, MAX_TEXT};
pub use checked::{Binding, Checked, Inputs, Reference};
pub use code_page::{ByteTable, encoding_of};
pub use collation::{KeyScratch, TextKeys};
pub use convert::{Conversion, ReadOptions};
pub use data_type::{DataType, Facets, TypeError};
pub use error::{ConversionError, ExpressionError, Problem};
pub use locale::Locale;
pub use outcome::{Cause, Outcome, RowFailure};
pub use scalar::Scalar;
pub use syntax::{Expression, MAX_DEPTH, MAX_LENGTH, Name, parse, parse_assignment};
pub use text_column::{INLINE_BYTES, SharedText, TextColumn};
