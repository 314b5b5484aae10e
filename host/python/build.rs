//! Keeps the forwarders of `hashgrove-dlopen` private to the extension. If it exported them, other CUDA code in the
//! process could bind to them in place of the driver.

fn main() {
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        println!("cargo::rustc-link-arg-cdylib=-Wl,--exclude-libs,ALL");
    }
}
