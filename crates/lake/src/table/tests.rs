//! The libraries read back what is written here.

use std::fs::File;
use std::io::{Read, Seek};
use std::ops::Range;
use std::sync::Arc;

use ::parquet::arrow::ArrowWriter;
use ::parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use ::parquet::file::properties::WriterProperties;
use ::parquet::file::statistics::Statistics;
use arrow_array::{ArrayRef, BooleanArray, Float64Array, Int64Array, RecordBatch, StringViewArray};
use arrow_cast::cast;
use arrow_schema::DataType;
use arrow_select::concat::{concat, concat_batches};

use super::{Format, TableReader, Values};
use crate::Compression;

/// Values that all differ, that repeat, that come in runs, and none at all.
fn table(rows: Range<i64>, types: &[DataType]) -> RecordBatch {
    let scattered = |row: i64| row * 7919 % 100_003 - 50_000;
    let patterns: [&dyn Fn(i64) -> Option<i64>; 4] = [
        &|row| Some(scattered(row)),
        &|row| (row % 7 > 0).then(|| scattered(row) % 300),
        &|row| (row > 3000).then_some(row / 700),
        &|_| None,
    ];
    let columns = patterns.iter().flat_map(|pattern| {
        let values: Vec<_> = rows.clone().map(pattern).collect();
        types.iter().map(move |own| column(&values, own))
    });
    let columns = (0..)
        .zip(columns)
        .map(|(at, own)| (format!("c{at}"), own, true));
    RecordBatch::try_from_iter_with_nullable(columns).unwrap()
}

fn column(values: &[Option<i64>], data_type: &DataType) -> ArrayRef {
    let each = values.iter();
    let text = |own: i64| format!("{own:é>0$}", own.unsigned_abs() as usize % 9);
    let array: ArrayRef = match data_type {
        DataType::Boolean => Arc::new(BooleanArray::from_iter(
            each.map(|own| Some((*own)? % 2 == 0)),
        )),
        DataType::Utf8View => Arc::new(StringViewArray::from_iter(each.map(|own| own.map(text)))),
        DataType::UInt32 => {
            let wrapped = each.map(|own| Some(i64::from((*own)? as u32)));
            Arc::new(Int64Array::from_iter(wrapped))
        }
        _ => Arc::new(Int64Array::from(values.to_vec())),
    };
    cast(&array, data_type).unwrap()
}

/// In batches of these lengths in turn, so many of which are prepared before any is written.
fn written(
    (format, compression): (Format, Compression),
    table: &RecordBatch,
    lengths: &[usize],
    ahead: usize,
) -> File {
    let file = tempfile::tempfile().unwrap();
    let writer = format.writer(compression, &table.schema(), file.try_clone().unwrap());
    let (writer, mut start) = (writer.unwrap(), 0);
    let batches = lengths.iter().cycle().map_while(|&length| {
        let batch = table.slice(start, length.min(table.num_rows() - start));
        start += batch.num_rows();
        (batch.num_rows() > 0).then_some(batch)
    });
    for batches in batches.collect::<Vec<_>>().chunks(ahead) {
        let prepared = batches.iter().map(|own| writer.prepare(own.clone()));
        for write in prepared.collect::<Vec<_>>() {
            write.unwrap()().unwrap();
        }
    }
    writer.finish().unwrap();
    file
}

fn read_parquet(file: File) -> (RecordBatch, Vec<Vec<Statistics>>) {
    let builder = ParquetRecordBatchReaderBuilder::try_new(file).unwrap();
    let statistics = builder.metadata().row_groups().iter().map(|group| {
        let chunks = group.columns().iter();
        chunks
            .map(|own| own.statistics().unwrap().clone())
            .collect()
    });
    let (schema, statistics) = (builder.schema().clone(), statistics.collect());
    let batches: Vec<_> = builder.build().unwrap().map(Result::unwrap).collect();
    (concat_batches(&schema, &batches).unwrap(), statistics)
}

fn assert_same_values(found: &[ArrayRef], table: &RecordBatch) {
    assert_eq!(found.len(), table.num_columns());
    for (at, (found, expected)) in found.iter().zip(table.columns()).enumerate() {
        let found = cast(found, expected.data_type()).unwrap();
        assert!(*found == **expected, "column {at}");
    }
}

