//! The formats whose files know their own columns.

mod avro;
mod orc;
mod parquet;
mod read;
#[cfg(test)]
mod tests;
mod values;
mod write;

pub use read::TableReader;
pub use values::{Temporal, Values};
pub use write::{Prepared, TableWriter};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Avro,
    Orc,
    Parquet,
}

#[derive(Debug, thiserror::Error)]
pub enum FormatError {
    #[error("it has no column \"{0}\"")]
    NoColumn(String),
    #[error("its column \"{0}\" holds lists, maps or records, which a data flow cannot")]
    Nested(String),
    #[error("it ends in the middle of a block; check that it was delivered whole")]
    CutOff,
    #[error(
        "its column \"{0}\" has a time that is finer than 100 ns, or is one of pyarrow's before 1970 \
         with a fraction of a second; neither can be read from ORC, so deliver it as Parquet"
    )]
    OrcFraction(String),
    #[error("ORC cannot hold a fraction of the second 1969-12-31 23:59:59; write Parquet")]
    OrcLastSecond,
    #[error("{0:?} cannot be compressed with BZIP2; choose GZIP")]
    Bzip2(Format),
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Arrow(#[from] arrow_schema::ArrowError),
    #[error(transparent)]
    Avro(#[from] arrow_avro::errors::AvroError),
    #[error(transparent)]
    Orc(#[from] orc_rust::error::OrcError),
    #[error(transparent)]
    Parquet(#[from] ::parquet::errors::ParquetError),
}

impl Format {
    /// Avro allows few names, and its library would change any other without a word.
    pub fn allows_name(self, name: &str) -> bool {
        let is_plain = |own: char| own.is_ascii_alphanumeric() || own == '_';
        let starts_well = name.starts_with(|own: char| !own.is_ascii_digit());
        self != Self::Avro || (starts_well && name.chars().all(is_plain))
    }
}
