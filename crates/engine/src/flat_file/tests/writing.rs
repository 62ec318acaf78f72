use arrow_array::StringViewArray;

use super::*;
use crate::flat_file::writer::BadField;
use crate::flat_file::{Unwritable, Writer};

fn write(layout: Layout, escape: bool, row: &[Option<&str>]) -> Result<Vec<u8>, BadField> {
    let column = |value: &Option<&str>| StringViewArray::from(vec![*value]);
    let columns: Vec<_> = row.iter().map(column).collect();
    let columns: Vec<_> = columns.iter().map(Some).collect();
    Writer::new(Arc::new(layout), escape).rows(&columns, 1)
}

fn opening(layout: Layout, header: &str, existing_end: &[u8]) -> Vec<u8> {
    let writer = Writer::new(Arc::new(layout), false);
    writer.opening(header, existing_end).unwrap()
}

#[test]
fn a_qualifier_in_a_value_is_doubled_only_on_request() {
    let row = [Some("6\" nail"), None, Some("a \"long\" value, this")];
    let plain = b"\"6\" nail\",\"\",\"a \"long\" value, this\"\r\n";
    assert_eq!(write(csv(), false, &row).unwrap(), plain);
    let escaped = b"\"6\"\" nail\",\"\",\"a \"\"long\"\" value, this\"\r\n";
    assert_eq!(write(csv(), true, &row).unwrap(), escaped);
}

#[test]
fn what_is_written_is_read_back() {
    let parts = ["x", "xxxxx", "é", ",", "\"", "\r\n", "\n", " "];
    let mut random = fastrand::Rng::with_seed(2);
    for charset in [charset(1252), charset(65001), Charset::UTF_16].repeat(100) {
        let values = [(); 3].map(|()| -> String {
            let length = random.usize(..8);
            (0..length).filter_map(|_| random.choice(parts)).collect()
        });
        let layout = encoded(charset, csv());
        let row = values.each_ref().map(|value| Some(value.as_str()));
        let bytes = write(layout.clone(), true, &row).unwrap();
        let rows = read_in_pieces(&layout, &bytes, 1000);
        assert_eq!(rows.unwrap(), [values.join("|")]);
    }
}

#[test]
fn a_row_among_many_is_written_as_it_is_alone() {
    let parts = ["x", "xxxxxxxxx", "é", "\"", "||"];
    let mut random = fastrand::Rng::with_seed(4);
    let mut value = || -> Option<String> {
        let parts = (0..random.usize(..8)).map(|_| parts[random.usize(..parts.len())]);
        Some(parts.collect()).filter(|_| random.u8(..8) > 0)
    };
    let rows: Vec<_> = (0..500).map(|_| [(); 3].map(|()| value())).collect();
    let columns =
        [0, 1, 2].map(|at| StringViewArray::from_iter(rows.iter().map(|row| row[at].clone())));
    for (qualifier, escape) in [
        (None, true),
        (Some("\""), true),
        (Some("\""), false),
        (Some("||"), true),
    ] {
        let layout = Layout {
            qualifier: qualifier.map(str::to_owned),
            ..layout([";", "<a long one>", "\r\n"].map(delimiter))
        };
        let alone = rows.iter().flat_map(|row| {
            write(
                layout.clone(),
                escape,
                &row.each_ref().map(Option::as_deref),
            )
            .unwrap()
        });
        let writer = Writer::new(Arc::new(layout.clone()), escape);
        let together = writer.rows(&columns.each_ref().map(Some), rows.len());
        assert_eq!(together.unwrap(), alone.collect::<Vec<_>>());
    }
}

#[test]
fn a_fixed_width_is_padded_and_never_exceeded() {
    let ragged = || layout([End::Width(3), End::Width(2), delimiter("\n")]);
    let written = write(ragged(), false, &[Some("é"), None, Some("z")]);
    assert_eq!(written.unwrap(), "é   z\n".as_bytes());
    let bad = write(ragged(), false, &[None, Some("abc"), None]).unwrap_err();
    assert_eq!((bad.column, bad.cause), (1, Unwritable::TooWide(2)));
}

#[test]
fn a_character_that_the_code_page_lacks_is_not_replaced() {
    let (charset, character) = (charset(1252), 'Ω');
    let row = [Some("é"), None, Some("Ω")];
    let bad = write(encoded(charset, csv()), false, &row).unwrap_err();
    let cause = Unwritable::NotInCharset { character, charset };
    assert_eq!((bad.column, bad.cause), (2, cause));
}

#[test]
fn a_new_file_gets_its_mark_its_header_and_its_names() {
    let plain = || named(layout([",", "\r\n"].map(delimiter)));
    assert_eq!(opening(plain(), "Title", b""), b"Title\r\na,b\r\n");
    assert_eq!(opening(named(csv()), "", b""), b"\"a\",\"b\",\"c\"\r\n");
    let unicode = encoded(Charset::UTF_16, plain());
    assert_eq!(opening(unicode, "", b""), utf16("\u{FEFF}a,b\r\n"));
}

#[test]
fn appended_rows_start_on_a_line_of_their_own_without_names() {
    assert_eq!(opening(named(csv()), "", b"3\n"), b"");
    assert_eq!(opening(named(csv()), "", b"2,3"), b"\r\n");
    let unicode = encoded(Charset::UTF_16, named(csv()));
    assert_eq!(opening(unicode, "", &utf16("\r\n")), b"");
}
