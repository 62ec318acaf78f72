use std::env;
use std::path::Path;
use std::process::{Command, Stdio};

/// What Linux gives a process's first thread. Windows gives 1 MiB, and the limits on how deeply
/// packages and expressions may nest count on more.
const STACK_BYTES: u32 = 8 << 20;
/// Merges equal functions and vtables, as Microsoft's linker does unasked. Every process relocates
/// its own copy of the vtables, so they cost each start time and each service memory.
const FOLD: &str = "-Wl,--icf=all,--ignore-data-address-equality";

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let target = env::var("TARGET").unwrap_or_default();
    if target.ends_with("windows-msvc") {
        println!("cargo::rustc-link-arg-bins=/STACK:{STACK_BYTES}");
    } else if target.contains("windows") {
        println!("cargo::rustc-link-arg-bins=-Wl,--stack,{STACK_BYTES}");
    } else if env::var("PROFILE").is_ok_and(|own| own == "release") && links_with(&target, FOLD) {
        println!("cargo::rustc-link-arg-bins={FOLD}");
    }
}

/// GNU's own linker refuses arguments that the others take.
fn links_with(target: &str, argument: &str) -> bool {
    let given = |name| env::var(name).unwrap_or_default();
    let (folder, flags) = (given("OUT_DIR"), given("CARGO_ENCODED_RUSTFLAGS"));
    let source = Path::new(&folder).join("probe.rs");
    let mut rustc = Command::new(given("RUSTC"));
    rustc.arg(&source).stderr(Stdio::null());
    rustc.args(["--target", target, "--out-dir", &folder]);
    rustc.args(flags.split('\x1f').filter(|flag| !flag.is_empty()));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.arg(format!("-Clink-arg={argument}"));
    std::fs::write(&source, "fn main() {}").is_ok() && rustc.status().is_ok_and(|own| own.success())
}
