//! Flat files of every kind. Each is read and written again, and must come out as it went in.

use std::fs;

use fastrand::Rng;

use crate::Case;
use crate::bench::Bench;
use crate::designer::{copy, edit};
use crate::orders::name;

const ROWS: usize = 200_000;
const COLUMNS: &str = "id:i4 name:wstr:30 amount:numeric day:dbDate city:wstr:20";
const QUALIFIED: (&str, &str) = ("&lt;none&gt;", "&quot;");
const WESTERN: (&str, &str) = (r#"CodePage="65001""#, r#"CodePage="1252""#);
const DELIMITED: &str = r#"DTS:ColumnType="Delimited" DTS:ColumnDelimiter="_x002C_""#;
const WIDTH: &str = r#"DTS:ColumnType="FixedWidth" DTS:ColumnWidth="20""#;

pub const CASES: &[Case] = &[
    Case("Flat file, UTF-8", ROWS, "rows", |bench, count| {
        orders(bench, count, &[], |row| row.join(","), utf8);
    }),
    Case("Flat file, code page 1252", ROWS, "rows", |bench, count| {
        let edits = [WESTERN, (r#""wstr""#, r#""str" codePage="1252""#)];
        orders(bench, count, &edits, |row| row.join(","), latin);
    }),
    Case("Flat file, code page 850", ROWS, "rows", |bench, count| {
        let edits = [(WESTERN.0, r#"CodePage="850""#)];
        let dos = |text: &str| latin(&text.replace('é', "\u{82}"));
        orders(bench, count, &edits, |row| row.join(","), dos);
    }),
    Case("Flat file, UTF-16", ROWS, "rows", |bench, count| {
        let edits = [(WESTERN.0, r#"Unicode="True""#)];
        orders(bench, count, &edits, |row| row.join(","), utf16);
    }),
    Case("Flat file, all in quotes", ROWS, "rows", |bench, count| {
        let line = |row: Row| format!("\"{}\"", row.join("\",\""));
        orders(bench, count, &[QUALIFIED], line, utf8);
    }),
    Case(
        "Flat file, delimiter of three",
        ROWS,
        "rows",
        |bench, count| {
            orders(
                bench,
                count,
                &[("_x002C_", "|~|")],
                |row| row.join("|~|"),
                utf8,
            );
        },
    ),
    Case("Flat file, German", ROWS, "rows", |bench, count| {
        let edits = [("_x002C_", ";"), ("1033", "1031"), ("dbDate", "date")];
        let line = |mut row: Row| {
            row[2] = row[2].replace('.', ",");
            row[3] = row[3].rsplit('-').collect::<Vec<_>>().join(".");
            row.join(";")
        };
        orders(bench, count, &edits, line, utf8);
    }),
    Case("Flat file, ragged right", ROWS, "rows", |bench, count| {
        let edits = [
            WESTERN,
            (DELIMITED, WIDTH),
            (r#"Format="Delimited""#, r#"Format="RaggedRight""#),
        ];
        orders(
            bench,
            count,
            &edits,
            |row| padded(&row[..4]) + &row[4],
            latin,
        );
    }),
    Case("Flat file, fixed width", ROWS, "rows", fixed_width),
    Case("Flat file, 500 columns", 2000, "rows", wide),
    Case("Flat file, text of 4,000 letters", 2000, "rows", long_text),
    Case(
        "Flat file, doubles and GUIDs",
        ROWS,
        "rows",
        |bench, count| {
            let mut random = Rng::with_seed(1);
            let line = |_| {
                let (size, id) = (f64::from(random.u32(1..)) / 64.0, random.u32(..));
                format!("{size},{{{id:08X}-0B1C-4D2E-8F3A-0000{id:08X}}},True\n")
            };
            let text: String = (0..count).map(line).collect();
            round_trip(bench, &copy("size:r8 id:guid done:bool"), text.as_bytes());
        },
    ),
    Case("Flat file, many in one source", 500, "files", many_files),
];

type Row = [String; 5];

fn rows(count: usize) -> impl Iterator<Item = Row> {
    let mut random = Rng::with_seed(count as u64);
    (0..count).map(move |id| {
        let amount = format!("{}.{:02}", random.u32(1..9999), random.u8(..100));
        let day = format!("2024-{:02}-{:02}", random.u8(1..13), random.u8(1..29));
        let city = ["Lyon", "Saint-Denis", "Orléans"][random.usize(..3)];
        [
            id.to_string(),
            name(&mut random),
            amount,
            day,
            city.to_owned(),
        ]
    })
}

/// `edits` are made wherever they apply in a package that copies the rows.
fn orders(
    bench: &Bench,
    count: usize,
    edits: &[(&str, &str)],
    line: fn(Row) -> String,
    encode: fn(&str) -> Vec<u8>,
) {
    let text: String = rows(count).map(|row| line(row) + "\n").collect();
    round_trip(bench, &edited(edits), &encode(&text));
}

fn edited(edits: &[(&str, &str)]) -> String {
    edits.iter().fold(copy(COLUMNS), |package, (from, to)| {
        assert!(package.contains(from), "{from}");
        package.replace(from, to)
    })
}

fn round_trip(bench: &Bench, package: &str, bytes: &[u8]) {
    bench.write("in", bytes);
    expect(bench, package, bytes);
}

fn expect(bench: &Bench, package: &str, bytes: &[u8]) {
    bench.run(&edit(package, r#"DataRow="true""#, r#"DataRow="false""#));
    assert!(fs::read(bench.path("out")).unwrap() == bytes);
}

fn fixed_width(bench: &Bench, count: usize) {
    let last = DELIMITED.replace("_x002C_", "_x000A_");
    let format = (r#"Format="Delimited""#, r#"Format="FixedWidth""#);
    let package = edited(&[WESTERN, (DELIMITED, WIDTH), (&last, WIDTH), format]);
    let text: String = rows(count).map(|row| padded(&row)).collect();
    round_trip(bench, &package, &latin(&text));
}

fn wide(bench: &Bench, count: usize) {
    let types = ["i4", "wstr:30", "numeric", "dbDate", "wstr:20"];
    let columns = (0..500).map(|at| format!(" c{at}:{}", types[at % 5]));
    let lines = rows(count).map(|row| vec![row.join(","); 100].join(",") + "\n");
    let package = copy(&columns.collect::<String>());
    round_trip(bench, &package, lines.collect::<String>().as_bytes());
}

fn long_text(bench: &Bench, count: usize) {
    let words = "Une idée, puis une autre; et encore une\n".repeat(100);
    let lines = (0..count).map(|id| format!("\"{id}\",\"{words}\"\n"));
    let package = copy("id:i4 note:wstr:4000").replace(QUALIFIED.0, QUALIFIED.1);
    round_trip(bench, &package, lines.collect::<String>().as_bytes());
}

fn many_files(bench: &Bench, count: usize) {
    let text: String = rows(20).map(|row| row.join(",") + "\n").collect();
    (0..count).for_each(|file| bench.write(&format!("in/{file}.csv"), &text));
    let package = edit(&copy(COLUMNS), "FLATFILE", "MULTIFLATFILE");
    let package = edit(&package, r"Data\in", r"Data\in\*.csv");
    expect(bench, &package, text.repeat(count).as_bytes());
}

fn padded(fields: &[String]) -> String {
    fields.iter().map(|field| format!("{field:20}")).collect()
}

fn utf8(text: &str) -> Vec<u8> {
    text.into()
}

fn latin(text: &str) -> Vec<u8> {
    text.chars().map(|character| character as u8).collect()
}

fn utf16(text: &str) -> Vec<u8> {
    let units = [0xFEFF].into_iter().chain(text.encode_utf16());
    units.flat_map(u16::to_le_bytes).collect()
}
