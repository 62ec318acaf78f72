use std::sync::Arc;

use arrow_array::{ArrayRef, Decimal128Array, Float64Array, Int64Array};
use proptest::prelude::*;
use scaleout_expression::{Conversion, DataType, Locale, ReadOptions};

use crate::support::{expect_all, show, texts};

const STANDARD: ReadOptions = ReadOptions {
    fast_parse: false,
    retain_nulls: false,
};
const FAST: ReadOptions = ReadOptions {
    fast_parse: true,
    ..STANDARD
};
const RETAINING: ReadOptions = ReadOptions {
    retain_nulls: true,
    ..STANDARD
};
const MONEY: DataType = DataType::Numeric {
    precision: 12,
    scale: 2,
};
const UNREADABLE: &str = "NULL !Unreadable";

/// Each case is a field, and the field as it is written again in the United States.
#[track_caller]
fn expect(to: DataType, lcid: u32, options: ReadOptions, cases: &[(&str, &str)]) {
    let reading = Conversion::reading(to, Locale::from_lcid(lcid), options).unwrap();
    expect_all(cases, |field| {
        show(to, &reading.apply(&texts(&[field]))).remove(0)
    });
}

#[test]
fn integers() {
    expect(
        DataType::I4,
        1033,
        STANDARD,
        &[
            ("-2147483648", "-2147483648"),
            ("2147483648", "NULL !Overflow"),
            (" +007\t", "7"),
            ("1,234", "1234"),
            ("12.00", "12"),
            ("1E3", "1000"),
            ("12.5", UNREADABLE),
            ("1 2", UNREADABLE),
            ("-", UNREADABLE),
            ("--1", UNREADABLE),
            (" ", UNREADABLE),
            ("0E2000000000", "0"),
            ("1E2000000000", "NULL !Overflow"),
        ],
    );
    expect(
        DataType::UI8,
        1033,
        STANDARD,
        &[("18446744073709551615", "18446744073709551615")],
    );
    expect(
        DataType::I4,
        8192,
        FAST,
        &[
            ("  123  ", "123"),
            ("+123", "123"),
            ("  ", "0"),
            ("$20", UNREADABLE),
            ("2EE", UNREADABLE),
            ("1E+10", UNREADABLE),
        ],
    );
}

#[test]
fn decimals_as_people_write_them() {
    expect(
        MONEY,
        1033,
        STANDARD,
        &[
            ("1234.5", "1234.50"),
            ("-.5", "-.50"),
            ("5.", "5.00"),
            ("1.999", "1.99"),
            ("$1,234.50", "1234.50"),
            ("-$5", "-5.00"),
            ("($5)", "-5.00"),
            ("5-", "-5.00"),
            ("1.5e-1", ".15"),
            ("12345678901", "NULL !Overflow"),
            (".", UNREADABLE),
            ("1.2.3", UNREADABLE),
        ],
    );
    expect(MONEY, 16393, STANDARD, &[("12,34,567.8", "1234567.80")]);
    expect(MONEY, 1036, STANDARD, &[("1\u{A0}234,5 €", "1234.50")]);
}

#[test]
fn a_number_in_another_locales_form_is_not_misread() {
    expect(
        MONEY,
        1033,
        STANDARD,
        &[
            ("1,5", UNREADABLE),
            ("0,125", UNREADABLE),
            ("1.234,50", UNREADABLE),
        ],
    );
    expect(
        MONEY,
        1031,
        STANDARD,
        &[("1.5", UNREADABLE), ("1234.567", UNREADABLE)],
    );
    expect(
        MONEY,
        0,
        STANDARD,
        &[("1.5", "1.50"), ("1,234", UNREADABLE)],
    );
}

