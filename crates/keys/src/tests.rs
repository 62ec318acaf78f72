use std::sync::Arc;

use arrow_array::{
    BooleanArray, Decimal128Array, Float64Array, Int16Array, Int64Array, LargeBinaryArray,
    StringViewArray,
};

use super::*;

type Key = Option<i64>;

fn column<A: FromIterator<Option<T>> + arrow_array::Array + 'static, T>(
    keys: &[Key],
    value: impl Fn(i64) -> T,
) -> ArrayRef {
    // A slice, so that offsets count.
    let values = [None].iter().chain(keys).map(|key| key.map(&value));
    values.collect::<A>().slice(1, keys.len())
}

/// Ways to hold the keys that each tell all of them apart.
fn shapes(keys: &[Key]) -> Vec<Vec<ArrayRef>> {
    let text = |key: i64| format!("{key:x>0$}", key.unsigned_abs() as usize % 20);
    let wide = |key: i64| i128::from(key) << 40;
    let narrow = keys.iter().map(|key| key.map(|key| i128::from(key >> 8)));
    let narrow = narrow.collect::<Decimal128Array>();
    vec![
        vec![column::<Int64Array, _>(keys, |key| key)],
        vec![column::<Float64Array, _>(keys, |key| {
            f64::from_bits(key.cast_unsigned())
        })],
        vec![column::<StringViewArray, _>(keys, text)],
        vec![column::<LargeBinaryArray, _>(keys, text)],
        vec![column::<Decimal128Array, _>(keys, wide)],
        vec![
            column::<BooleanArray, _>(keys, |key| key % 2 == 0),
            Arc::new(narrow.with_precision_and_scale(18, 0).unwrap()),
            column::<Int16Array, _>(keys, |key| key as i16),
        ],
    ]
}

/// Compares the table with a list, while the keys rise, fall, scatter and close up again.
#[test]
fn keys_are_numbered_in_the_order_of_their_first_rows() {
    let mut random = fastrand::Rng::with_seed(7);
    let near_ends = [i64::MIN + 50..=i64::MIN + 99, i64::MIN..=i64::MIN + 99];
    let courses = [
        vec![0..=30, 0..=90, -70..=0, -400..=-300, 9000..=9001],
        vec![-900..=900; 8],
        near_ends.to_vec(),
        vec![i64::MAX - 40..=i64::MAX, i64::MIN..=i64::MIN + 40],
        vec![i64::MIN..=i64::MAX; 2],
    ];
    for course in courses {
        let empty = shapes(&[]).into_iter();
        let mut tables: Vec<_> = empty.map(|keys| KeyTable::new(keys.len())).collect();
        let mut seen: Vec<Key> = Vec::new();
        for range in course {
            let key = |_| (random.u8(..20) > 0).then(|| random.i64(range.clone()));
            let keys: Vec<_> = (0..100).map(key).collect();
            let numbers = |seen: &[Key]| -> Vec<u32> {
                let place = |key| seen.iter().position(|own| own == key);
                let number = |key| place(key).map_or(ABSENT, |place| place as u32);
                keys.iter().map(number).collect()
            };
            let (before, mut firsts) = (numbers(&seen), Vec::new());
            for (row, key) in (0..).zip(&keys) {
                if !seen.contains(key) {
                    seen.push(*key);
                    firsts.push(row);
                }
            }
            for (table, columns) in tables.iter_mut().zip(shapes(&keys)) {
                let mut found = table.find(&columns).unwrap();
                assert_eq!(found, before);
                found[..10].fill(ABSENT);
                assert_eq!(table.add(&columns, &mut found).unwrap(), firsts);
                assert_eq!(found, numbers(&seen));
                assert_eq!(table.find(&columns).unwrap(), found);
                assert_eq!(table.count(), seen.len());
            }
        }
    }
}

/// Among so many, some have the same 32 bits of hash.
#[test]
fn texts_with_the_same_hash_are_told_apart() {
    let texts = |keys: std::ops::Range<u32>| {
        let texts = keys.map(|key| format!("{key:0>0$}", key as usize % 2 * 13));
        [Arc::new(StringViewArray::from_iter_values(texts)) as ArrayRef]
    };
    let (mut table, count) = (KeyTable::new(1), 300_000);
    let mut numbers = vec![ABSENT; count as usize];
    table.add(&texts(0..count), &mut numbers).unwrap();
    let expected = (0..count).chain((0..count).map(|_| ABSENT));
    assert!(expected.eq(table.find(&texts(0..2 * count)).unwrap()));
}
