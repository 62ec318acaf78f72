//! A page's bytes: which rows have a value, and then the values or their numbers.

use std::io::Write;

use arrow_array::{Array, ArrayRef, BooleanArray};
use arrow_buffer::BooleanBuffer;
use arrow_schema::ArrowError;
use arrow_select::filter::filter;
use bytes::Bytes;
use flate2::write::GzEncoder;
use parquet::basic::{Compression, Encoding, GzipLevel};
use parquet::column::page::{CompressedPage, Page};
use parquet::errors::ParquetError;
use parquet::schema::types::ColumnDescriptor;

use super::super::FormatError;
use super::plain;

/// Each stretch of so many numbers is one run: of one number repeated, or packed. It is a multiple
/// of eight, as a packed run must be.
const STRETCH: usize = 256;

#[derive(Clone, Copy)]
pub enum Codec {
    Snappy,
    Gzip,
}

/// Compresses pages, with memory that it keeps from one to the next.
pub struct Packer {
    pub codec: Codec,
    snappy: snap::raw::Encoder,
    scratch: Vec<u8>,
}

pub struct Rows {
    pub count: usize,
    /// `None` if all are.
    present: Option<BooleanBuffer>,
    /// Those that are present, as [`plain::write`] takes them.
    pub values: ArrayRef,
}

impl Rows {
    pub fn new(array: &ArrayRef, leaf: &ColumnDescriptor) -> Result<Self, ArrowError> {
        let nulls = array.nulls().filter(|nulls| nulls.null_count() > 0);
        let present = nulls.map(|nulls| nulls.inner().clone());
        let values = match &present {
            Some(present) => filter(array, &BooleanArray::from(present.clone()))?,
            None => array.clone(),
        };
        Ok(Self {
            count: array.len(),
            present,
            values: plain::physical(&values, leaf)?,
        })
    }

    /// The start of a page: the definition levels behind their length.
    pub fn levels(&self) -> Vec<u8> {
        let mut body = vec![0; 4];
        match &self.present {
            None => repeated(1, self.count, 1, &mut body),
            Some(present) => {
                varint(self.count.div_ceil(8) << 1 | 1, &mut body);
                plain::write_bits(present, &mut body);
            }
        }
        let length = body.len() as u32 - 4;
        body[..4].copy_from_slice(&length.to_le_bytes());
        body
    }

    pub fn numbered(
        &self,
        numbers: &[u32],
        packer: &mut Packer,
    ) -> Result<CompressedPage, FormatError> {
        let mut body = self.levels();
        let width = numbers.iter().fold(1, |all, own| all | own).ilog2() as usize + 1;
        body.reserve(numbers.len() * (width + 1) / 8 + 64);
        body.push(width as u8);
        for stretch in numbers.chunks(STRETCH) {
            match stretch.iter().all(|&own| own == stretch[0]) {
                true => repeated(stretch[0], stretch.len(), width, &mut body),
                false => packed(stretch, width, &mut body),
            }
        }
        packer.data_page(&body, self.count, Encoding::RLE_DICTIONARY)
    }
}

impl Packer {
    pub fn new(codec: Codec) -> Self {
        Self {
            codec,
            snappy: snap::raw::Encoder::new(),
            scratch: Vec::new(),
        }
    }

    pub fn data_page(
        &mut self,
        body: &[u8],
        rows: usize,
        encoding: Encoding,
    ) -> Result<CompressedPage, FormatError> {
        let page = Page::DataPage {
            buf: self.compress(body)?,
            num_values: rows as u32,
            encoding,
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        };
        Ok(CompressedPage::new(page, body.len()))
    }

    pub fn dictionary_page(
        &mut self,
        body: &[u8],
        count: usize,
    ) -> Result<CompressedPage, FormatError> {
        let page = Page::DictionaryPage {
            buf: self.compress(body)?,
            num_values: count as u32,
            encoding: Encoding::PLAIN,
            is_sorted: false,
        };
        Ok(CompressedPage::new(page, body.len()))
    }

    fn compress(&mut self, body: &[u8]) -> Result<Bytes, FormatError> {
        let compressed = match self.codec {
            Codec::Snappy => {
                let most = snap::raw::max_compress_len(body.len());
                self.scratch.resize(self.scratch.len().max(most), 0);
                let length = self.snappy.compress(body, &mut self.scratch);
                let length = length.map_err(|error| ParquetError::External(error.into()))?;
                self.scratch[..length].to_vec()
            }
            Codec::Gzip => {
                let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::default());
                encoder.write_all(body)?;
                encoder.finish()?
            }
        };
        Ok(compressed.into())
    }
}

impl From<Codec> for Compression {
    fn from(codec: Codec) -> Self {
        match codec {
            Codec::Snappy => Self::SNAPPY,
            Codec::Gzip => Self::GZIP(GzipLevel::default()),
        }
    }
}

fn repeated(number: u32, count: usize, width: usize, body: &mut Vec<u8>) {
    varint(count << 1, body);
    body.extend_from_slice(&number.to_le_bytes()[..width.div_ceil(8)]);
}

/// Eight numbers of up to 16 bits make `width` bytes.
fn packed(numbers: &[u32], width: usize, body: &mut Vec<u8>) {
    let eights = numbers.len().div_ceil(8);
    varint(eights << 1 | 1, body);
    let half =
        |four: &[u32]| (four.iter().rev()).fold(0, |all, &own| all << width | u64::from(own));
    let (whole, rest) = numbers.as_chunks::<8>();
    let mut last = [0; 8];
    last[..rest.len()].copy_from_slice(rest);
    // Each is written as 16 bytes, of which the next covers the surplus.
    let mut bytes = [0; 2 * STRETCH + 16];
    for (at, eight) in whole.iter().chain([&last]).enumerate() {
        let bits = u128::from(half(&eight[4..])) << (4 * width) | u128::from(half(&eight[..4]));
        bytes[at * width..][..16].copy_from_slice(&bits.to_le_bytes());
    }
    body.extend_from_slice(&bytes[..eights * width]);
}

fn varint(value: usize, body: &mut Vec<u8>) {
    prost::encoding::encode_varint(value as u64, body);
}
