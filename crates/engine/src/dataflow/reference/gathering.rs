//! Reference rows as they arrive. Each is copied once, to where it stays.

use arrow_array::builder::ArrayBuilder;
use arrow_array::builder::{BooleanBuilder, GenericByteViewBuilder, PrimitiveBuilder};
use arrow_array::cast::AsArray;
use arrow_array::types::{BinaryViewType, ByteViewType, StringViewType};
use arrow_array::{ArrayRef, ArrowPrimitiveType, downcast_primitive};
use arrow_schema::DataType as Arrow;
use expression::DataType;

use super::Reference;

pub struct Gathering {
    columns: Vec<(String, DataType)>,
    builders: Vec<Box<dyn Growing>>,
}

trait Growing: ArrayBuilder {
    fn add(&mut self, array: &ArrayRef);
}

impl Gathering {
    pub fn new(columns: &[(String, DataType)]) -> Self {
        Self {
            columns: columns.to_vec(),
            builders: columns.iter().map(|own| builder(own.1.arrow())).collect(),
        }
    }

    pub fn add(&mut self, arrays: &[ArrayRef]) {
        for (builder, array) in self.builders.iter_mut().zip(arrays) {
            builder.add(array);
        }
    }

    pub fn finish(&mut self) -> Reference {
        let arrays = self.builders.iter_mut().map(|builder| builder.finish());
        Reference::new(self.columns.clone(), arrays.collect())
    }
}

fn builder(data_type: Arrow) -> Box<dyn Growing> {
    macro_rules! numbers {
        ($kind:ty) => {
            Box::new(PrimitiveBuilder::<$kind>::new().with_data_type(data_type))
        };
    }
    downcast_primitive! {
        data_type => (numbers),
        Arrow::Boolean => Box::new(BooleanBuilder::new()),
        Arrow::Utf8View => Box::new(GenericByteViewBuilder::<StringViewType>::new()),
        _ => Box::new(GenericByteViewBuilder::<BinaryViewType>::new()),
    }
}

impl<T: ArrowPrimitiveType> Growing for PrimitiveBuilder<T> {
    fn add(&mut self, array: &ArrayRef) {
        self.append_array(array.as_primitive());
    }
}

impl Growing for BooleanBuilder {
    fn add(&mut self, array: &ArrayRef) {
        self.append_array(array.as_boolean());
    }
}

/// Value by value, so as to hold on to none of the text that they were cut from.
impl<T: ByteViewType> Growing for GenericByteViewBuilder<T> {
    fn add(&mut self, array: &ArrayRef) {
        self.extend(array.as_byte_view::<T>());
    }
}
