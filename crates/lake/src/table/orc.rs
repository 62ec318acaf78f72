//! Writes ORC. The library's own writer has no decimals, and panics on some runs of integers.
//!
//! Every stream is in the format's plainest encoding, and zlib takes out what repeats.

use std::io::{self, Write};
use std::mem;
use std::sync::Mutex;

use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, Float32Type, Float64Type, Int8Type, Int64Type};
use arrow_array::{Array, ArrayRef, RecordBatch};
use arrow_cast::cast;
use arrow_schema::{ArrowError, DataType, Field, Schema};
use flate2::write::DeflateEncoder;
use host::lock;
use orc_rust::proto::stream::Kind as Stream;
use orc_rust::proto::r#type::Kind;
use orc_rust::proto::{self, column_encoding};
use prost::Message;

use super::write::{Encoder, GROUP_BYTES, Output};
use super::{FormatError, Values};

const MAGIC: &str = "ORC";
const CHUNK_BYTES: usize = 256 << 10;
/// The most values that one header can announce.
const MOST_LITERALS: usize = 128;
const SECOND: i128 = 1_000_000_000;
/// 2015-01-01, from which timestamps count their seconds.
const EPOCH_SECONDS: i128 = 1_420_070_400;
/// Says that none of the known writers' faults need be allowed for.
const OTHER_WRITER: u32 = u32::MAX;

pub struct OrcWriter(Mutex<File>);

struct File {
    output: Output,
    types: Vec<proto::Type>,
    /// The rows that are not in a stripe yet.
    waiting: Part,
    stripes: Vec<proto::StripeInformation>,
    length: u64,
}

#[derive(Default)]
pub struct Part {
    columns: Vec<Column>,
    rows: u64,
    /// Before compression, which is what a reader must hold.
    bytes: usize,
}

#[derive(Default)]
struct Column {
    present: Vec<bool>,
    /// A Boolean column's values, which cannot be packed until the stripe ends.
    flags: Vec<bool>,
    /// Compressed, as is `second`. Chunks are independent, so each batch has its own.
    data: Vec<u8>,
    /// Lengths, scales or fractions of a second.
    second: Vec<u8>,
}

impl OrcWriter {
    pub fn new(mut output: Output, schema: &Schema) -> Result<Self, FormatError> {
        let fields = schema.fields();
        let mut types = vec![proto::Type {
            kind: Some(Kind::Struct.into()),
            subtypes: (1..=fields.len() as u32).collect(),
            field_names: fields.iter().map(|field| field.name().clone()).collect(),
            ..Default::default()
        }];
        for field in fields {
            types.push(type_of(field)?);
        }
        output.write_all(MAGIC.as_bytes())?;
        Ok(Self(Mutex::new(File {
            output,
            types,
            waiting: Part::default(),
            stripes: Vec::new(),
            length: MAGIC.len() as u64,
        })))
    }
}

impl Encoder for OrcWriter {
    type Part = Part;

    fn encode(&self, batch: &RecordBatch) -> Result<Part, FormatError> {
        let (mut part, mut deflater) = (Part::default(), deflater());
        part.rows = batch.num_rows() as u64;
        for array in batch.columns() {
            let mut column = Column::default();
            column.push(array)?;
            part.bytes += column.present.len() + column.flags.len();
            for stream in [&mut column.data, &mut column.second] {
                part.bytes += stream.len();
                *stream = compressed(stream, &mut deflater)?;
            }
            part.columns.push(column);
        }
        Ok(part)
    }

    fn append(&self, part: Part) -> Result<(), FormatError> {
        let mut file = lock(&self.0);
        let waiting = &mut file.waiting;
        (waiting.columns).resize_with(part.columns.len(), Column::default);
        for (column, added) in waiting.columns.iter_mut().zip(part.columns) {
            column.present.extend(added.present);
            column.flags.extend(added.flags);
            column.data.extend(added.data);
            column.second.extend(added.second);
        }
        waiting.rows += part.rows;
        waiting.bytes += part.bytes;
        if waiting.bytes > GROUP_BYTES {
            file.end_stripe()?;
        }
        Ok(())
    }

    fn finish(&self) -> Result<(), FormatError> {
        Ok(lock(&self.0).finish()?)
    }
}

