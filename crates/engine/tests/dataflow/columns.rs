//! The transforms that add or change columns without an expression.

use std::fs;

use model::MessageType;

use crate::designer::flow;
use crate::workbench::{Workbench, assert_mentions, output_of};

/// Failing rows go to `errors` where the disposition says so.
fn extend(class: &str, disposition: &'static str, [source, inputs, added]: [&str; 3]) -> String {
    flow(source, |design, rows| {
        design.dispose(disposition, disposition);
        let (extended, errors) = design.extend(class, rows, inputs, added);
        if disposition == "RedirectRow" {
            design.destination("errors", &errors);
        }
        extended
    })
}

#[test]
fn a_conversion_fails_ignores_or_redirects() {
    let added = "n:ui1=SourceInputColumnLineageID=#a short:str:2=SourceInputColumnLineageID=#b";
    let convert =
        |disposition| extend("DataConvert", disposition, ["a:wstr:9 b:wstr:9", "", added]);
    let bench = Workbench::new("a,b\n12,ok\nx,ok\n256,ok\n1,long\n,ok\n");
    let error = bench.fail(&convert("FailComponent"));
    assert_mentions(&error, "row 3, column \"n\" (DT_UI1)");
    bench.succeed(&convert("IgnoreFailure"));
    let ignored = "12,ok,12,ok\nx,ok,,ok\n256,ok,,ok\n1,long,1,lo\n,ok,,ok\n";
    assert_eq!(bench.read("out"), ignored);
    bench.succeed(&convert("RedirectRow"));
    assert_eq!(bench.read("out"), "12,ok,12,ok\n,ok,,ok\n");
    let errors = "x,ok,-1071607681,6\n256,ok,-1071607678,6\n1,long,-1071607680,7\n";
    assert_eq!(bench.read("errors"), errors);
}

#[test]
fn fast_parse_reads_iso_dates_alone() {
    let input = "a,b\n3/2/2024,1\n2024-03-02,2\n";
    for (fast, first) in [("false", "2024-03-02"), ("true", "")] {
        let added = format!("day:dbDate=SourceInputColumnLineageID=#a,FastParse={fast}");
        let package = extend(
            "DataConvert",
            "IgnoreFailure",
            ["a:wstr:20 b:i4", "", &added],
        );
        let expected = format!("3/2/2024,1,{first}\n2024-03-02,2,2024-03-02\n");
        assert_eq!(output_of(&package, input), expected);
    }
}

#[test]
fn a_column_is_copied() {
    let columns = ["a:i4 b:wstr:5", "", "c:wstr:5=copyColumnId=#b"];
    let output = output_of(&extend("CopyMap", "NotUsed", columns), "a,b\n1,x\n2,\n");
    assert_eq!(output, "1,x,x\n2,,\n");
}

#[test]
fn an_audit_adds_facts_of_the_run() {
    let added = "p:wstr:4=LineageItemSelected=2 t:wstr:64=LineageItemSelected=7 \
        run:guid=LineageItemSelected=0";
    let bench = Workbench::new("a\n1\n2\n");
    let log = bench.succeed(&extend("Lineage", "NotUsed", ["a:i4", "", added]));
    log.expect(MessageType::Warning, "Shortened column \"p\"");
    let output = bench.read("out");
    let run = &output["1,Pack,Flow 0,".len()..][..38];
    assert!(run.starts_with('{') && run.ends_with('}'), "{output}");
    assert_eq!(
        output,
        format!("1,Pack,Flow 0,{run}\n2,Pack,Flow 0,{run}\n")
    );
}

#[test]
fn characters_are_mapped_in_place_or_into_new_columns() {
    let maps = [
        (0x100, "ÉSSe", "ésse"),
        (0x200, "éße", "ÉßE"),
        (0x800, "A", "\u{4100}"),
        (0x10_0000, "ガナa", "がなa"),
        (0x20_0000, "がなa", "ガナa"),
        (0x40_0000, "Ａ\u{3000}パー", "A ﾊﾟｰ"),
        (0x80_0000, "A ﾊﾟｰ", "Ａ\u{3000}パー"),
        (0x60_0000, "が", "ｶﾞ"),
    ];
    for (flags, from, to) in maps {
        let added = format!("c:wstr:9=InputColumnLineageID=#a,MapFlags={flags}");
        let columns = ["a:wstr:9", &format!("a=MapFlags={flags}"), &added];
        let package = extend("CharacterMap", "FailComponent", columns);
        assert_eq!(
            output_of(&package, &format!("a\n{from}\n")),
            format!("{to},{to}\n")
        );
    }
}

#[test]
fn a_mapping_may_truncate_and_chinese_is_refused() {
    let map = |flags: u32| {
        let columns = ["a:wstr:1", &format!("a=MapFlags={flags}"), ""];
        extend("CharacterMap", "FailComponent", columns)
    };
    let bench = Workbench::new("a\nガ\n");
    assert_mentions(&bench.fail(&map(0x40_0000)), "longer than its type allows");
    assert_mentions(&bench.refuse(&map(0x200_0000))[0], "MapFlags");
}

