//! The components that reshape rows, or keep them in files, workbooks and variables.

use std::fs;

use crate::Case;
use crate::bench::Bench;
use crate::designer::{Design, Rows, flow};
use crate::orders::{ORDERS, transform, write_orders};

const ROWS: usize = 200_000;
const BOOK: &str = "book.xlsx";

pub const CASES: &[Case] = &[
    Case("No transform", ROWS, "rows", |bench, count| {
        keep_all(bench, count, |_, rows| rows.clone())
    }),
    Case("Multicast and Union All", ROWS, "rows", multicast),
    Case("Balanced Data Distributor", ROWS, "rows", distribute),
    Case("Row Count, Audit and Copy Column", ROWS, "rows", annotate),
    Case("Components in a chain", 50, "components", |bench, count| {
        keep_all(bench, 10_000, |design, rows| {
            (0..count).fold(rows.clone(), |rows, at| {
                design
                    .derive(
                        &format!("Step {at}"),
                        &rows,
                        &[(&format!("c{at}:i4"), "id + 1")],
                    )
                    .0
            })
        });
    }),
    Case("Character Map", ROWS, "rows", |bench, count| {
        keep_all(bench, count, |design, rows| {
            design
                .extend("CharacterMap", rows, "name=MapFlags=512", "")
                .0
        });
    }),
    Case("Percentage Sampling", ROWS, "rows", |bench, count| {
        let chosen = sample(bench, count, "PctSampling", 10);
        assert!(chosen.abs_diff(count / 10) < count / 100);
    }),
    Case("Row Sampling", ROWS, "rows", |bench, count| {
        assert_eq!(sample(bench, count, "RowSampling", count / 10), count / 10);
    }),
    Case("Pivot", ROWS, "rows", pivot),
    Case("Unpivot", ROWS / 10, "rows of 12 values", unpivot),
    Case("Error output, nine rows in ten", ROWS, "rows", redirect),
    Case("Recordset Destination", ROWS / 2, "rows", keep_in_variable),
    Case("Cache Transform", ROWS, "rows", fill_cache),
    Case("Import Column", 2000, "files", import),
    Case("Export Column", 100, "files", export),
    Case("Excel Destination", 20_000, "rows", write_workbook),
    Case("Excel Source", 20_000, "rows", read_workbook),
];

fn keep_all(bench: &Bench, count: usize, add: impl FnOnce(&mut Design, &Rows) -> Rows) {
    assert_eq!(transform(bench, count, add), count);
}

fn multicast(bench: &Bench, count: usize) {
    let doubled = transform(bench, count, |design, rows| {
        let [left, right] = design.multicast("Both", rows);
        design.union("Union", &[&left, &right], ORDERS)
    });
    assert_eq!(doubled, 2 * count);
}

fn distribute(bench: &Bench, count: usize) {
    keep_all(bench, count, |design, rows| {
        let [left, right] = design.pass("Deal", "BDD", rows, "");
        design.union("Union", &[&left, &right], ORDERS)
    });
}

fn annotate(bench: &Bench, count: usize) {
    keep_all(bench, count, |design, rows| {
        design.variable("Rows", 0);
        let counted = design.count("Count", rows, "User::Rows");
        let (audited, _) = design.extend(
            "Lineage",
            &counted,
            "",
            "task:wstr:64=LineageItemSelected=7",
        );
        design
            .extend("CopyMap", &audited, "", "again:wstr:30=copyColumnId=#name")
            .0
    });
}

fn sample(bench: &Bench, count: usize, class: &str, size: usize) -> usize {
    let chosen = transform(bench, count, |design, rows| {
        let [chosen, rest] = design.sample(class, rows, size, 7);
        design.destination("rest", &rest);
        chosen
    });
    assert_eq!(chosen + bench.count_lines("rest"), count);
    chosen
}

fn pivot(bench: &Bench, count: usize) {
    const SALES: &str = "shop:wstr:20 month:i4 sold:i4";
    let sale = |row| format!("Shop {},{},{row}", row / 12, row % 12);
    bench.table("in", SALES, (0..count).map(sale));
    let month = |month| format!(" m{month}:i4=SourceColumn=#sold,PivotKeyValue={month}");
    let columns = "shop:wstr:20=SourceColumn=#shop".to_owned() + &by_month(month);
    let inputs = "shop=PivotUsage=1 month=PivotUsage=2 sold=PivotUsage=3";
    bench.run(&flow(SALES, |design, rows| {
        design.reshape("Pivot", rows, inputs, &columns).0
    }));
    assert_eq!(bench.count_lines("out"), count.div_ceil(12));
}