#[test]
fn floats_are_written_with_all_the_digits_that_ssis_writes() {
    expect(
        DataType::R4,
        1033,
        STANDARD,
        &[
            ("1.53E-03", "0.00153"),
            ("0.00143", "1.4299999E-3"),
            ("0.001461775", "1.461775E-3"),
            ("-1200", "-1200"),
            ("1E39", "NULL !Overflow"),
        ],
    );
    expect(
        DataType::R8,
        1033,
        STANDARD,
        &[
            ("0.1", "0.10000000000000001"),
            ("0.05", "5.0000000000000003E-2"),
            ("1E20", "1E+20"),
            ("NaN", UNREADABLE),
            ("inf", UNREADABLE),
        ],
    );
}

#[test]
fn booleans() {
    expect(
        DataType::Bool,
        1033,
        STANDARD,
        &[
            ("TRUE", "True"),
            ("0", "False"),
            ("-1", "True"),
            ("yes", UNREADABLE),
        ],
    );
}

#[test]
fn dates_as_people_write_them() {
    expect(
        DataType::DbTimestamp,
        1033,
        STANDARD,
        &[
            ("2027-01-31T18:30:00", "2027-01-31 18:30:00"),
            (
                "2027-01-31 18:30:00.120000000",
                "2027-01-31 18:30:00.120000000",
            ),
            (
                "2027-01-31 18:30:00.1239",
                "2027-01-31 18:30:00.123000000 !Truncated",
            ),
            ("2027/1/2", "2027-01-02 00:00:00"),
            (" 1/2/05 0:00 ", "2005-01-02 00:00:00"),
            ("1/2/50", "1950-01-02 00:00:00"),
            ("1/2/2027 12:01:02 AM", "2027-01-02 00:01:02"),
            ("1/2/2027 1:01pm", "2027-01-02 13:01:00"),
            ("2-Jan-27", "2027-01-02 00:00:00"),
            ("January 2, 2027", "2027-01-02 00:00:00"),
            ("2027-02-29", UNREADABLE),
            ("2027-01-31 24:00:00", UNREADABLE),
            ("2027-01-31 18:30:00 +02:00", UNREADABLE),
            ("13/01/2027", UNREADABLE),
            ("20270131", UNREADABLE),
            ("0000-01-01", "NULL !Overflow"),
        ],
    );
    expect(
        DataType::DbDate,
        2057,
        STANDARD,
        &[("01/02/2027", "2027-02-01"), ("2027-01-02", "2027-01-02")],
    );
    expect(DataType::DbDate, 0, STANDARD, &[("01/02/2027", UNREADABLE)]);
}

#[test]
fn fast_parse_reads_iso_8601_alone() {
    expect(
        DataType::DbTimestamp,
        8192,
        FAST,
        &[
            ("20040203", "2004-02-03 00:00:00"),
            ("2004-02", "2004-02-01 00:00:00"),
            ("2004", "2004-01-01 00:00:00"),
            ("  2003-01-10T203910", "2003-01-10 20:39:10"),
            ("2003-01-10T20:39+02:00", "2003-01-10 20:39:00"),
            ("Oct-31-2003", UNREADABLE),
            ("03-04-1995", UNREADABLE),
            ("2004-034", UNREADABLE),
        ],
    );
    expect(
        DataType::DbTime,
        1033,
        FAST,
        &[
            (" 10:24", "10:24:00"),
            ("12.750", "12:45:00"),
            ("1220,500", "12:20:30"),
            ("240000", "00:00:00"),
            ("10:24 PM", UNREADABLE),
        ],
    );
    let with_offset = DataType::DbTimestampOffset { scale: 0 };
    expect(
        with_offset,
        1033,
        FAST,
        &[("20030110T2039-0330", "2003-01-10 20:39:00 -03:30")],
    );
}

