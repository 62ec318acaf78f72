//! The scan of regular rows must give what the general scanner gives.

use super::*;
use crate::flat_file::Dialect;
use crate::flat_file::block::Fields;

/// Every row with its number and text, or the error; and how many rows were regular.
fn read_all(mut reader: Reader<&[u8]>, most_rows: usize) -> (Result<Vec<String>, String>, usize) {
    let (mut rows, mut regular) = (Vec::new(), 0);
    loop {
        let block = match reader.next_block(most_rows) {
            Ok(Some(block)) => block,
            Ok(None) => return (Ok(rows), regular),
            Err(error) => return (Err(error.to_string()), regular),
        };
        if matches!(block.fields, Fields::Regular(..)) {
            regular += block.rows();
        }
        let columns = [0, 1, 2].map(|column| block.column(column));
        for (row, number) in block.row_numbers().enumerate() {
            let fields = columns.each_ref().map(|column| column.value(row));
            rows.push(format!("{number} {:?} {fields:?}", block.row_text(row)));
        }
    }
}

fn random_file(random: &mut fastrand::Rng) -> String {
    let plain = ["x", "12345", "é", " ", "a longer run of letters"];
    let quoted = [
        "x",
        "é",
        ",",
        "\"\"",
        "\r\n",
        "\n",
        "a longer run of letters",
    ];
    let line_end = ["\r\n", "\n"][random.usize(..2)];
    let mut text = String::new();
    for _ in 0..random.usize(..30) {
        for end in [",", ",", line_end] {
            let (parts, mark) = [(&plain[..], ""), (&quoted[..], "\"")][random.usize(..3) / 2];
            let value = (0..random.usize(..4)).map(|_| parts[random.usize(..parts.len())]);
            text.extend([mark].into_iter().chain(value).chain([mark, end]));
        }
    }
    for _ in 0..random.usize(..3) {
        let at = text.floor_char_boundary(random.usize(..=text.len()));
        let flaws = ["\"", ",", "\r", "\n", "\r\n", " ", "\u{1A}", "\r\n,,\r\n"];
        match random.bool() && at < text.len() {
            true => drop(text.remove(at)),
            false => text.insert_str(at, flaws[random.usize(..flaws.len())]),
        }
    }
    text
}

#[test]
fn both_scans_agree_on_sound_and_damaged_files() {
    let mut partly_qualified = csv();
    partly_qualified.columns[1].text_qualified = false;
    let (delimiter, escape) = (',', None);
    let layouts = [
        csv(),
        partly_qualified,
        Layout {
            qualifier: None,
            ..csv()
        },
        Layout {
            always_check_for_row_delimiters: false,
            ..csv()
        },
        Layout {
            dialect: Some(Dialect { delimiter, escape }),
            ..csv()
        },
    ];
    let mut random = fastrand::Rng::with_seed(3);
    for layout in layouts.map(Arc::new) {
        let mut regular_rows = 0;
        for _ in 0..1500 {
            let text = random_file(&mut random);
            let (piece, most_rows) = (random.usize(1..700), random.usize(1..12));
            let open = || Reader::open_in_pieces(text.as_bytes(), layout.clone(), piece).unwrap();
            let (found, regular) = read_all(open(), most_rows);
            let (expected, _) = read_all(open().without_regular_rows(), most_rows);
            assert_eq!(found, expected, "{text:?} as {layout:?}");
            regular_rows += regular;
        }
        assert!(regular_rows > 50, "{regular_rows} as {layout:?}");
    }
}
