//! Keeps the PTX in step with the kernels' source, a family at a time.
//!
//! A folder of PTX has a file `NAME.ptx` for each module, and a file `NAME.manifest` for each family, which says
//! what its modules were made from. With a manifest each, git merges changes to different families.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use rayon::prelude::*;

use crate::compile::Compiler;
use crate::family::{Family, SOURCE};
use crate::{Result, digest};

const SHIPPED: &str = "host/ptx";

/// The text of each module, by name.
pub type Modules = BTreeMap<String, String>;

/// PTX that matches the source: the shipped files where they do, and otherwise fresh ones, built under `out`.
/// The mock driver runs no PTX, so it gets stubs in place of fresh ones.
pub fn current(out: &Path, is_for_mock: bool) -> Result<Modules> {
    println!("cargo::rerun-if-changed={SHIPPED}");
    let mut modules = Modules::new();
    // A packaged crate has no source to differ from.
    if !Path::new(SOURCE).exists() {
        for name in shipped_files()?.iter().filter_map(|file| file.strip_suffix(".ptx")) {
            modules.insert(name.to_owned(), fs::read_to_string(Path::new(SHIPPED).join(format!("{name}.ptx")))?);
        }
        return Ok(modules);
    }
    let mut stale = Vec::new();
    for family in families()? {
        match load(&family, Path::new(SHIPPED), "") {
            Some(shipped) => modules.extend(shipped),
            None => stale.push(family),
        }
    }
    if !stale.is_empty() {
        let names = stale.iter().map(|family| family.name.as_str()).collect::<Vec<_>>().join(", ");
        println!("cargo::warning=the shipped PTX of {names} is out of date; `scripts/ptx` updates it");
    }
    if is_for_mock {
        modules.extend(stale.into_iter().flat_map(|family| family.modules).map(|name| (name.clone(), stub(&name))));
    } else {
        modules.extend(build(&stale, out)?.into_iter().flatten());
    }
    Ok(modules)
}

/// A module that only the mock driver loads. It is not PTX, so a real driver refuses it.
fn stub(name: &str) -> String {
    format!("built_for_the_mock_driver {name}")
}

/// Replaces the shipped files of the families whose source or compiler has changed.
pub fn write(out: &Path) -> Result<()> {
    let mut families = families()?;
    let shipped = Path::new(SHIPPED);
    let compiler = compiler()?;
    for file in strays(&families)? {
        fs::remove_file(shipped.join(file))?;
    }
    families.retain(|family| load(family, shipped, &compiler).is_none());
    for (family, modules) in families.iter().zip(build(&families, out)?) {
        println!("cargo::warning=updated the PTX of {}", family.name);
        store(family, &modules, shipped)?;
    }
    Ok(())
}

/// Rebuilds every family, and fails unless the shipped files are the same.
pub fn check(out: &Path) -> Result<()> {
    let families = families()?;
    let compiler = compiler()?;
    if let Some(file) = strays(&families)?.first() {
        return Err(format!("{SHIPPED}/{file} belongs to no family: run `scripts/ptx`").into());
    }
    let _ = fs::remove_dir_all(cache(out));
    for (family, modules) in families.iter().zip(build(&families, out)?) {
        if load(family, Path::new(SHIPPED), &compiler) != Some(modules) {
            let name = &family.name;
            let manifest = manifest_file(family);
            let remedy = format!("delete {SHIPPED}/{manifest}, and run `scripts/ptx`");
            return Err(format!("the shipped PTX of {name} differs from a rebuild: {remedy}").into());
        }
    }
    Ok(())
}

fn families() -> Result<Vec<Family>> {
    println!("cargo::rerun-if-changed={SOURCE}\ncargo::rerun-if-changed={SHIPPED}");
    Family::all()
}

/// The folder of the PTX that earlier builds made.
fn cache(out: &Path) -> PathBuf {
    out.join("ptx")
}

/// The modules of each family. Families that are not in the cache are compiled, all in parallel.
fn build(families: &[Family], out: &Path) -> Result<Vec<Modules>> {
    let cache = cache(out);
    let version = compiler()?;
    let missing: Vec<_> = families.iter().filter(|family| load(family, &cache, &version).is_none()).collect();
    if !missing.is_empty() {
        let compiler = Compiler::new(out)?;
        missing.into_par_iter().with_max_len(1).try_for_each(|family| {
            let source = out.join("source").join(&family.name);
            let _ = fs::remove_dir_all(&source);
            family.files.iter().try_for_each(|(path, text)| create(&source.join(path), text))?;
            let compile = |name: &String| Ok((name.clone(), compiler.compile(name, &source)?));
            store(family, &family.modules.par_iter().with_max_len(1).map(compile).collect::<Result<_>>()?, &cache)
        })?;
    }
    families.iter().map(|family| Ok(load(family, &cache, &version).ok_or("the built PTX has changed")?)).collect()
}

/// The family's modules in `folder`, if they were made from the present source, by a compiler whose version starts
/// with `compiler`.
fn load(family: &Family, folder: &Path, compiler: &str) -> Option<Modules> {
    let read = |file: String| fs::read_to_string(folder.join(file)).ok();
    let modules = family.modules.iter().map(|name| Some((name.clone(), read(format!("{name}.ptx"))?)));
    let modules = modules.collect::<Option<_>>()?;
    read(manifest_file(family))?.starts_with(&manifest(family, &modules, compiler)).then_some(modules)
}

fn store(family: &Family, modules: &Modules, folder: &Path) -> Result<()> {
    modules.iter().try_for_each(|(name, ptx)| create(&folder.join(format!("{name}.ptx")), ptx))?;
    create(&folder.join(manifest_file(family)), &manifest(family, modules, &compiler()?))
}

/// The digest of the PTX catches a merge that took the modules from one side and the manifest from the other.
fn manifest(family: &Family, modules: &Modules, compiler: &str) -> String {
    format!("source: {}\nptx: {}\ncompiler: {compiler}", family.fingerprint(), digest(modules))
}

fn manifest_file(family: &Family) -> String {
    format!("{}.manifest", family.name)
}

/// The compiler's version, as one whole line.
fn compiler() -> Result<String> {
    Ok(String::from_utf8(Command::new(env::var("RUSTC")?).arg("-V").output()?.stdout)?)
}

fn shipped_files() -> Result<BTreeSet<String>> {
    fs::read_dir(SHIPPED)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
}

/// The shipped files that belong to no family.
fn strays(families: &[Family]) -> Result<BTreeSet<String>> {
    let modules = families.iter().flat_map(|family| &family.modules).map(|name| format!("{name}.ptx"));
    Ok(&shipped_files()? - &modules.chain(families.iter().map(manifest_file)).collect())
}

/// Writes a file, and any folders above it.
fn create(path: &Path, text: &str) -> Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    Ok(fs::write(path, text)?)
}
