use crate::designer::{Design, flow};
use crate::workbench::{Workbench, assert_mentions, output_of};

fn aggregate(columns: &str, output: &str) -> String {
    flow(columns, |design, rows| {
        let [totals] = design.aggregate("Totals", rows, [output]);
        totals
    })
}

const EVERY_OPERATION: &str = "all:ui8=all() count:ui8=count(n) distinct:ui4=distinct(n) \
    sum:i8=sum(n) avg:r8=avg(n) min:i4=min(n) max:i4=max(n)";

#[test]
fn nulls_are_one_group_and_are_left_out_of_every_operation_but_count_all() {
    let package = aggregate(
        "k:wstr:5 n:i4",
        &format!("k:wstr:5=group(k) {EVERY_OPERATION}"),
    );
    let input = "k,n\nb,4\n,7\nb,\na,\nb,-1\n,8\nb,4\nb,3\n";
    let expected = "b,5,4,3,10,2.5,-1,4\n,2,2,2,15,7.5,7,8\na,1,0,0,,,,\n";
    assert_eq!(output_of(&package, input), expected);
}

#[test]
fn no_input_gives_one_row_unless_there_are_groups() {
    let all = aggregate("k:i4 n:i4", EVERY_OPERATION);
    assert_eq!(output_of(&all, "k,n\n"), "0,0,0,,,,\n");
    let grouped = aggregate("k:i4 n:i4", "k:i4=group(k) all:ui8=all()");
    assert_eq!(output_of(&grouped, "k,n\n"), "");
}

#[test]
fn decimals_are_exact_and_dates_have_extremes() {
    let output = "sum:numeric=sum(p) avg:numeric=avg(p) fine:cy=avg(p) last:dbDate=max(day)";
    let input = "p,day\n1.10,2024-03-01\n2.20,2025-01-31\n1.70,1999-12-31\n";
    let package = aggregate("p:numeric day:dbDate", output);
    assert_eq!(output_of(&package, input), "5.00,1.66,1.6666,2025-01-31\n");
}

#[test]
fn flags_join_groups_under_their_first_spelling() {
    let input = "k,v\nAb,x\naB,X\nAb ,x\n";
    let exact = aggregate("k:wstr:5 v:wstr:5", "k:wstr:5=group(k) n:ui4=distinct(v)");
    assert_eq!(output_of(&exact, input), "Ab,1\naB,1\nAb ,1\n");
    let output = "k:wstr:5=group(k)/1 n:ui4=distinct(v) alike:ui4=distinct(v)/1";
    let package = aggregate("k:wstr:5 v:wstr:5", output);
    assert_eq!(output_of(&package, input), "Ab,2,1\nAb ,1,1\n");
}

#[test]
fn each_output_has_its_own_groups() {
    let mut design = Design::default();
    let (rows, _) = design.source("in", "a:i4 b:i4");
    let outputs = ["s:i8=sum(b) a:i4=group(a)", "b:i4=group(b) a:i4=group(a)"];
    let [sums, pairs] = design.aggregate("Totals", &rows, outputs);
    design.destination("sums", &sums);
    design.destination("pairs", &pairs);
    let bench = Workbench::new("a,b\n1,5\n2,5\n1,5\n1,6\n");
    bench.succeed(&design.package());
    assert_eq!(bench.read("sums"), "16,1\n5,2\n");
    assert_eq!(bench.read("pairs"), "5,1\n5,2\n6,1\n");
}

#[test]
fn a_sum_that_overflows_fails() {
    let bench = Workbench::new(format!("n,x\n{},0\n1,0\n", i64::MAX));
    let error = bench.fail(&aggregate("n:i8 x:i4", "total:i8=sum(n)"));
    assert_mentions(&error, "does not fit column \"total\" (DT_I8)");
}

#[test]
fn a_sum_may_pass_64_bits_on_its_way() {
    let most = i64::MAX;
    let input = format!("k,n\n0,1\n1,{most}\n1,{most}\n1,5\n1,-{most}\n2,3\n1,-{most}\n");
    let package = aggregate("k:i4 n:i8", "k:i4=group(k) total:i8=sum(n) mean:r8=avg(n)");
    assert_eq!(output_of(&package, &input), "0,1,1\n1,5,1\n2,3,3\n");
}

#[test]
fn text_has_no_minimum() {
    let reasons = Workbench::new("").refuse(&aggregate("k:wstr:5", "least:wstr:5=min(k)"));
    assert_mentions(&reasons[0], "does not apply to DT_WSTR(5)");
}
