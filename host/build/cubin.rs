//! Assembles PTX ahead of time where there is a `ptxas`, which saves the driver seconds at start-up.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use rayon::prelude::*;

use crate::{Result, cached, setting};

/// `ptxas`, and the compute capabilities to assemble for. There are none if there is no `ptxas`.
pub struct Assembler {
    ptxas: PathBuf,
    /// A digest of its version, so that another toolkit does not take over its cubins.
    version: String,
    archs: Vec<u32>,
}

impl Assembler {
    /// `archs` is the value of `HASHGROVE_CUDA_ARCHS`.
    pub fn new(archs: Option<&str>) -> Result<Self> {
        let ptxas = find_ptxas();
        let archs = match (archs, &ptxas) {
            (Some("none" | "mock"), _) | (None, None) => Vec::new(),
            (Some(_), None) => return Err("HASHGROVE_CUDA_ARCHS asks for cubins, but there is no ptxas on PATH".into()),
            (Some(list), Some(_)) => {
                let parse = |arch: &str| arch.trim().trim_start_matches("sm_").parse();
                let archs = list.split(',').map(parse).collect::<std::result::Result<_, _>>();
                archs.map_err(|_| format!("HASHGROVE_CUDA_ARCHS is `{list}`; use a list such as `80,90`, or `none`"))?
            }
            (None, Some(ptxas)) => local_archs().into_iter().filter(|&arch| supports(ptxas, arch)).collect(),
        };
        let ptxas = ptxas.unwrap_or_default();
        let version = Command::new(&ptxas).arg("--version").output().map(|run| run.stdout).unwrap_or_default();
        Ok(Self { ptxas, version: blake3::hash(&version).to_hex()[..8].into(), archs })
    }

    /// The cubins of a module, each with its compute capability. A cubin's path is `stem` with an extension.
    pub fn assemble(&self, name: &str, ptx: &str, stem: &Path) -> Result<Vec<(u32, PathBuf)>> {
        let cubin = |&arch| {
            let write = |cubin: &Path| {
                let source = stem.with_extension(format!("sm_{arch}.ptx"));
                fs::write(&source, ptx)?;
                let mut ptxas = Command::new(&self.ptxas);
                let run = ptxas.arg(format!("-arch=sm_{arch}")).arg(&source).arg("-o").arg(cubin).output()?;
                if !run.status.success() {
                    let log = String::from_utf8_lossy(&run.stderr);
                    return Err(format!("ptxas refused `{name}` for sm_{arch}: {log}").into());
                }
                Ok(fs::remove_file(source)?)
            };
            Ok((arch, cached(stem.with_extension(format!("sm_{arch}.{}.cubin", self.version)), write)?))
        };
        self.archs.par_iter().map(cubin).collect()
    }
}

fn find_ptxas() -> Option<PathBuf> {
    let toolkits = [setting("CUDA_PATH"), Some("/usr/local/cuda".into()), Some("/opt/cuda".into())];
    let on_path: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    let folders = on_path.into_iter().chain(toolkits.into_iter().flatten().map(|root| Path::new(&root).join("bin")));
    folders.map(|folder| folder.join(format!("ptxas{}", env::consts::EXE_SUFFIX))).find(|path| path.is_file())
}

/// The compute capabilities of the cards in this machine.
fn local_archs() -> Vec<u32> {
    let listing = Command::new("nvidia-smi").args(["--query-gpu=compute_cap", "--format=csv,noheader"]).output();
    let listing = listing.map(|run| String::from_utf8_lossy(&run.stdout).into_owned()).unwrap_or_default();
    let mut archs: Vec<u32> = listing.lines().filter_map(|line| line.trim().replace('.', "").parse().ok()).collect();
    archs.sort_unstable();
    archs.dedup();
    archs
}

/// A toolkit can be too old or too new for a card, which then gets the PTX.
fn supports(ptxas: &Path, arch: u32) -> bool {
    let help = Command::new(ptxas).arg("--help").output();
    help.is_ok_and(|help| String::from_utf8_lossy(&help.stdout).contains(&format!("'sm_{arch}'")))
}
