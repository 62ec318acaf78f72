//! The Flexible File and Blob sources and destinations.

use std::fs;

use crate::designer::lake::{MAPPED_ACCOUNT, Options};
use crate::designer::{Design, copy, edit, with_nulls};
use crate::storage_server::Storage;
use crate::workbench::{Workbench, assert_mentions, output_of};

const TEXT: (&str, &str) = ("File Format", "Text");
const NAMES: (&str, &str) = ("First Row as Column Names", "true");
const PAIR: &str = "Id:i4 Name:wstr:20";

/// From `in` to the lake.
fn writing(storage: &Storage, options: Options<'_>, columns: &str) -> String {
    let mut design = Design::on(storage);
    let (rows, _) = design.source("in", columns);
    design.lake_destination(options, &rows);
    with_nulls(&design.package())
}

/// From the lake to `out`.
fn reading(storage: &Storage, options: Options<'_>, columns: &str) -> String {
    let mut design = Design::on(storage);
    let (rows, _) = design.lake_source(options, columns);
    design.destination("out", &rows);
    design.package()
}

#[test]
fn lake_formats_keep_every_type() {
    let all = [
        ("bool", "True"),
        ("i1", "-128"),
        ("i2", "-32768"),
        ("i4", "-2147483648"),
        ("i8", "-9223372036854775808"),
        ("ui1", "255"),
        ("ui2", "65535"),
        ("ui4", "4294967295"),
        ("r4", "1.5"),
        ("r8", "-2.25"),
        ("str:9", "é"),
        ("wstr:9", "日本"),
        ("text", "long"),
        ("nText", "длинный"),
        ("bytes:2", "00FF"),
        ("guid", "{00112233-4455-6677-8899-AABBCCDDEEFF}"),
        ("date", "1899-12-30 01:02:03"),
        ("dbDate", "0001-01-01"),
        ("dbTime", "23:59:59"),
        ("dbTime2", "01:02:03.1234567"),
        ("dbTimeStamp", "9999-12-31 23:59:59.997"),
        ("dbTimeStamp2", "1950-01-02 03:04:05.1234567"),
        ("dbTimeStampOffset", "2024-03-01 10:00:00.1234567 +05:30"),
        ("filetime", "2001-02-03 04:05:06"),
        ("ui8", "18446744073709551615"),
        ("cy", "-12.3456"),
        ("decimal", "79228162514264337593543950335"),
        ("numeric", "-1234567.89"),
    ];
    let finest = |package: String| {
        let types = ["dbTime2", "dbTimeStamp2", "dbTimeStampOffset"].iter();
        types.fold(package, |text, own| {
            text.replace(&format!("\"{own}\" "), &format!("\"{own}\" scale=\"7\" "))
        })
    };
    let storage = Storage::start();
    for format in ["Text", "Avro", "Parquet", "ORC"] {
        let (count, all) = (all.len(), all.iter());
        let columns: String = (all.clone().enumerate())
            .map(|(at, own)| format!("c{at}:{} ", own.0))
            .collect();
        let names: Vec<_> = (0..count).map(|at| format!("c{at}")).collect();
        let values: Vec<_> = all.map(|own| own.1).collect();
        let input = format!(
            "{}\n{}\n{}\n",
            names.join(","),
            ",".repeat(count - 1),
            values.join(",")
        );
        let (bench, options) = (Workbench::new(&input), [("File Format", format)]);
        bench.succeed(&finest(writing(&storage, &options, &columns)));
        bench.succeed(&finest(reading(&storage, &options, &columns)));
        let direct = output_of(&finest(with_nulls(&copy(&columns))), &input);
        assert_eq!(bench.read("out"), direct, "{format}");
    }
}

#[test]
fn lake_text_is_quoted_or_escaped_and_comes_back() {
    let storage = Storage::start();
    let bench = Workbench::new("Id,Name\n1,a,b\n2,\n3,\\N\n4,say \"é\"\n");
    for (option, file) in [
        (
            ("quoteChar", "\""),
            "1,\"a,b\"\r\n2,\\N\r\n3,\"\\N\"\r\n4,\"say \"\"é\"\"\"\r\n",
        ),
        (
            ("escapeChar", "\\"),
            "1,a\\,b\r\n2,\\N\r\n3,\\\\N\r\n4,say \"é\"\r\n",
        ),
    ] {
        bench.succeed(&writing(&storage, &[TEXT, option], PAIR));
        assert_eq!(storage.text("lake/file"), file);
        bench.succeed(&reading(&storage, &[TEXT, option], PAIR));
        assert_eq!(bench.read("out"), "1,a,b\n2,\n3,\\N\n4,say \"é\"\n");
    }
    let error = bench.fail(&writing(&storage, &[TEXT], PAIR));
    assert_mentions(&error, "could not be read back");
}

