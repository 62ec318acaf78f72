use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, TimestampMicrosecondType, TimestampNanosecondType};
use arrow_array::{Array, ArrayRef, Decimal128Array, RecordBatch};
use arrow_schema::{ArrowError, DataType, Field, Schema, SchemaRef, TimeUnit};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use parquet::basic::Type;

use super::{Format, FormatError, Temporal, Values};

type Batches = Box<dyn Iterator<Item = Result<RecordBatch, ArrowError>> + Send>;

/// Some of a file's columns, a batch at a time.
pub struct TableReader {
    /// As the file spells them.
    names: Vec<String>,
    batches: Batches,
    /// Columns of timestamps that the library reads in a form of its own.
    wide: Vec<String>,
    /// Parquet's INT96 columns again. In nanoseconds they wrap around outside the years 1677 to
    /// 2262, and in microseconds they lose digits, so both are read.
    nanoseconds: Option<Batches>,
}

impl TableReader {
    pub fn open(
        format: Format,
        mut file: File,
        columns: &[&str],
        batch_rows: usize,
    ) -> Result<Self, FormatError> {
        file.rewind()?;
        match format {
            Format::Avro => Self::avro(file, columns, batch_rows),
            Format::Orc => Self::orc(file, columns, batch_rows),
            Format::Parquet => Self::parquet(file, columns, batch_rows),
        }
    }

    /// The number of rows, and the columns in the order in which they were asked for.
    pub fn next_batch(&mut self) -> Result<Option<(usize, Vec<Values>)>, FormatError> {
        let Some(batch) = self.batches.next().transpose()? else {
            return Ok(None);
        };
        let fine = self.nanoseconds.as_mut().and_then(Iterator::next);
        let fine = fine.transpose()?;
        let columns = self.names.iter().map(|name| {
            let array = column(&batch, name)?;
            let timestamps = match &fine {
                _ if !self.wide.contains(name) => return Ok(Values::of(array)?),
                Some(fine) => unwrapped(array, column(fine, name)?),
                None => orc_timestamps(array, name)?,
            };
            Ok(Values::Temporal(Temporal::Timestamp, timestamps))
        });
        let columns = columns.collect::<Result<_, FormatError>>()?;
        Ok(Some((batch.num_rows(), columns)))
    }

    fn avro(mut file: File, columns: &[&str], batch_rows: usize) -> Result<Self, FormatError> {
        let mut last = [0; 16];
        file.seek(SeekFrom::End(-16))
            .map_err(|_| FormatError::CutOff)?;
        file.read_exact(&mut last)?;
        file.rewind()?;
        let builder = arrow_avro::reader::ReaderBuilder::new().with_batch_size(batch_rows);
        let reader = builder.build(BufReader::new(file))?;
        // The library takes the end of the input for the end of the rows, wherever it comes.
        if last != reader.avro_header().sync() {
            return Err(FormatError::CutOff);
        }
        Ok(Self {
            names: find(&reader.schema(), columns)?,
            batches: Box::new(reader),
            wide: Vec::new(),
            nanoseconds: None,
        })
    }

    fn orc(file: File, columns: &[&str], batch_rows: usize) -> Result<Self, FormatError> {
        let builder = orc_rust::ArrowReaderBuilder::try_new(file)?;
        let names = find(&builder.schema(), columns)?;
        let root = builder.file_metadata().root_data_type();
        let mask = orc_rust::projection::ProjectionMask::named_roots(root, &names);
        let builder = builder.with_projection(mask).with_batch_size(batch_rows);
        let schema = builder.schema();
        let fields = schema.fields().iter();
        let wide = fields.filter(|field| matches!(field.data_type(), DataType::Timestamp(..)));
        let wide: Vec<_> = wide.map(|field| field.name().clone()).collect();
        let schema = retyped(&schema, |field| {
            (wide.contains(field.name())).then_some(DataType::Decimal128(38, 9))
        });
        Ok(Self {
            names,
            batches: Box::new(builder.with_schema(schema).build()),
            wide,
            nanoseconds: None,
        })
    }

