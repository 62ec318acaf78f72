//! The leading decimal digits of a double.

use crate::exact::power;

/// Rounds to so many digits, at most 17, and gives them with how many of them follow the point.
///
/// This is exact arithmetic in 128 bits, so it is only for the sizes that most data has. It leaves
/// the others, and a value halfway between two results, to the standard library's formatting.
#[inline]
pub(super) fn significant(value: f64, digits: u8) -> Option<(i64, u8)> {
    let bits = value.abs().to_bits();
    let exponent = (bits >> 52) as i32 - 1023;
    let shift = u32::try_from(52 - exponent).ok();
    let shift = shift.filter(|shift| (1..100).contains(shift))?;
    let mantissa = u128::from(bits & ((1 << 52) - 1) | 1 << 52);
    let scaled = |scale: i32| {
        let scale = u8::try_from(scale).ok().filter(|&scale| scale <= 22)?;
        Some((mantissa * power(scale) as u128, scale))
    };
    // The fraction is the logarithm of two. The estimate is right, or one too many.
    let estimate = i32::from(digits) - 1 - ((exponent * 1233) >> 12);
    let (mut exact, mut scale) = scaled(estimate)?;
    if exact >> shift >= power(digits) as u128 {
        (exact, scale) = scaled(estimate - 1)?;
    }
    let half = 1 << (shift - 1);
    let rounded = ((exact + half) >> shift) as i64;
    let is_halfway = exact & (2 * half - 1) == half;
    (!is_halfway).then_some((if value < 0.0 { -rounded } else { rounded }, scale))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::DataType;
    use crate::convert::read_decimal;

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(5000))]

        #[test]
        fn the_digits_are_those_of_the_standard_library(
            mantissa in prop_oneof![-10.0..10.0, Just(1.0), Just(0.999_999_999_999_999_9)],
            exponent in -9..18,
            digits in prop::sample::select(&[8u8, 15, 17][..]),
        ) {
            let value: f64 = mantissa * 10f64.powi(exponent);
            if let Some((found, scale)) = significant(value, digits) {
                let text = format!("{value:.*e}", usize::from(digits) - 1);
                let expected = read_decimal(&text, DataType::Numeric { precision: 38, scale: 23 });
                let found = i128::from(found).checked_mul(power(23 - scale));
                prop_assert_eq!(found, expected.ok());
            }
        }
    }

    #[test]
    fn it_covers_usual_values() {
        assert_eq!(significant(-4.35, 15), Some((-435_000_000_000_000, 14)));
        assert_eq!(significant(4.35, 17), Some((43_499_999_999_999_996, 16)));
    }
}
