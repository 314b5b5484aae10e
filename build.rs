//! Provides the GPU code of the `cuda` feature: PTX that matches the kernel source, and cubins.
//!
//! - `HASHGROVE_PTX=write` rebuilds the PTX and replaces the shipped files; `check` rebuilds it and
//!   fails if they differ. Either works without the `cuda` feature.
//! - `HASHGROVE_CUDA_ARCHS` lists the cubins to assemble, such as `80,90`, or is `none`. The default
//!   is the cards in this machine.
//! - `HASHGROVE_RUST_SRC` names the `library` folder of rust-src, if rustup did not install it.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

#[path = "host/build/cubin.rs"]
mod cubin;
#[path = "host/build/ptx.rs"]
mod ptx;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

fn main() -> ExitCode {
    match build() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn build() -> Result<()> {
    let (shipped, out) = (Path::new("host/ptx"), PathBuf::from(env::var("OUT_DIR")?));
    let request = setting("HASHGROVE_PTX");
    let has_cuda = env::var_os("CARGO_FEATURE_CUDA").is_some();
    if !has_cuda && request.is_none() {
        return Ok(());
    }
    println!("cargo::rerun-if-changed={}", shipped.display());
    let folder = match request.as_deref() {
        None if ptx::is_fresh(shipped)? => shipped.to_owned(),
        None => {
            println!("cargo::warning=the kernels differ from the shipped PTX, which `scripts/ptx` updates");
            ptx::compile(&out)?
        }
        Some("write") => ptx::ship(&ptx::compile(&out)?, shipped)?,
        Some("check") => ptx::compare(&ptx::compile(&out)?, shipped)?,
        Some(other) => return Err(format!("HASHGROVE_PTX is `{other}`; use `write` or `check`").into()),
    };
    if has_cuda {
        fs::write(out.join("images.rs"), embed(&fs::canonicalize(folder)?, &out)?)?;
    }
    Ok(())
}

/// The Rust source that embeds the PTX in `folder` and its cubins.
fn embed(folder: &Path, out: &Path) -> Result<String> {
    let modules = ptx::modules(folder)?;
    let cubins = cubin::assemble(&modules, out)?;
    let mut source = format!("pub const FINGERPRINT: &str = {:?};\n", ptx::digest(&modules)?);
    source += "pub static IMAGES: &[Image] = &[\n";
    for ((name, path), cubins) in modules.iter().zip(cubins) {
        let cubins: Vec<_> = cubins.iter().map(|(arch, path)| format!("({arch}, include_bytes!({path:?}))")).collect();
        source +=
            &format!("Image {{ name: {name:?}, ptx: include_str!({path:?}), cubins: &[{}] }},\n", cubins.join(", "));
    }
    Ok(source + "];\n")
}

/// The value of an environment variable that the build depends on.
fn setting(name: &str) -> Option<String> {
    println!("cargo::rerun-if-env-changed={name}");
    env::var(name).ok().filter(|value| !value.is_empty())
}