#[test]
fn lake_text_follows_its_options() {
    let (storage, bench) = (Storage::start(), Workbench::new(""));
    storage.put(
        "lake/file",
        b"Title\n\nmore\nname,ID\n\xE9,1\nnil,2\n,3".as_slice(),
    );
    let options = [
        TEXT,
        NAMES,
        ("skipLineCount", "2"),
        ("encodingName", "windows-1252"),
        ("nullValue", "nil"),
    ];
    for (empty_is_null, last) in [("true", "NULL"), ("false", "")] {
        let mut design = Design::on(&storage);
        let options = [&options[..], &[("treatEmptyAsNull", empty_is_null)]].concat();
        let (rows, _) = design.lake_source(&options, PAIR);
        let (rows, _) = design.derive("mark", &rows, &[("Name", "REPLACENULL(Name, \"NULL\")")]);
        design.destination("out", &rows);
        bench.succeed(&design.package());
        assert_eq!(bench.read("out"), format!("1,é\n2,NULL\n3,{last}\n"));
    }
    let options = [
        TEXT,
        NAMES,
        ("rowDelimiter", "~"),
        ("encodingName", "utf-16"),
    ];
    bench.write("in", "Id\n7\n");
    bench.succeed(&writing(&storage, &options, "Id:i4"));
    assert_eq!(
        storage.state().blobs["lake/file"],
        b"\xFF\xFEI\0d\0~\x007\0~\0"
    );
    bench.succeed(&reading(&storage, &options, "Id:i4"));
    assert_eq!(bench.read("out"), "7\n");
}

#[test]
fn lake_files_that_do_not_fit_fail_with_the_cause() {
    let (storage, bench) = (Storage::start(), Workbench::new("Id,Name\n1,a\n"));
    let package = reading(&storage, &[TEXT, NAMES], PAIR);
    assert_mentions(&bench.fail(&package), "404 Not Found");
    for (file, cause) in [
        (
            "Id,Name\n1,a,b\n",
            "row 2, column \"Name\": the row has more fields",
        ),
        (
            "Id,Name\n1\n2,b\n",
            "row 2, column \"Name\": the row ends before",
        ),
        ("1,a\n", "does not name the column \"Id\""),
        ("", "lacks even its header"),
    ] {
        storage.put("lake/file", file);
        assert_mentions(&bench.fail(&package), cause);
    }
    let packed = |name| vec![TEXT, ("Compress File", "true"), ("Compression Type", name)];
    let typed = ["Avro", "ORC", "Parquet"].map(|format| vec![("File Format", format)]);
    for options in typed
        .into_iter()
        .chain(["GZIP", "DEFLATE", "BZIP2"].map(packed))
    {
        bench.succeed(&writing(&storage, &options, PAIR));
        let whole = storage.state().blobs["lake/file"].clone();
        storage.put("lake/file", &whole[..whole.len() - 3]);
        let error = bench.fail(&reading(&storage, &options, PAIR));
        assert_mentions(&error, "lake/file");
    }
}