#[test]
fn an_empty_field_is_zero_unless_nulls_are_retained() {
    for (to, zero) in [
        (DataType::WStr { length: 1 }, ""),
        (DataType::I4, "0"),
        (DataType::R8, "0"),
        (DataType::Bool, "False"),
        (DataType::DbTimestamp, "1753-01-01 00:00:00"),
        (DataType::Guid, "{00000000-0000-0000-0000-000000000000}"),
    ] {
        expect(to, 1033, STANDARD, &[("", zero), ("NULL", "NULL")]);
        expect(to, 1033, RETAINING, &[("", "NULL")]);
    }
}

#[test]
fn text_that_fits_is_not_copied() {
    let to = DataType::Str {
        length: 20,
        code_page: 1252,
    };
    let fields = texts(&["short", "longer than a view"]);
    let read = Conversion::reading(to, Locale::ENGLISH_US, STANDARD)
        .unwrap()
        .apply(&fields);
    assert!(Arc::ptr_eq(&read.values, &fields));
}

fn assert_survives_a_file(data_type: DataType, lcid: u32, column: ArrayRef) {
    let locale = Locale::from_lcid(lcid);
    let written = Conversion::writing(data_type, locale)
        .unwrap()
        .apply(&column);
    let read = Conversion::reading(data_type, locale, STANDARD)
        .unwrap()
        .apply(&written.values);
    assert_eq!(&read.values, &column, "{:?}", written.values);
}

proptest! {
    #[test]
    fn what_is_written_is_read_back(
        lcid in prop::sample::select(&[127, 1033, 2057, 4105, 1031, 1036, 1041, 1060, 2064][..]),
        integer: i64,
        float in prop_oneof![prop::num::f64::NORMAL, -1e6..1e6],
        digits in -(10_i128.pow(38) - 1)..10_i128.pow(38),
        scale in 0_u8..=38,
        second in -59_000_000_000_i64..253_402_300_800,
        fraction in 0_i64..10_000_000,
    ) {
        let int64 = |value| Arc::new(Int64Array::from(vec![value]));
        let numeric = DataType::Numeric { precision: 38, scale };
        let decimal = Decimal128Array::from(vec![digits]).with_data_type(numeric.arrow());
        let ticks = second * 10_000_000;
        assert_survives_a_file(DataType::I8, lcid, int64(integer));
        assert_survives_a_file(DataType::R8, lcid, Arc::new(Float64Array::from(vec![float])));
        assert_survives_a_file(numeric, lcid, Arc::new(decimal));
        assert_survives_a_file(DataType::Date, lcid, int64(ticks));
        assert_survives_a_file(DataType::DbTimestamp2 { scale: 7 }, lcid, int64(ticks + fraction));
    }
}

proptest! {
    /// Only the general reader takes off a tab.
    #[test]
    fn a_usual_number_is_read_as_any_other(field in " {0,2}-?[0-9]{1,10}(\\.[0-9]{0,4})? {0,2}") {
        let small = DataType::Numeric { precision: 4, scale: 3 };
        for to in [DataType::UI1, DataType::I4, DataType::Cy, DataType::R4, MONEY, small] {
            let reading = Conversion::reading(to, Locale::ENGLISH_US, STANDARD).unwrap();
            let read = show(to, &reading.apply(&texts(&[&field, &format!("{field}\t")])));
            prop_assert_eq!(&read[0], &read[1], "{}", to);
        }
    }

    /// Only the general reader takes slashes.
    #[test]
    fn a_usual_date_is_read_as_any_other(
        field in "(00|17|20)[0-9]{2}-[01][0-9]-[0-3][0-9]( [0-2][0-9]:[0-6]9:[0-6]0(\\.[0-9]{3})?)? ?"
    ) {
        let tenths = DataType::DbTimestamp2 { scale: 1 };
        for to in [DataType::DbDate, DataType::Date, DataType::DbTimestamp, tenths] {
            let reading = Conversion::reading(to, Locale::ENGLISH_US, STANDARD).unwrap();
            let read = |field: &str| show(to, &reading.apply(&texts(&[field])));
            prop_assert_eq!(read(&field), read(&field.replace('-', "/")), "{}", to);
        }
    }
}