impl File {
    fn end_stripe(&mut self) -> io::Result<()> {
        let Part { columns, rows, .. } = mem::take(&mut self.waiting);
        if rows == 0 {
            return Ok(());
        }
        let (offset, mut streams) = (self.length, Vec::new());
        for (number, column) in (1..).zip(columns) {
            for (kind, bytes) in column.streams(self.types[number].kind())? {
                streams.push(proto::Stream {
                    kind: Some(kind.into()),
                    column: Some(number as u32),
                    length: Some(self.put(&bytes)?),
                });
            }
        }
        let direct = |_| proto::ColumnEncoding {
            kind: Some(column_encoding::Kind::Direct.into()),
            ..Default::default()
        };
        let footer = proto::StripeFooter {
            streams,
            columns: (0..self.types.len()).map(direct).collect(),
            writer_timezone: Some("UTC".to_owned()),
            ..Default::default()
        };
        let stripe = proto::StripeInformation {
            offset: Some(offset),
            index_length: Some(0),
            data_length: Some(self.length - offset),
            footer_length: Some(self.put_message(&footer)?),
            number_of_rows: Some(rows),
            ..Default::default()
        };
        self.stripes.push(stripe);
        Ok(())
    }

    fn finish(&mut self) -> io::Result<()> {
        self.end_stripe()?;
        let footer = proto::Footer {
            header_length: Some(MAGIC.len() as u64),
            content_length: Some(self.length),
            number_of_rows: Some(self.stripes.iter().flat_map(|own| own.number_of_rows).sum()),
            stripes: mem::take(&mut self.stripes),
            types: mem::take(&mut self.types),
            writer: Some(OTHER_WRITER),
            ..Default::default()
        };
        let postscript = proto::PostScript {
            footer_length: Some(self.put_message(&footer)?),
            compression: Some(proto::CompressionKind::Zlib.into()),
            compression_block_size: Some(CHUNK_BYTES as u64),
            version: vec![0, 12],
            metadata_length: Some(0),
            writer_version: Some(OTHER_WRITER),
            magic: Some(MAGIC.to_owned()),
            ..Default::default()
        };
        let mut last = postscript.encode_to_vec();
        last.push(last.len() as u8);
        self.output.write_all(&last)
    }

    /// Gives the length in the file.
    fn put(&mut self, bytes: &[u8]) -> io::Result<u64> {
        self.output.write_all(bytes)?;
        self.length += bytes.len() as u64;
        Ok(bytes.len() as u64)
    }

    fn put_message(&mut self, message: &impl Message) -> io::Result<u64> {
        self.put(&compressed(&message.encode_to_vec(), &mut deflater())?)
    }
}

fn deflater() -> DeflateEncoder<Vec<u8>> {
    DeflateEncoder::new(Vec::new(), flate2::Compression::new(3))
}

fn compressed(bytes: &[u8], deflater: &mut DeflateEncoder<Vec<u8>>) -> io::Result<Vec<u8>> {
    let mut chunks = Vec::new();
    for chunk in bytes.chunks(CHUNK_BYTES) {
        deflater.write_all(chunk)?;
        let packed = deflater.reset(Vec::new())?;
        let is_plain = packed.len() >= chunk.len();
        let body = if is_plain { chunk } else { &packed[..] };
        let header = (body.len() << 1) | usize::from(is_plain);
        chunks.extend_from_slice(&header.to_le_bytes()[..3]);
        chunks.extend_from_slice(body);
    }
    Ok(chunks)
}

impl Column {
    fn push(&mut self, array: &ArrayRef) -> Result<(), FormatError> {
        let present = (0..array.len()).map(|row| array.is_valid(row));
        self.present.extend(present);
        let Self { data, second, .. } = self;
        match array.data_type() {
            DataType::Boolean => self.flags.extend(array.as_boolean().iter().flatten()),
            DataType::Int8 => {
                let values = array.as_primitive::<Int8Type>().iter().flatten();
                literals(data, values, |data, value| data.push(value as u8));
            }
            DataType::Float32 => {
                let values = array.as_primitive::<Float32Type>().iter().flatten();
                data.extend(values.flat_map(f32::to_le_bytes));
            }
            DataType::Float64 => {
                let values = array.as_primitive::<Float64Type>().iter().flatten();
                data.extend(values.flat_map(f64::to_le_bytes));
            }
            DataType::Utf8View | DataType::BinaryView => {
                let array = cast(array, &DataType::BinaryView)?;
                let values = || array.as_binary_view().iter().flatten();
                values().for_each(|value| data.extend_from_slice(value));
                literals(second, values().map(|own| own.len() as u128), unsigned);
            }
            &DataType::Decimal128(_, scale) => {
                let values = || array.as_primitive::<Decimal128Type>().iter().flatten();
                values().for_each(|value| signed(data, value));
                literals(second, values().map(|_| i128::from(scale)), signed);
            }
            DataType::Timestamp(..) => {
                if let Values::Temporal(_, times) = Values::of(array)? {
                    let parts = times.iter().flatten().map(split_time);
                    let parts = parts.collect::<Result<Vec<_>, _>>()?;
                    literals(data, parts.iter().map(|own| own.0), signed);
                    literals(second, parts.iter().map(|own| own.1 << 3), unsigned);
                }
            }
            _ => {
                let array = cast(array, &DataType::Int64)?;
                let values = array.as_primitive::<Int64Type>().iter().flatten();
                literals(data, values.map(i128::from), signed);
            }
        }
        Ok(())
    }