#[test]
fn lake_planning_names_what_cannot_be_done() {
    let (storage, bench) = (Storage::start(), Workbench::new(""));
    let cases: [(Options<'_>, _, _); 5] = [
        (
            &[
                ("File Format", "ORC"),
                ("Compress File", "true"),
                ("Compression Type", "BZIP2"),
            ],
            PAIR,
            "cannot be compressed with BZIP2",
        ),
        (
            &[("File Format", "Avro")],
            "Prénom:i4",
            "Avro does not allow the name",
        ),
        (&[("File Format", "3")], PAIR, "File Format"),
        (&[TEXT, ("sheet", "1")], PAIR, "the property sheet"),
        (
            &[TEXT, ("quoteChar", "'"), ("escapeChar", "^")],
            PAIR,
            "not both",
        ),
    ];
    for (options, columns, reason) in cases {
        assert_mentions(
            &bench.refuse(&writing(&storage, options, columns)).concat(),
            reason,
        );
    }
    assert!(storage.state().requests.is_empty());
}

#[test]
fn lake_blobs_change_only_when_the_flow_succeeds() {
    let rows = format!("1,{}\n", "x".repeat(3000)).repeat(4000);
    let (storage, bench) = (
        Storage::start(),
        Workbench::new(format!("Id,Name\n{rows}oops,x\n")),
    );
    let options = [TEXT, ("rowDelimiter", r"\n")];
    let package = writing(&storage, &options, "Id:i4 Name:wstr:4000");
    storage.put("lake/file", "old");
    bench.fail(&package);
    bench.write("in", format!("Id,Name\n{rows}"));
    storage.state().faults = vec![("comp=block&", 403); 3];
    assert_mentions(&bench.fail(&package), "403");
    assert_eq!(storage.text("lake/file"), "old");

    storage.state().faults = vec![
        ("comp=block&", 503),
        ("comp=blocklist", 429),
        ("range:", 503),
    ];
    bench.succeed(&package);
    bench.succeed(&reading(&storage, &options, "Id:i4 Name:wstr:4000"));
    assert!(bench.read("out") == rows);
    assert!(storage.state().faults.is_empty());
}

#[test]
fn lake_blob_source_runs_in_a_loop_and_redirects_rows() {
    let (storage, bench) = (Storage::start(), Workbench::new(""));
    storage.put("lake/in/a.txt", "1,\\N\nx,b\n");
    storage.put("lake/in/b.txt", "2,c\n");
    storage.put("lake/in/c.csv", "3,d\n");
    let mut design = Design::on(&storage);
    design.dispose("RedirectRow", "FailComponent");
    let (rows, errors) = design.lake_source(&[("Blob Format", "0")], PAIR);
    design.destination("out", &rows);
    design.destination("bad", &errors);
    design.for_each_blob(
        r#"Container="lake" BlobPath="/in/" FileNameFilter="*.txt"
           TimeRangeFrom="01/01/1900 00:00:00 +02:00" TimeRangeTo="31/12/2200 00:00:00 +02:00""#,
    );
    let package = design
        .package()
        .replace("Overwrite\">true", "Overwrite\">false");
    bench.succeed(&package);
    assert_eq!(bench.read("out"), "1,\\N\n2,c\n");
    let bad = bench.read("bad");
    assert!(bad.starts_with("-107") && bad.ends_with(",x,b\n"), "{bad}");
    let unclear = edit(&package, "31/12/2200", "01/02/2200");
    assert_mentions(
        &bench.refuse(&unclear).concat(),
        "either the day or the month",
    );
}

#[test]
fn lake_orc_files_may_have_several_stripes() {
    let long = "x".repeat(3900);
    let rows: String = (0..10_000).map(|id| format!("{id},{long}\n")).collect();
    let (storage, bench) = (Storage::start(), Workbench::new(format!("Id,Name\n{rows}")));
    let (options, columns) = ([("File Format", "ORC")], "Id:i4 Name:wstr:4000");
    bench.succeed(&writing(&storage, &options, columns));
    bench.succeed(&reading(&storage, &options, columns));
    assert!(bench.read("out") == rows);
}

#[test]
fn lake_files_go_to_the_folder_that_the_path_map_gives() {
    let mut bench = Workbench::new("Id,Name\n1,a\n");
    let options = [("File Format", "Parquet")];
    let mut design = Design::on_mapped_account();
    let (rows, _) = design.source("in", PAIR);
    design.lake_destination(&options, &rows);
    let write = edit(&design.package(), ">file<", ">2024/file<");
    let mut design = Design::on_mapped_account();
    let (rows, _) = design.lake_source(&options, PAIR);
    design.destination("out", &rows);
    let read = edit(&design.package(), ">file<", ">2024/file<");
    assert_mentions(&bench.fail(&write), "no credential");

    let folder = bench.path("store");
    (bench.path_map).push((format!("{MAPPED_ACCOUNT}/lake"), folder.clone().into()));
    assert_mentions(&bench.fail(&write), "is not a folder; create it");
    fs::create_dir(&folder).unwrap();
    bench.succeed(&write);
    bench.write("in", "Id,Name\n2,b\noops,c\n");
    bench.fail(&write);
    assert_eq!(fs::read_dir(bench.path("store/2024")).unwrap().count(), 1);
    bench.succeed(&read);
    assert_eq!(bench.read("out"), "1,a\n");
    assert_mentions(
        &bench.fail(&edit(&read, "2024/file", "../in")),
        "is . or ..",
    );
    assert_mentions(
        &bench.fail(&edit(&read, ">lake<", ">other<")),
        "no credential",
    );
}
