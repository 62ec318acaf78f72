//! The usual functions and casts, in a Derived Column. Each result is checked in every row.

use crate::Case;
use crate::bench::Bench;
use crate::orders::transform;

const ROWS: usize = 200_000;

/// A new column, its expression, and what it must be given the fields of the row's order.
struct Formula(&'static str, &'static str, fn(&[&str]) -> String);

pub const CASES: &[Case] = &[
    Case("Expressions, cutting text", ROWS, "rows", |bench, count| {
        derive(bench, count, CUTS)
    }),
    Case(
        "Expressions, searching text",
        ROWS,
        "rows",
        |bench, count| derive(bench, count, SEARCHES),
    ),
    Case("Expressions, numbers", ROWS, "rows", |bench, count| {
        derive(bench, count, NUMBERS)
    }),
    Case("Expressions, dates", ROWS, "rows", |bench, count| {
        derive(bench, count, DATES)
    }),
    Case("Expressions, conditions", ROWS, "rows", |bench, count| {
        derive(bench, count, CONDITIONS)
    }),
    Case("Expressions, casts", ROWS, "rows", |bench, count| {
        derive(bench, count, CASTS)
    }),
];

const CUTS: &[Formula] = &[
    Formula("a:wstr:30", "UPPER(TRIM(name))", |row| {
        row[2].to_uppercase()
    }),
    Formula("b:wstr:30", "SUBSTRING(name, 2, 5)", |row| {
        row[2].chars().skip(1).take(5).collect()
    }),
    Formula(
        "c:wstr:30",
        r#"RIGHT("00000000" + (DT_WSTR, 10)id, 8)"#,
        |row| format!("{:0>8}", row[0]),
    ),
    Formula("d:i4", "LEN(name)", |row| {
        row[2].chars().count().to_string()
    }),
];

const SEARCHES: &[Formula] = &[
    Formula("a:wstr:99", r#"REPLACE(name, "a", "--")"#, |row| {
        row[2].replace('a', "--")
    }),
    Formula("b:wstr:30", r#"TOKEN(name, " ", 2)"#, |row| {
        row[2].split(' ').skip(1).collect()
    }),
    Formula("c:i4", r#"FINDSTRING(name, " ", 1)"#, |row| {
        (row[2].chars().take_while(|&own| own != ' ').count() + 1).to_string()
    }),
];

const NUMBERS: &[Formula] = &[
    Formula("a:i8", "amount * 300 + id", |row| {
        (cents(row) * 3 + number(row[0])).to_string()
    }),
    Formula("b:i4", "customer % 7 - id / 3", |row| {
        (number(row[1]) % 7 - number(row[0]) / 3).to_string()
    }),
    Formula("c:i4", "FLOOR(amount / 8)", |row| {
        (cents(row) / 800).to_string()
    }),
    Formula("d:i4", "ROUND((DT_R8)amount * 100, 0)", |row| {
        cents(row).to_string()
    }),
];

const DATES: &[Formula] = &[
    Formula(
        "a:i4",
        "YEAR(day) * 10000 + MONTH(day) * 100 + DAY(day)",
        |row| row[4].replace('-', ""),
    ),
    Formula("b:dbDate", r#"DATEADD("mm", 12, day)"#, |row| {
        row[4].replace("2024", "2025")
    }),
    Formula(
        "c:i4",
        r#"DATEDIFF("dd", day, DATEADD("dd", id % 50, day))"#,
        |row| (number(row[0]) % 50).to_string(),
    ),
];

const CONDITIONS: &[Formula] = &[
    Formula(
        "a:wstr:9",
        r#"amount > 5000 && id % 2 == 0 ? "high" : "low""#,
        |row| {
            let is_high = cents(row) > 500_000 && number(row[0]) % 2 == 0;
            if is_high { "high" } else { "low" }.to_owned()
        },
    ),
    Formula(
        "b:wstr:30",
        r#"ISNULL(name) || name == "" ? "none" : name"#,
        |row| row[2].to_owned(),
    ),
    Formula("c:i4", r#"LEFT(name, 2) == "mé" ? 1 : 0"#, |row| {
        u8::from(row[2].starts_with("mé")).to_string()
    }),
];

const CASTS: &[Formula] = &[
    Formula("a:str:30", "(DT_STR, 30, 1252)name", |row| {
        row[2].to_owned()
    }),
    Formula("b:numeric", "(DT_R8)(DT_WSTR, 20)amount", |row| {
        row[3].to_owned()
    }),
    Formula(
        "c:dbDate",
        "(DT_DBTIMESTAMP)(DT_WSTR, 30)(DT_DATE)day",
        |row| row[4].to_owned(),
    ),
];

fn derive(bench: &Bench, count: usize, formulas: &[Formula]) {
    let texts: Vec<_> = formulas.iter().map(|own| (own.0, own.1)).collect();
    let rows = transform(bench, count, |design, rows| {
        design.derive("Derive", rows, &texts).0
    });
    assert_eq!(rows, count);
    for line in bench.lines("out") {
        let fields: Vec<_> = line.split(',').collect();
        let (order, results) = fields.split_at(fields.len() - formulas.len());
        for (Formula(_, text, expected), result) in formulas.iter().zip(results) {
            assert_eq!(*result, expected(order), "{text}");
        }
    }
}

fn number(text: &str) -> i64 {
    text.parse().unwrap()
}

fn cents(row: &[&str]) -> i64 {
    number(&row[3].replace('.', ""))
}
