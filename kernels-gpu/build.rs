//! Sets `cfg(optimised)`, under which the CPU's vector code is inlined.
//!
//! Without optimisation, each inlined call keeps stack slots of its own, and Poseidon2 in one function needs a frame of
//! 15 MiB. `debug_assertions` would not do: a profile can set it either way at any level of optimisation.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(optimised)");
    if std::env::var("OPT_LEVEL").is_ok_and(|level| level != "0") {
        println!("cargo::rustc-cfg=optimised");
    }
}
