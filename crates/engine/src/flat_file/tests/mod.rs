//! Bytes in, rows out, and back.

mod damage;
mod reading;
mod regular;
mod spares;
mod staging;
mod writing;

use std::sync::Arc;

use super::{Charset, Column, End, Layout, Reader};

/// Columns a, b and c, with commas, CRLF and quotation marks, in UTF-8.
fn csv() -> Layout {
    let ends = [",", ",", "\r\n"].map(delimiter);
    Layout {
        qualifier: Some("\"".to_owned()),
        ..layout(ends)
    }
}

fn layout(ends: impl IntoIterator<Item = End>) -> Layout {
    let columns = ends.into_iter().zip('a'..).map(|(end, name)| Column {
        name: name.to_string(),
        end,
        text_qualified: true,
    });
    Layout {
        charset: charset(65001),
        columns: columns.collect(),
        qualifier: None,
        header_rows_to_skip: 0,
        header_row_delimiter: "\r\n".to_owned(),
        names_in_first_row: false,
        data_rows_to_skip: 0,
        always_check_for_row_delimiters: true,
        dialect: None,
    }
}

fn named(layout: Layout) -> Layout {
    Layout {
        names_in_first_row: true,
        ..layout
    }
}

fn encoded(charset: Charset, layout: Layout) -> Layout {
    Layout { charset, ..layout }
}

fn delimiter(text: &str) -> End {
    End::Delimiter(text.to_owned())
}

fn charset(code_page: u32) -> Charset {
    Charset::from_code_page(code_page).unwrap()
}

fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

/// Each row's fields joined by `|`, or the error.
fn read_in_pieces(layout: &Layout, bytes: &[u8], piece: usize) -> Result<Vec<String>, String> {
    layout.check().unwrap();
    let reader = Reader::open_in_pieces(bytes, Arc::new(layout.clone()), piece);
    let mut reader = reader.map_err(|error| error.to_string())?;
    let mut rows = Vec::new();
    while let Some(block) = reader.next_block(100).map_err(|error| error.to_string())? {
        let columns = (0..layout.columns.len()).map(|column| block.column(column));
        let columns: Vec<_> = columns.collect();
        rows.extend((0..block.rows()).map(|row| {
            let fields: Vec<_> = columns.iter().map(|column| column.value(row)).collect();
            fields.join("|")
        }));
    }
    Ok(rows)
}

/// Where the pieces of a file end must make no difference.
#[track_caller]
fn read(layout: &Layout, bytes: &[u8]) -> Result<Vec<String>, String> {
    let whole = read_in_pieces(layout, bytes, bytes.len() + 1);
    for piece in 1..=bytes.len() {
        let text = String::from_utf8_lossy(bytes);
        let in_pieces = read_in_pieces(layout, bytes, piece);
        assert_eq!(in_pieces, whole, "{text:?} in pieces of {piece}");
    }
    whole
}
