//! Assembles PTX ahead of time where there is a `ptxas`, which saves the driver seconds at start-up.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use rayon::prelude::*;

use crate::{Result, ptx, setting};

/// For each module, its cubins and the compute capability of each.
pub fn assemble(modules: &[(String, PathBuf)], out: &Path) -> Result<Vec<Vec<(u32, PathBuf)>>> {
    let ptxas = find_ptxas();
    let archs = match (setting("HASHGROVE_CUDA_ARCHS").as_deref(), &ptxas) {
        (Some("none"), _) | (None, None) => Vec::new(),
        (Some(_), None) => return Err("HASHGROVE_CUDA_ARCHS asks for cubins, but there is no ptxas on PATH".into()),
        (Some(list), Some(_)) => {
            let parse = |arch: &str| arch.trim().trim_start_matches("sm_").parse();
            let archs = list.split(',').map(parse).collect::<std::result::Result<_, _>>();
            archs.map_err(|_| format!("HASHGROVE_CUDA_ARCHS is `{list}`; use a list such as `80,90`, or `none`"))?
        }
        (None, Some(ptxas)) => local_archs().into_iter().filter(|&arch| supports(ptxas, arch)).collect(),
    };
    let ptxas = ptxas.unwrap_or_default();
    let cubins = |module| archs.par_iter().map(|&arch| Ok((arch, cubin(&ptxas, module, arch, out)?))).collect();
    modules.par_iter().with_max_len(1).map(cubins).collect()
}

fn cubin(ptxas: &Path, module: &(String, PathBuf), arch: u32, out: &Path) -> Result<PathBuf> {
    let (name, source) = module;
    let path = out.join(format!("{name}-{}-sm_{arch}.cubin", ptx::digest(std::slice::from_ref(module))?));
    if !path.exists() {
        let partial = path.with_extension("partial");
        let run = Command::new(ptxas).arg(format!("-arch=sm_{arch}")).arg(source).arg("-o").arg(&partial).output()?;
        if !run.status.success() {
            return Err(
                format!("ptxas refused `{name}` for sm_{arch}: {}", String::from_utf8_lossy(&run.stderr)).into()
            );
        }
        fs::rename(partial, &path)?;
    }
    Ok(path)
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
