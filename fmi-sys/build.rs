//! Compiles the logger's C half, and tells the tests whether their corpus is there.

fn main() {
    println!("cargo::rerun-if-changed=src/logger.c");
    cc::Build::new().file("src/logger.c").compile("fmi_logger");
    println!("cargo::rustc-check-cfg=cfg(has_corpus)");
    if std::path::Path::new("../../shared/corpus/expected.json").exists() {
        println!("cargo::rustc-cfg=has_corpus");
    }
}
