use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, new_null_array};
use arrow_row::{RowConverter, Rows, SortField};
use arrow_schema::DataType as ArrowType;
use expression::DataType;

use super::texts::{self, Unpacker};
use crate::dataflow::error::{Fault, Refusal};
use crate::dataflow::schema::Field;

/// Turns columns into a string of bytes for each row, and back. The bytes have no order.
pub struct Codec {
    /// For the columns that are not text, which come last in a row.
    converter: RowConverter,
    types: Vec<ArrowType>,
}

/// What a codec or a set of keys makes of a batch.
pub enum Encoded {
    /// There are no columns, so each row is empty.
    Empty,
    Arrow(Rows),
    /// There is one more bound than there are rows.
    WithText {
        bytes: Vec<u8>,
        bounds: Vec<usize>,
    },
}

impl Codec {
    pub fn new(types: impl IntoIterator<Item = DataType>) -> Result<Self, Refusal> {
        let types: Vec<_> = types.into_iter().map(DataType::arrow).collect();
        let others = types.iter().filter(|it| !is_text(it)).cloned();
        let converter = converter(others.map(SortField::new).collect())?;
        Ok(Self { converter, types })
    }

    pub fn of_fields(fields: &[Field<'_>]) -> Result<Self, Refusal> {
        Self::new(fields.iter().map(|field| field.data_type))
    }

    pub fn encode(&self, columns: &[ArrayRef]) -> Result<Encoded, Fault> {
        let others = columns.iter().filter(|it| !is_text(it.data_type()));
        let others = Encoded::new(&self.converter, &Vec::from_iter(others.cloned()))?;
        let texts = Vec::from_iter(columns.iter().filter_map(|it| it.as_string_view_opt()));
        if texts.is_empty() {
            return Ok(others);
        }
        let (mut bytes, mut bounds) = (Vec::new(), vec![0]);
        for row in 0..columns[0].len() {
            texts::pack(&texts, row, &mut bytes);
            bytes.extend_from_slice(others.row(row));
            bounds.push(bytes.len());
        }
        Ok(Encoded::WithText { bytes, bounds })
    }

    pub fn decode<'a>(&self, rows: impl Iterator<Item = &'a [u8]>) -> Result<Vec<ArrayRef>, Fault> {
        let rows = Vec::from_iter(rows);
        let columns = self.types.iter().filter(|it| is_text(it)).count();
        let mut texts = Unpacker::new(columns, rows.len(), rows.iter().map(|it| it.len()).sum());
        let parser = self.converter.parser();
        let others = Vec::from_iter(rows.iter().map(|row| parser.parse(texts.add(row))));
        let mut others = self.converter.convert_rows(others)?.into_iter();
        let mut texts = texts.finish()?.into_iter();
        let columns = self.types.iter().filter_map(|it| match is_text(it) {
            true => texts.next().map(|text| Arc::new(text) as ArrayRef),
            false => others.next(),
        });
        Ok(columns.collect())
    }

    /// A row with NULL in every column.
    pub fn nulls(&self) -> Result<Vec<u8>, Fault> {
        let columns = self.types.iter().map(|it| new_null_array(it, 1));
        Ok(self.encode(&columns.collect::<Vec<_>>())?.row(0).to_vec())
    }
}

impl Encoded {
    pub(super) fn new(converter: &RowConverter, columns: &[ArrayRef]) -> Result<Self, Fault> {
        Ok(match columns {
            [] => Self::Empty,
            _ => Self::Arrow(converter.convert_columns(columns)?),
        })
    }

    #[inline]
    pub fn row(&self, row: usize) -> &[u8] {
        match self {
            Self::Empty => &[],
            Self::Arrow(rows) => rows.row(row).data(),
            Self::WithText { bytes, bounds } => &bytes[bounds[row]..bounds[row + 1]],
        }
    }
}

fn is_text(data_type: &ArrowType) -> bool {
    *data_type == ArrowType::Utf8View
}

pub(super) fn converter(fields: Vec<SortField>) -> Result<RowConverter, Refusal> {
    RowConverter::new(fields).map_err(|error| Refusal::Context(error.to_string()))
}

#[cfg(test)]
mod tests {
    use arrow_array::{Int32Array, StringViewArray};
    use arrow_select::nullif::nullif;

    use super::*;

    #[test]
    fn any_choice_of_columns_comes_back_with_text_of_every_length_and_nulls() {
        let texts = |letter: &str| {
            let lengths = (0..300).chain([70_000]);
            StringViewArray::from_iter_values(lengths.map(|count| letter.repeat(count)))
        };
        // The values stay behind the NULLs.
        let hidden = (0..301).map(|row| Some(row % 3 == 1)).collect();
        let all: [(DataType, ArrayRef); 4] = [
            (DataType::NText, Arc::new(texts("x"))),
            (DataType::I4, Arc::new(Int32Array::from_iter_values(0..301))),
            (DataType::NText, nullif(&texts("é"), &hidden).unwrap()),
            (DataType::I8, new_null_array(&ArrowType::Int64, 301)),
        ];
        for choice in 0..16 {
            let chosen = (0..4).filter(|at| choice >> at & 1 == 1);
            let (types, columns): (Vec<_>, Vec<_>) = chosen.map(|at| all[at].clone()).unzip();
            let codec = Codec::new(types).unwrap();
            for (first, rows) in [(0, 301), (250, 9), (5, 0)] {
                let columns = Vec::from_iter(columns.iter().map(|it| it.slice(first, rows)));
                let encoded = codec.encode(&columns).unwrap();
                let decoded = codec.decode((0..rows).map(|row| encoded.row(row))).unwrap();
                assert_eq!(decoded, columns, "{choice:04b} from {first}");
            }
            let nulls = codec.decode([&*codec.nulls().unwrap()].into_iter());
            assert!(nulls.unwrap().iter().all(|column| column.is_null(0)));
        }
    }
}
