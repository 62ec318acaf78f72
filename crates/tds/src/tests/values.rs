use jiff::civil::date;
use model::sql::{Length, SqlType as T, SqlValue as V, Typed};
use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::client::login;
use super::samples::{samples, variant};
use crate::bytes::Reader;
use crate::{handshake, request, value};

fn encode(typed: &Typed) -> Option<Vec<u8>> {
    let mut out = Vec::new();
    value::put_type(&mut out, typed.sql_type);
    value::put(&mut out, typed.sql_type, &typed.value).map(|()| out)
}

fn every_value() -> Vec<Typed> {
    let mut all = samples();
    all.extend(
        samples()
            .into_iter()
            .filter(|typed| !value::is_large(typed.sql_type))
            .map(variant),
    );
    all.extend(all.clone().into_iter().map(|typed| Typed {
        value: V::Null,
        ..typed
    }));
    all
}

#[test]
fn every_type_comes_back_as_it_went() {
    for typed in every_value() {
        let bytes = encode(&typed).unwrap();
        let mut reader = Reader(&bytes);
        assert_eq!(value::read(&mut reader).unwrap(), typed);
        assert!(reader.0.is_empty(), "{typed:?}");
    }
}

#[test]
fn reads_the_forms_that_only_clients_send() {
    let text = |text: &str| V::Text(text.into());
    let cases: [(&[u8], T, V); 9] = [
        (b"\x1F", T::Int, V::Null),
        (b"\x38\xFE\xFF\xFF\xFF", T::Int, V::Integer(-2)),
        (
            b"\x3C\x01\0\0\0\x02\0\0\0",
            T::Money,
            V::Decimal((1 << 32) + 2),
        ),
        (
            b"\x3D\x01\0\0\0\x02\0\0\0",
            T::DateTime,
            V::DateTime(date(1900, 1, 2).at(0, 0, 0, 7_000_000)),
        ),
        (
            b"\x6C\x02\x03\x01\x02\x00\x0F",
            T::Decimal {
                precision: 3,
                scale: 1,
            },
            V::Decimal(-15),
        ),
        (
            b"\x23\x01\0\0\0\x09\x04\xD0\0\x34\x01\0\0\0\x80",
            T::VarChar(Length::Max),
            text("€"),
        ),
        (
            b"\x22\0\0\0\0\xFF\xFF\xFF\xFF",
            T::VarBinary(Length::Max),
            V::Null,
        ),
        (
            b"\xA7\x01\0\x09\x04\xD0\x04\0\x02\0\xC3\xA9",
            T::VarChar(Length::Of(2)),
            text("é"),
        ),
        (
            b"\xF1\0\xFE\xFF\xFF\xFF\xFF\xFF\xFF\xFF\x03\0\0\0\xFF\xFEa\x01\0\0\0\0\0\0\0\0",
            T::NVarChar(Length::Max),
            text("a"),
        ),
    ];
    for (bytes, sql_type, value) in cases {
        assert_eq!(
            value::read(&mut Reader(bytes)).unwrap(),
            Typed { sql_type, value }
        );
    }
}

#[test]
fn refuses_values_that_it_would_misread() {
    let cases: [(&[u8], &str); 4] = [
        (b"\xA7\x01\0\x19\x04\xD0\0\0\x01\0\xE0", "collation"),
        (b"\x6C\x02\x01\0\x02\x01\x0A", "outside the range"),
        (b"\x6D\x04\x04\0\0\xC0\x7F", "outside the range"),
        (b"\x29\0\x03\x80\x51\x01", "outside the range"),
    ];
    for (bytes, cause) in cases {
        let error = value::read(&mut Reader(bytes)).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn varchar_has_a_question_mark_for_what_its_code_page_lacks() {
    let bytes = encode(&Typed {
        sql_type: T::VarChar(Length::Of(4)),
        value: V::Text("éЖaЖ".into()),
    });
    assert!(bytes.unwrap().ends_with(b"\x04\0\xE9?a?"));
}

/// Sound bytes with a few changed, and perhaps cut short.
fn damaged(sound: Vec<Vec<u8>>) -> impl Strategy<Value = Vec<u8>> {
    let changes = proptest::collection::vec(any::<(Index, u8)>(), 1..4);
    (select(sound), changes, any::<Option<Index>>()).prop_map(|(mut bytes, changes, end)| {
        for (place, byte) in changes {
            *place.get_mut(&mut bytes) = byte;
        }
        bytes.truncate(end.map_or(usize::MAX, |end| end.index(bytes.len())));
        bytes
    })
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(10_000))]

    #[test]
    fn a_damaged_value_is_refused_or_fits_its_type(bytes in damaged(every_value().iter().filter_map(encode).collect())) {
        if let Ok(typed) = value::read(&mut Reader(&bytes)) {
            prop_assert!(encode(&typed).is_some(), "{typed:?}");
        }
    }

    #[test]
    fn a_damaged_login_is_refused_or_has_sound_terms(bytes in damaged(vec![login("word", &[9, 1, 0, 0, 0, 1])])) {
        if let Ok((_, terms, _)) = crate::login::parse(&bytes) {
            prop_assert!((512..16384).contains(&terms.packet_size));
        }
    }

    #[test]
    fn no_bytes_make_a_parser_panic(bytes in proptest::collection::vec(prop_oneof![0..8_u8, any::<u8>()], 0..64)) {
        let _ = handshake::Offer::parse(&bytes);
        let _ = request::body(&bytes).and_then(|body| request::batch(&body));
        let _ = request::transaction(&mut Reader(&bytes));
        let mut rest = Reader(&bytes);
        prop_assert!(request::call(&mut rest).is_err() || rest.0.len() < bytes.len());
    }
}

#[test]
fn no_damaged_message_makes_a_parser_panic() {
    let call = |value: Vec<u8>| [&b"\xFF\xFF\x0A\0\0\0\x02@\0a\0\0"[..], &value].concat();
    let mut seeds: Vec<_> = every_value().iter().filter_map(encode).map(call).collect();
    seeds.retain(|seed| seed.len() < 1000);
    seeds.extend([
        login("word", &[9, 1, 0, 0, 0, 1]),
        super::client::prelogin(1).to_vec(),
        super::client::batch("SELECT 1"),
        vec![7, 0, 0, 1, 0, 0],
    ]);
    fuzz::run("tds", 20_000, &seeds, |bytes| {
        let _ = handshake::Offer::parse(bytes);
        let _ = crate::login::parse(bytes);
        let _ = request::body(bytes).and_then(|body| request::batch(&body));
        let _ = request::transaction(&mut Reader(bytes));
        let arguments = request::call(&mut Reader(bytes)).map(|call| call.arguments);
        for argument in arguments.unwrap_or_default() {
            assert!(encode(&argument.value).is_some(), "{:?}", argument.value);
        }
    });
}