fn unpivot(bench: &Bench, count: usize) {
    let source = "shop:wstr:20".to_owned() + &by_month(|month| format!(" m{month}:i4"));
    let year = |row| format!("Shop {row}") + &by_month(|month| format!(",{}", row + month));
    bench.table("in", &source, (0..count).map(year));
    let month = |month| format!(" m{month}=DestinationColumn=#Out.sold,PivotKeyValue={month}");
    let inputs = "shop=DestinationColumn=#Out.shop".to_owned() + &by_month(month);
    let columns = "shop:wstr:20=PivotKey=false month:i2=PivotKey=true sold:i4=PivotKey=false";
    bench.run(&flow(&source, |design, rows| {
        design.reshape("UnPivot", rows, &inputs, columns).0
    }));
    assert_eq!(bench.count_lines("out"), count * 12);
}

fn by_month(text: impl Fn(usize) -> String) -> String {
    (0..12).map(text).collect()
}

fn redirect(bench: &Bench, count: usize) {
    const TEXTS: &str = "id:i4 text:wstr:20";
    let row = |id| format!("{id},{id}{}", if id % 10 == 0 { "" } else { " kg" });
    bench.table("in", TEXTS, (0..count).map(row));
    bench.run(&flow(TEXTS, |design, rows| {
        design.dispose("RedirectRow", "RedirectRow");
        let added = "number:i4=SourceInputColumnLineageID=#text";
        let (converted, errors) = design.extend("DataConvert", rows, "", added);
        design.destination("errors", &errors);
        converted
    }));
    assert_eq!(bench.count_lines("errors"), count / 10 * 9);
}

/// A package that reads that many orders, and counts them in a variable on their way to a destination.
fn load(bench: &Bench, count: usize, mut design: Design, keep: impl FnOnce(&mut Design, &Rows)) {
    write_orders(bench, "in", count);
    bench.write("one", "rows\n0\n");
    design.variable("Rows", 0);
    let (rows, _) = design.source("in", ORDERS);
    let counted = design.count("Count", &rows, "User::Rows");
    keep(&mut design, &counted);
    design.end_task();
    let (one, _) = design.source("one", "rows:i4");
    let (total, _) = design.derive("Total", &one, &[("rows", "@[User::Rows]")]);
    design.destination("total", &total);
    bench.run(&design.package());
    assert_eq!(bench.lines("total").next(), Some(count.to_string()));
}

fn keep_in_variable(bench: &Bench, count: usize) {
    load(bench, count, Design::default(), |design, rows| {
        design.recordset(rows, "Kept")
    });
}

fn fill_cache(bench: &Bench, count: usize) {
    let mut design = Design::default();
    let columns = [
        ("id", 3, r#"DTS:IndexPosition="1""#),
        ("customer", 3, ""),
        ("name", 130, r#"DTS:Length="30""#),
        ("amount", 131, r#"DTS:Precision="9" DTS:Scale="2""#),
        ("day", 133, ""),
    ];
    design.cache("Orders", "", &columns);
    load(bench, count, design, |design, rows| {
        design.fill_cache("Fill", "Orders", rows)
    });
}

fn import(bench: &Bench, count: usize) {
    for file in 0..count {
        bench.write(&format!("notes/{file}.txt"), "A note. ".repeat(100));
    }
    let path = |file| format!(r"C:\Data\notes\{file}.txt");
    bench.table("in", "path", (0..count).map(path));
    bench.run(&flow("path:wstr:40", |design, rows| {
        design
            .extend(
                "Inserter",
                rows,
                "path=FileDataColumnID=#Out.note",
                "note:text=",
            )
            .0
    }));
    assert_eq!(
        bench
            .lines("out")
            .filter(|line| line.ends_with("note. "))
            .count(),
        count
    );
}

fn export(bench: &Bench, count: usize) {
    const NOTES: &str = "path:wstr:40 note:nText";
    fs::create_dir(bench.path("notes")).unwrap();
    let row = |file| format!(r"C:\Data\notes\{file}.txt,{}", "A note. ".repeat(100));
    bench.table("in", NOTES, (0..count).map(row));
    bench.run(&flow(NOTES, |design, rows| {
        let inputs = "path=FileDataColumnID=#In.note note=FileDataColumnID=#";
        design.extend("Extractor", rows, inputs, "").0
    }));
    assert_eq!(bench.count_files("notes"), count);
}

fn write_workbook(bench: &Bench, count: usize) {
    let mut design = Design::default();
    design.workbook(BOOK, "HDR=YES");
    let create = "CREATE TABLE Orders (id Long, customer Long, name VarChar(30), amount Double, day DateTime)";
    design.sql_with(BOOK, create, "", &[]);
    load(bench, count, design, |design, rows| {
        drop(design.excel_destination("Write", BOOK, "Orders", rows))
    });
}

fn read_workbook(bench: &Bench, count: usize) {
    write_workbook(bench, count);
    let mut design = Design::default();
    design.workbook(BOOK, "HDR=YES");
    let columns = "id:r8 customer:r8 name:wstr:255 amount:r8 day:date";
    let (rows, _) = design.excel_source(BOOK, "Orders$", columns);
    design.destination("out", &rows);
    bench.run(&design.package());
    assert_eq!(bench.count_lines("out"), count);
}