fn import(disposition: &'static str, expects_mark: bool, data_type: &str) -> String {
    let input = format!("path=FileDataColumnID=#Out.data,ExpectBOM={expects_mark}");
    let columns = ["path:wstr:30", &input, &format!("data:{data_type}=")];
    extend("Inserter", disposition, columns)
}

#[test]
fn files_are_imported_in_their_column_s_encoding() {
    let bench = Workbench::new("path\nC:\\Data\\A\n");
    bench.write("a", b"caf\xE9");
    bench.succeed(&import("FailComponent", false, "text"));
    assert_eq!(bench.read("out"), "C:\\Data\\A,café\n");
    let error = bench.fail(&import("FailComponent", true, "nText"));
    assert_mentions(&error, "lacks the byte-order mark");
    bench.write("a", b"\xFF\xFEh\0\xE9\0");
    for expects_mark in [true, false] {
        bench.succeed(&import("FailComponent", expects_mark, "nText"));
        assert_eq!(bench.read("out"), "C:\\Data\\A,hé\n");
    }
}

#[test]
fn a_missing_file_has_ssis_s_code() {
    let bench = Workbench::new("path\nC:\\Data\\none\nC:\\Data\\a\nC:\\Data\\no\\a\n");
    bench.write("a", "x");
    bench.succeed(&import("RedirectRow", false, "text"));
    assert_eq!(bench.read("out"), "C:\\Data\\a,x\n");
    let errors = "C:\\Data\\none,-1071607620,1\nC:\\Data\\no\\a,-1071607618,1\n";
    assert_eq!(bench.read("errors"), errors);
}

#[test]
fn many_exports_find_each_other_in_any_letter_case() {
    let row = |n: usize| format!("C:\\Data\\{}{},{n}\n", ["note", "NOTE"][n / 300], n % 300);
    let bench = Workbench::new(format!(
        "path,data\n{}",
        (0..600).map(row).collect::<String>()
    ));
    let inputs = "path=FileDataColumnID=#In.data,AllowAppend=true data=FileDataColumnID=#";
    bench.succeed(&extend(
        "Extractor",
        "FailComponent",
        ["path:wstr:30 data:text", inputs, ""],
    ));
    for n in 0..300 {
        assert_eq!(bench.read(&format!("note{n}")), format!("{n}{}", n + 300));
    }
    assert_eq!(bench.files(), 302);
}

#[test]
#[cfg(target_os = "linux")]
fn flows_that_export_together_keep_few_files_open() {
    let rows: String = (0..200).map(|n| format!("C:\\Data\\held{n},x\n")).collect();
    let inputs = "path=FileDataColumnID=#In.data data=FileDataColumnID=#";
    let columns = ["path:wstr:30 data:text", inputs, ""];
    let package = extend("Extractor", "FailComponent", columns);
    let export = || drop(Workbench::new(format!("path,data\n{rows}")).succeed(&package));
    std::thread::scope(|scope| {
        let flows: Vec<_> = (0..8).map(|_| scope.spawn(export)).collect();
        while !flows.iter().all(|flow| flow.is_finished()) {
            let handles = fs::read_dir("/proc/self/fd").unwrap().flatten();
            let files = handles.filter_map(|own| fs::read_link(own.path()).ok());
            let open = files.filter(|own| own.to_string_lossy().contains("/held"));
            assert!(open.count() < 300);
        }
    });
}

#[test]
fn an_export_creates_appends_or_truncates() {
    let export = |disposition, option: &str| {
        let inputs = format!("path=FileDataColumnID=#In.data,{option} data=FileDataColumnID=#");
        extend(
            "Extractor",
            disposition,
            ["path:wstr:30 data:nText", &inputs, ""],
        )
    };
    let bench = Workbench::new("path,data\nC:\\Data\\a,x\nC:\\Data\\a,y\nC:\\Data\\b,z\n");
    let content = |name| fs::read(bench.path(name)).ok();
    let error = bench.fail(&export("FailComponent", "WriteBOM=true"));
    assert_mentions(&error, "set AllowAppend or ForceTruncate");
    assert_eq!(
        (content("a").unwrap(), content("b")),
        (b"\xFF\xFEx\0".into(), None)
    );
    bench.succeed(&export("FailComponent", "AllowAppend=true,WriteBOM=true"));
    assert_eq!(content("a").unwrap(), b"\xFF\xFEx\0x\0y\0");
    bench.succeed(&export("FailComponent", "ForceTruncate=true"));
    assert_eq!(content("a").unwrap(), b"y\0");
    bench.succeed(&export("RedirectRow", ""));
    assert_mentions(&bench.read("errors"), "C:\\Data\\b,z,-1071607641,1\n");
}
