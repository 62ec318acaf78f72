//! Azure Storage, and the file formats of a data lake, on Arrow. Nothing here knows of packages.
//!
//! Every call blocks, so none may be made inside an asynchronous runtime. Data Lake Storage Gen2
//! is reached through its account's Blob endpoint.

mod account;
mod compression;
mod container;
mod download;
mod error;
mod table;
mod transport;
mod upload;

pub use account::{Account, AccountError};
pub use compression::{Compression, Compressor};
pub use container::{Container, Entry, Listing};
pub use download::Download;
pub use error::Error;
pub use table::{Format, FormatError, Prepared, TableReader, TableWriter, Temporal, Values};
pub use upload::Upload;