    fn parquet(file: File, columns: &[&str], batch_rows: usize) -> Result<Self, FormatError> {
        let open = |options| -> Result<_, FormatError> {
            let file = file.try_clone()?;
            Ok(ParquetRecordBatchReaderBuilder::try_new_with_options(
                file, options,
            )?)
        };
        let read = |builder: ParquetRecordBatchReaderBuilder<File>, names: &[String]| {
            let places = names.iter().flat_map(|own| builder.schema().index_of(own));
            let mask = ProjectionMask::roots(builder.parquet_schema(), places);
            let builder = builder.with_projection(mask).with_batch_size(batch_rows);
            builder.build().map(|own| Box::new(own) as Batches)
        };
        let plain = open(ArrowReaderOptions::new().with_skip_arrow_metadata(true))?;
        let names = find(plain.schema(), columns)?;
        let leaves = plain.parquet_schema().columns().iter();
        let wide = leaves.filter(|leaf| leaf.physical_type() == Type::INT96);
        let wide = wide.map(|leaf| leaf.path().string());
        let wide: Vec<_> = wide.filter(|name| names.contains(name)).collect();
        let coarse = DataType::Timestamp(TimeUnit::Microsecond, None);
        let schema = retyped(plain.schema(), |field| match field.data_type() {
            _ if wide.contains(field.name()) => Some(coarse.clone()),
            // Text then stays in its page or its dictionary, and is not copied for each row.
            DataType::Utf8 => Some(DataType::Utf8View),
            _ => None,
        });
        let batches = read(open(ArrowReaderOptions::new().with_schema(schema))?, &names)?;
        let nanoseconds = (!wide.is_empty()).then(|| read(plain, &wide)).transpose()?;
        Ok(Self {
            names,
            batches,
            wide,
            nanoseconds,
        })
    }
}

/// A name in another letter case will do if only one column has it. Hive makes every name small.
fn find(schema: &Schema, columns: &[&str]) -> Result<Vec<String>, FormatError> {
    let find_one = |&name: &&str| {
        let fields = schema.fields().iter();
        let mut alike = fields.filter(|own| own.name().to_lowercase() == name.to_lowercase());
        let only = alike.next().filter(|_| alike.next().is_none());
        let field = schema.field_with_name(name).ok().or(only.map(|own| &**own));
        match field {
            None => Err(FormatError::NoColumn(name.to_owned())),
            Some(field) if field.data_type().is_nested() => Err(FormatError::Nested(name.into())),
            Some(field) => Ok(field.name().clone()),
        }
    };
    columns.iter().map(find_one).collect()
}

fn column<'a>(batch: &'a RecordBatch, name: &str) -> Result<&'a ArrayRef, FormatError> {
    let found = batch.column_by_name(name);
    found.ok_or_else(|| FormatError::NoColumn(name.to_owned()))
}

fn retyped(schema: &Schema, new_type: impl Fn(&Field) -> Option<DataType>) -> SchemaRef {
    let fields = schema.fields().iter().map(|field| match new_type(field) {
        Some(data_type) => Field::clone(field).with_data_type(data_type),
        None => Field::clone(field),
    });
    Arc::new(Schema::new(fields.collect::<Vec<Field>>()))
}

/// pyarrow gives a time before 1970 a negative fraction, which the library takes for unsigned. The
/// power of two that this adds shows in the last digits.
fn orc_timestamps(array: &ArrayRef, name: &str) -> Result<Decimal128Array, FormatError> {
    let timestamps = array.as_primitive::<Decimal128Type>();
    match timestamps.iter().flatten().all(|own| own % 100 == 0) {
        true => Ok(timestamps.clone()),
        false => Err(FormatError::OrcFraction(name.to_owned())),
    }
}

fn unwrapped(coarse: &ArrayRef, fine: &ArrayRef) -> Decimal128Array {
    let coarse = coarse.as_primitive::<TimestampMicrosecondType>();
    let fine = fine.as_primitive::<TimestampNanosecondType>();
    let pairs = coarse.values().iter().zip(fine.values());
    let values = pairs.map(|(&micros, &nanos)| {
        i128::from(micros) * 1000 + i128::from(nanos.wrapping_sub(micros.wrapping_mul(1000)))
    });
    Decimal128Array::new(values.collect(), coarse.nulls().cloned())
}
