//! Provides the GPU code of the `cuda` feature: PTX that matches the kernel source, and cubins.
//!
//! - `HASHGROVE_PTX=write` rebuilds the families of kernels that have changed, and replaces their shipped
//!   files; `check` rebuilds all, and fails if the files differ. Either works without the `cuda` feature.
//! - `HASHGROVE_CUDA_ARCHS` lists the cubins to assemble, such as `80,90`, or is `none`. The default
//!   is the cards in this machine. `scripts/with-mock` sets it to `mock`, which also compiles no PTX.
//! - `HASHGROVE_RUST_SRC` names the `library` folder of rust-src, if rustup did not install it.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use rayon::prelude::*;

use self::digest::digest;

#[path = "host/build/compile.rs"]
mod compile;
#[path = "host/build/cubin.rs"]
mod cubin;
#[path = "host/build/digest.rs"]
mod digest;
#[path = "host/build/family.rs"]
mod family;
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
    let out = PathBuf::from(env::var("OUT_DIR")?);
    rayon::ThreadPoolBuilder::new().num_threads(env::var("NUM_JOBS")?.parse()?).build_global()?;
    match setting("HASHGROVE_PTX").as_deref() {
        None => {}
        Some("write") => ptx::write(&out)?,
        Some("check") => ptx::check(&out)?,
        Some(other) => return Err(format!("HASHGROVE_PTX is `{other}`; use `write` or `check`").into()),
    }
    if env::var_os("CARGO_FEATURE_CUDA").is_some() {
        let archs = setting("HASHGROVE_CUDA_ARCHS");
        let modules = ptx::current(&out, archs.as_deref() == Some("mock"))?;
        let assembler = cubin::Assembler::new(archs.as_deref())?;
        fs::write(out.join("images.rs"), embed(&modules, &assembler, &out)?)?;
    }
    Ok(())
}

/// The Rust source that embeds the modules and their cubins.
fn embed(modules: &ptx::Modules, assembler: &cubin::Assembler, out: &Path) -> Result<String> {
    let image = |(name, ptx): (&String, &String)| {
        // A file is named for its contents, so a later build makes only the files that have changed.
        let stem = out.join(format!("{name}-{}", digest([(name, ptx)])));
        let deflated = cached(stem.with_extension("deflate"), |path| Ok(fs::write(path, deflate(ptx))?))?;
        let cubins = assembler.assemble(name, ptx, &stem)?;
        let cubins: String = cubins.iter().map(|(arch, path)| format!("({arch}, include_bytes!({path:?})),")).collect();
        Ok(format!("Image {{ name: {name:?}, deflated_ptx: include_bytes!({deflated:?}), cubins: &[{cubins}] }},\n"))
    };
    let images = Vec::from_iter(modules).into_par_iter().with_max_len(1).map(image).collect::<Result<String>>()?;
    Ok(format!("pub const FINGERPRINT: &str = {:?};\nstatic IMAGES: &[Image] = &[\n{images}];\n", digest(modules)))
}

/// A build script is not optimised. Level 6 would save a tenth of the size, and take 4.7 s in place of 0.9.
fn deflate(ptx: &str) -> Vec<u8> {
    miniz_oxide::deflate::compress_to_vec(ptx.as_bytes(), 2)
}

/// Has `write` make the file at `path`, unless it exists. An interrupted build leaves no part of it there.
fn cached(path: PathBuf, write: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    if !path.exists() {
        let partial = path.with_added_extension("partial");
        write(&partial)?;
        fs::rename(partial, &path)?;
    }
    Ok(path)
}

/// The value of an environment variable that the build depends on.
fn setting(name: &str) -> Option<String> {
    println!("cargo::rerun-if-env-changed={name}");
    env::var(name).ok().filter(|value| !value.is_empty())
}
