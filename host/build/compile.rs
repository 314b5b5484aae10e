//! Compiles one module of `kernels-gpu` to PTX with rustc's NVPTX back end.
//!
//! Cargo builds the dependencies. The modules go to rustc directly, since cargo would build one at a time.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::{Result, digest, setting};

const TRIPLE: &str = "nvptx64-nvidia-cuda";
/// The oldest card that the PTX runs on: a V100.
const TARGET: &str = "sm_70";
const FLAGS: [&str; 9] = [
    "-Ctarget-cpu=sm_70",
    // Jump threading can duplicate a barrier, which hangs a block (rust-lang/rust#137086).
    "-Zmir-enable-passes=-JumpThreading",
    "-Zcross-crate-inline-threshold=always",
    // Inline every call, and unroll every loop of known length and no other.
    "-Cllvm-args=-inline-threshold=1000000",
    "-Cllvm-args=-unroll-threshold=1000000",
    "-Cllvm-args=-unroll-max-upperbound=0",
    "-Cllvm-args=-unroll-runtime=false",
    "-Cllvm-args=-unroll-allow-partial=false",
    "-Cllvm-args=-unroll-allow-peeling=false",
];

/// rustc, with the libraries that the kernels depend on.
pub struct Compiler {
    /// Where Cargo built the libraries.
    target: PathBuf,
}

impl Compiler {
    /// Builds the libraries under `out`. Cargo also builds all the kernels' source there, so an error in it is
    /// reported with its true file and line.
    pub fn new(out: &Path) -> Result<Self> {
        // rustc finds a library by its name, so a folder must never hold two builds of one.
        let settings = fs::read_to_string("Cargo.toml")? + &fs::read_to_string("Cargo.lock")?;
        let target = out.join(format!("nvptx-{}", digest([(&FLAGS.concat(), &settings)])));
        let mut cargo = Command::new(env::var("CARGO")?);
        cargo.args(["build", "--quiet", "--package=hashgrove-kernels", "--profile=ptx", "-Zbuild-std=core"]);
        // With the outer build's folder, the two would wait for each other.
        cargo.args(["--target", TRIPLE, "--target-dir"]).arg(&target);
        cargo.env("RUSTC_BOOTSTRAP", "1").env("CARGO_ENCODED_RUSTFLAGS", FLAGS.join("\x1f"));
        cargo.env_remove("RUSTC_WORKSPACE_WRAPPER").env_remove("CARGO_INCREMENTAL");
        if let Some(library) = setting("HASHGROVE_RUST_SRC") {
            cargo.env("__CARGO_TESTS_ONLY_SRC_ROOT", library);
        }
        if !cargo.status()?.success() {
            return Err(
                "the kernels did not compile for the GPU. That needs rust-src: `scripts/ptx` installs it".into()
            );
        }

        Ok(Self { target })
    }

    /// The PTX of the module `name`, from the crate in the folder `source`.
    pub fn compile(&self, name: &str, source: &Path) -> Result<String> {
        let assembly = source.join(format!("{name}.s"));
        let mut rustc = Command::new(env::var("RUSTC")?);
        rustc.current_dir(source).env("RUSTC_BOOTSTRAP", "1");
        rustc.args(["lib.rs", "--edition=2024", "--crate-type=staticlib", "--target", TRIPLE, "--cap-lints=allow"]);
        rustc.args(["-Copt-level=3", "-Ccodegen-units=1", "-Clto=fat", "-Cpanic=abort"]).args(FLAGS);
        // The toolchain's own sysroot could have a second `core` for the GPU.
        rustc.arg("--sysroot").arg(&self.target).arg("-L").arg(self.target.join(TRIPLE).join("ptx/deps"));
        rustc.arg(format!("-Ldependency={}", self.target.join("ptx/deps").display()));
        rustc.arg("--extern=bytemuck").arg(format!("--cfg=module=\"{name}\""));
        // A name of its own keeps its temporary files apart from the other modules' files.
        rustc.arg(format!("--crate-name={}", name.replace('-', "_"))).arg("--emit=asm").arg("-o").arg(&assembly);
        let run = rustc.output()?;
        if !run.status.success() {
            let log = String::from_utf8_lossy(&run.stderr);
            let advice = "If a name is unresolved, add its module to the family's `sources`";
            return Err(format!("the module `{name}` did not compile in {}. {advice}.\n{log}", source.display()).into());
        }

        let ptx = normalise(&hoist_directives(&fs::read_to_string(assembly)?));
        if !ptx.lines().any(|line| line == format!(".target {TARGET}")) {
            return Err(format!("the module `{name}` was not compiled for {TARGET}").into());
        }
        // These modules are nothing but the functions that compiled constraints call.
        let has_functions = name.starts_with("arithmetic-");
        if ptx.contains(if has_functions { "call.uni" } else { ".func" }) {
            return Err(format!("the module `{name}` calls a function: look for a check that can panic").into());
        }
        Ok(ptx)
    }
}

/// Moves each directive that a kernel has in a `// header:` comment to just before its body.
fn hoist_directives(assembly: &str) -> String {
    let hoist = |entry: &str| match entry.split_once("// header:").and_then(|(_, rest)| rest.lines().next()) {
        Some(directive) => entry.replacen(')', &format!(")\n{directive}"), 1),
        None => entry.to_owned(),
    };
    assembly.split_inclusive(".entry ").map(hoist).collect()
}

/// Drops comments and spare white space, and renames the symbols that vary with paths and versions.
fn normalise(assembly: &str) -> String {
    let mut ptx = String::new();
    let mut names = HashMap::new();
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '$';
    for line in assembly.lines() {
        let code = line.split("//").next().unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ");
        for piece in code.split_inclusive(|c| !is_in_name(c)) {
            let word = piece.trim_end_matches(|c| !is_in_name(c));
            if ["anon_", "alloc_", "_ZN", "_R"].iter().any(|start| word.starts_with(start)) {
                let number = names.len();
                ptx += &format!("table_{}{}", names.entry(word.to_owned()).or_insert(number), &piece[word.len()..]);
            } else {
                ptx += piece;
            }
        }
        if !code.is_empty() {
            ptx.push('\n');
        }
    }
    ptx
}
