//! Links the command at a fixed address on Linux. Relocating it on every start would take a
//! sixth of the time of a small fit.

fn main() {
    let target = std::env::var("TARGET").unwrap_or_default();
    let flags = std::env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
    // A static build picks its own kind of executable.
    if target == "x86_64-unknown-linux-gnu" && !flags.contains("crt-static") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
