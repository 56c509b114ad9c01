//! Has the Windows programs linked so that they start quickly under Wine.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("TARGET").is_ok_and(|target| target.ends_with("-windows-gnu")) {
        // Wine maps sections that begin on a page, and must read and copy all others.
        println!("cargo::rustc-link-arg=-Wl,--file-alignment=4096");
    }
}