    fn streams(self, kind: Kind) -> io::Result<Vec<(Stream, Vec<u8>)>> {
        let packed = |flags| compressed(&bits(flags), &mut deflater());
        let mut streams = Vec::new();
        if self.present.contains(&false) {
            streams.push((Stream::Present, packed(&self.present)?));
        }
        streams.push(match kind {
            Kind::Boolean => (Stream::Data, packed(&self.flags)?),
            _ => (Stream::Data, self.data),
        });
        match kind {
            Kind::String | Kind::Binary => streams.push((Stream::Length, self.second)),
            Kind::Decimal | Kind::Timestamp => streams.push((Stream::Secondary, self.second)),
            _ => {}
        }
        Ok(streams)
    }
}

fn type_of(field: &Field) -> Result<proto::Type, ArrowError> {
    let mut own = proto::Type::default();
    let kind = match field.data_type() {
        DataType::Boolean => Kind::Boolean,
        DataType::Int8 => Kind::Byte,
        DataType::Int16 => Kind::Short,
        DataType::Int32 => Kind::Int,
        DataType::Int64 => Kind::Long,
        DataType::Float32 => Kind::Float,
        DataType::Float64 => Kind::Double,
        DataType::Utf8View => Kind::String,
        DataType::BinaryView => Kind::Binary,
        DataType::Date32 => Kind::Date,
        DataType::Timestamp(_, None) => Kind::Timestamp,
        &DataType::Decimal128(precision, scale @ 0..) => {
            own.precision = Some(precision.into());
            own.scale = Some(scale.unsigned_abs().into());
            Kind::Decimal
        }
        other => return Err(ArrowError::SchemaError(format!("ORC has no {other}"))),
    };
    own.kind = Some(kind.into());
    Ok(own)
}

/// Readers take a second off a time before 1970 that has a millisecond or more.
fn split_time(nanoseconds: i128) -> Result<(i128, u128), FormatError> {
    let (seconds, fraction) = Values::divide::<{ SECOND as i64 }>(nanoseconds);
    let is_shifted = seconds < 0 && fraction >= SECOND / 1000;
    if is_shifted && seconds == -1 {
        return Err(FormatError::OrcLastSecond);
    }
    let seconds = seconds + i128::from(is_shifted) - EPOCH_SECONDS;
    Ok((seconds, fraction.unsigned_abs()))
}

/// Groups of values, each after its negated count.
fn literals<T>(
    output: &mut Vec<u8>,
    values: impl Iterator<Item = T>,
    put: impl Fn(&mut Vec<u8>, T),
) {
    let mut header = 0;
    for (index, value) in values.enumerate() {
        if index % MOST_LITERALS == 0 {
            header = output.len();
            output.push(0);
        }
        output[header] = output[header].wrapping_sub(1);
        put(output, value);
    }
}

fn bits(flags: &[bool]) -> Vec<u8> {
    let byte = |eight: &[bool]| -> u8 {
        let places = eight.iter().enumerate();
        places.map(|(at, &flag)| u8::from(flag) << (7 - at)).sum()
    };
    let mut output = Vec::new();
    literals(&mut output, flags.chunks(8).map(byte), Vec::push);
    output
}

fn signed(output: &mut Vec<u8>, value: i128) {
    unsigned(output, ((value << 1) ^ (value >> 127)) as u128);
}

fn unsigned(output: &mut Vec<u8>, mut value: u128) {
    while value >= 0x80 {
        output.push(value as u8 | 0x80);
        value >>= 7;
    }
    output.push(value as u8);
}
