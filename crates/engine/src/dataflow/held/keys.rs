use std::hash::BuildHasher;
use std::sync::Arc;

use arrow_array::builder::LargeBinaryBuilder;
use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, Float32Type, Float64Type};
use arrow_array::{Array, ArrayRef};
use arrow_row::{RowConverter, SortField};
use arrow_schema::{DataType as ArrowType, SortOptions};
use expression::{DataType, KeyScratch, Locale, TextKeys};

use super::codec::{self, Encoded};
use crate::dataflow::error::{Fault, Refusal};
use crate::dataflow::schema::{Schema, SortKey};

const RECENT_TEXTS: usize = 2048;

/// Turns key columns into bytes that compare as SSIS compares the rows. No row's key is the start
/// of another's.
pub struct Keys {
    columns: Vec<(usize, Form)>,
    converter: RowConverter,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Order,
    /// Text without comparison flags is then equal only if it is the same, in any locale.
    Equality,
}

/// What is compared in place of a value.
enum Form {
    Itself,
    Collated(Box<TextKeys>, Purpose),
    /// Arrow tells the two zeros apart.
    Single,
    Double,
    /// Without its offset.
    Instant,
}

impl Keys {
    pub fn new(
        schema: &Schema<'_>,
        keys: &[SortKey],
        locale: Locale,
        purpose: Purpose,
    ) -> Result<Self, Refusal> {
        let (mut columns, mut fields) = (Vec::new(), Vec::new());
        for key in keys {
            let field = &schema.fields[key.position];
            if key.flags & !TextKeys::FLAGS != 0 {
                return Err(Refusal::Value("ComparisonFlags"));
            }
            let mut held_as = field.data_type.arrow();
            let form = match field.data_type {
                text if text.is_text() && (purpose == Purpose::Order || key.flags != 0) => {
                    held_as = ArrowType::LargeBinary;
                    let keys = TextKeys::new(locale, key.flags);
                    Form::Collated(
                        keys.map_err(Refusal::converting(&field.column.name))?
                            .into(),
                        purpose,
                    )
                }
                DataType::R4 => Form::Single,
                DataType::R8 => Form::Double,
                DataType::DbTimestampOffset { .. } => Form::Instant,
                _ => Form::Itself,
            };
            columns.push((key.position, form));
            // NULL is less than every value.
            let options = SortOptions::new(key.descending, !key.descending);
            fields.push(SortField::new_with_options(held_as, options));
        }
        let converter = codec::converter(fields)?;
        Ok(Self { columns, converter })
    }

    /// From all the columns of a batch.
    pub fn encode(&self, columns: &[ArrayRef]) -> Result<Encoded, Fault> {
        self.encode_comparable(&self.comparable(columns))
    }

    /// For each key column, what is compared in place of its values. From all those of a batch.
    pub fn comparable(&self, columns: &[ArrayRef]) -> Vec<ArrayRef> {
        let forms = self.columns.iter();
        forms.map(|(at, form)| form.of(&columns[*at])).collect()
    }

    pub fn encode_comparable(&self, comparable: &[ArrayRef]) -> Result<Encoded, Fault> {
        Encoded::new(&self.converter, comparable)
    }

    /// From the key columns alone.
    pub fn encode_keys(&self, keys: &[ArrayRef]) -> Result<Encoded, Fault> {
        let forms = self.columns.iter().zip(keys);
        let forms: Vec<_> = forms.map(|((_, form), key)| form.of(key)).collect();
        Encoded::new(&self.converter, &forms)
    }

    pub fn positions(&self) -> impl Iterator<Item = usize> {
        self.columns.iter().map(|(position, _)| *position)
    }
}

impl Form {
    fn of(&self, column: &ArrayRef) -> ArrayRef {
        match self {
            Self::Itself => column.clone(),
            Self::Collated(keys, purpose) => collated(keys, *purpose, column),
            Self::Single => {
                let values = column.as_primitive::<Float32Type>();
                Arc::new(values.unary::<_, Float32Type>(|value| value + 0.0))
            }
            Self::Double => {
                let values = column.as_primitive::<Float64Type>();
                Arc::new(values.unary::<_, Float64Type>(|value| value + 0.0))
            }
            Self::Instant => {
                let values = column.as_primitive::<Decimal128Type>();
                let instants = values.unary::<_, Decimal128Type>(|value| value >> 16);
                Arc::new(instants.with_data_type(column.data_type().clone()))
            }
        }
    }
}

fn collated(keys: &TextKeys, purpose: Purpose, column: &ArrayRef) -> ArrayRef {
    let mut collated = LargeBinaryBuilder::with_capacity(column.len(), column.len() * 16);
    let (mut scratch, mut key) = (KeyScratch::default(), Vec::new());
    // A column that is sorted by often has few values, and a key costs far more than a look here.
    let mut recent = vec![None; column.len().min(RECENT_TEXTS)];
    let hasher = hashbrown::DefaultHashBuilder::default();
    for text in column.as_string_view() {
        let Some(text) = text else {
            collated.append_null();
            continue;
        };
        key.clear();
        let slot = ((hasher.hash_one(text) >> 32) * recent.len() as u64) >> 32;
        match &mut recent[slot as usize] {
            Some((known, start, end)) if *known == text => {
                key.extend_from_slice(&collated.values_slice()[*start..*end]);
            }
            slot => {
                match purpose {
                    Purpose::Order => keys.write(text, &mut scratch, &mut key),
                    Purpose::Equality => keys.write_identity(text, &mut scratch, &mut key),
                }
                let start = collated.values_slice().len();
                *slot = Some((text, start, start + key.len()));
            }
        }
        collated.append_value(&key);
    }
    Arc::new(collated.finish())
}