fn assert_same_statistics(found: &[Statistics], table: &RecordBatch) {
    let file = tempfile::tempfile().unwrap();
    let properties = WriterProperties::builder().set_dictionary_enabled(false);
    let properties = Some(properties.build());
    let mut writer = ArrowWriter::try_new(&file, table.schema(), properties).unwrap();
    writer.write(table).unwrap();
    let metadata = writer.close().unwrap();
    let facts = |own: &Statistics| {
        let bounds = [own.min_bytes_opt(), own.max_bytes_opt()];
        (bounds.map(|own| own.map(Vec::from)), own.null_count_opt())
    };
    for (found, chunk) in found.iter().zip(metadata.row_group(0).columns()) {
        let expected = chunk.statistics().unwrap();
        assert_eq!(facts(found), facts(expected), "{}", chunk.column_path());
    }
}

const SNAPPY: (Format, Compression) = (Format::Parquet, Compression::None);

#[test]
fn parquet_has_the_values_and_the_statistics_that_the_library_would_write() {
    let types = [
        DataType::Boolean,
        DataType::Int16,
        DataType::UInt32,
        DataType::Int64,
        DataType::Float32,
        DataType::Decimal128(9, 2),
        DataType::Decimal128(18, 2),
        DataType::Decimal128(19, 4),
        DataType::Decimal128(38, 30),
        DataType::Utf8View,
    ];
    let table = table(0..25_000, &types);
    let lengths = [3001, 5, 1, 256, 200];
    let (found, statistics) = read_parquet(written(SNAPPY, &table, &lengths, 3));
    assert_same_values(found.columns(), &table);
    assert_same_statistics(&statistics[0], &table);
}

#[test]
fn parquet_does_not_depend_on_how_far_ahead_batches_are_encoded() {
    let table = table(0..560_000, &[DataType::Int32]);
    let [mut one, mut other] = [1, 7].map(|ahead| written(SNAPPY, &table, &[4000], ahead));
    let bytes = |file: &mut File| {
        let mut bytes = Vec::new();
        file.rewind().unwrap();
        file.read_to_end(&mut bytes).unwrap();
        bytes
    };
    assert!(bytes(&mut one) == bytes(&mut other));
    let (found, statistics) = read_parquet(one);
    assert_same_values(found.columns(), &table);
    assert_same_statistics(&statistics[1], &table.slice(528_000, 32_000));
}

#[test]
fn parquet_leaves_out_bounds_that_are_no_numbers_or_too_long() {
    let floats = |values: [f64; 2]| Arc::new(Float64Array::from(values.to_vec())) as ArrayRef;
    let texts = StringViewArray::from(vec!["a".to_owned(), "b".repeat(5000)]);
    let table = RecordBatch::try_from_iter_with_nullable([
        ("some", floats([f64::NAN, 0.0]), true),
        ("none", floats([f64::NAN; 2]), true),
        ("long", Arc::new(texts), true),
    ]);
    let table = table.unwrap();
    let (found, statistics) = read_parquet(written(SNAPPY, &table, &[2], 1));
    assert_same_values(found.columns(), &table);
    assert_same_statistics(&statistics[0][..2], &table);
    assert_eq!(statistics[0][2].min_bytes_opt(), None);
}

#[test]
fn every_format_joins_batches_of_any_length() {
    let types = [DataType::Boolean, DataType::Int64, DataType::Utf8View];
    let table = table(0..6000, &types);
    let schema = table.schema();
    let names: Vec<_> = schema.fields().iter().map(|own| &**own.name()).collect();
    for format in [Format::Avro, Format::Orc, Format::Parquet] {
        for lengths in [&[1001, 3, 90][..], &[70]] {
            let file = written((format, Compression::Gzip), &table, lengths, 2);
            let mut reader = TableReader::open(format, file, &names, 4096).unwrap();
            let batches = std::iter::from_fn(|| reader.next_batch().unwrap());
            let batches: Vec<_> = batches.map(|(_, columns)| columns).collect();
            let column = |at: usize| {
                let pieces = batches.iter().filter_map(|columns| match &columns[at] {
                    Values::Plain(array) => Some(&**array),
                    Values::Temporal(..) => None,
                });
                concat(&pieces.collect::<Vec<_>>()).unwrap()
            };
            assert_same_values(&Vec::from_iter((0..names.len()).map(column)), &table);
        }
    }
}

#[test]
fn parquet_reports_a_row_group_that_could_not_be_written() {
    struct FailingOnce(bool);
    impl std::io::Write for FailingOnce {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            match std::mem::take(&mut self.0) {
                true => Err(std::io::Error::other("the disk is full")),
                false => Ok(bytes.len()),
            }
        }

        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }
    let table = table(0..530_000, &[DataType::Int32]);
    let writer = Format::Parquet.writer(Compression::None, &table.schema(), FailingOnce(true));
    let writer = writer.unwrap();
    writer.prepare(table).unwrap()().unwrap();
    let error = writer.finish().unwrap_err().to_string();
    assert!(error.contains("the disk is full"), "{error}");
}
