//! Looks for the vectors. A test can only be marked as ignored when it is compiled.

fn main() {
    let folder =
        format!("{}/../../../shared/vectors", std::env::var("CARGO_MANIFEST_DIR").expect("Cargo sets it"));
    println!("cargo::rerun-if-changed={folder}");
    println!("cargo::rustc-env=VECTORS={folder}");
    println!("cargo::rustc-check-cfg=cfg(has_vectors)");
    if std::path::Path::new(&folder).is_dir() {
        println!("cargo::rustc-cfg=has_vectors");
    }
}
