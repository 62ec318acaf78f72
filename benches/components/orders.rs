//! The rows that most cases read.

use fastrand::Rng;

use crate::bench::Bench;
use crate::designer::{Design, Rows, flow};

/// `id` counts up from 0. The others are random.
pub const ORDERS: &str = "id:i4 customer:i4 name:wstr:30 amount:numeric day:dbDate";
const SYLLABLES: [&str; 16] = [
    "an", "Ber", "co", "da", "El", "fi", "gu", "Ha", "is", "jo", "Ka", "lu", "mé", "no", "Or", "pe",
];

pub fn write_orders(bench: &Bench, file: &str, count: usize) {
    let mut random = Rng::with_seed(count as u64);
    let order = |id| {
        let (customer, name) = (random.usize(..count), name(&mut random));
        let (cents, month, day) = (random.u32(100..999_999), random.u8(1..13), random.u8(1..29));
        let (whole, cents) = (cents / 100, cents % 100);
        format!("{id},{customer},{name},{whole}.{cents:02},2024-{month:02}-{day:02}")
    };
    bench.table(file, ORDERS, (0..count).map(order));
}

/// Two words in mixed case. About a third of the names have an accent.
pub fn name(random: &mut Rng) -> String {
    let [a, b, c, d, e, f] = [(); 6].map(|()| SYLLABLES[random.usize(..SYLLABLES.len())]);
    format!("{a}{b}{c} {d}{e}{f}")
}

/// Runs that many orders through a transform to the file `out`, and counts its rows.
pub fn transform(
    bench: &Bench,
    count: usize,
    add: impl FnOnce(&mut Design, &Rows) -> Rows,
) -> usize {
    write_orders(bench, "in", count);
    bench.run(&flow(ORDERS, add));
    bench.count_lines("out")
}
