//! The families of PTX modules, each with the part of `kernels-gpu` that it is compiled from.
//!
//! That part is a copy of the crate without comments, tests or the host's files, in which the modules that only other
//! families name are empty. The fingerprint is a digest of the copy, and rustc sees nothing else. So a family that
//! names too little fails to compile, and no change can go unnoticed.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use crate::{Result, digest};

/// The source of the kernels.
pub const SOURCE: &str = "kernels-gpu/src";
/// How a module is compiled, which counts in every fingerprint.
const RECIPE: &str = include_str!("compile.rs");
/// The files and folders that the GPU build never reads.
const FOR_THE_HOST: [&str; 4] = ["cpu", "emulated", "portable.rs", "registry"];

/// The code of each file, by its path in the crate.
type Files = BTreeMap<String, String>;

/// PTX modules that are rebuilt together.
pub struct Family {
    pub name: String,
    /// The names of its PTX modules.
    pub modules: Vec<String>,
    /// Its copy of the crate.
    pub files: Files,
}

impl Family {
    /// The families that the files of `registry/family` declare.
    pub fn all() -> Result<Vec<Self>> {
        let files = read(Path::new(SOURCE))?;
        let mut declarations = read(&Path::new(SOURCE).join("registry/family"))?;
        declarations.remove("mod.rs");
        let named_by_any: BTreeSet<_> = declarations.values().flat_map(|code| named_modules(code)).collect();
        let family = |(file, declaration): (&String, &String)| {
            let left_out = &named_by_any - &named_modules(declaration);
            let mut files = files.clone();
            for (path, code) in &mut files {
                if left_out.iter().any(|module| Path::new(path.trim_end_matches(".rs")).starts_with(module)) {
                    code.clear();
                }
            }
            files.entry("ptx.rs".into()).or_default().push_str(declaration);
            // The names of the modules are a declaration's only strings.
            let modules = declaration.split('"').skip(1).step_by(2).map(String::from).collect();
            Self { name: file.trim_end_matches(".rs").into(), modules, files }
        };
        Ok(declarations.iter().map(family).collect())
    }

    /// A digest of all that the family's PTX is made from. A file that is empty does not count.
    pub fn fingerprint(&self) -> String {
        let files = self.files.iter().filter(|(_, code)| !code.is_empty());
        digest(files.chain([(&"recipe".to_owned(), &only_code(RECIPE))]))
    }
}

/// The Rust modules that a family's declaration names, as paths such as `hash/keccak`.
fn named_modules(declaration: &str) -> BTreeSet<String> {
    let list = |key: &str| {
        let list = declaration.split_once(key).and_then(|(_, rest)| rest.split(']').next()).unwrap_or_default();
        list.split(',').map(|module| module.trim().replace("::", "/")).filter(|module| !module.is_empty())
    };
    let kernels = list("kernels: [").flat_map(|name| [format!("abi/{name}"), format!("kernel/{name}")]);
    kernels.chain(list("sources: [")).collect()
}

/// The Rust files under `folder`, but for the host's.
fn read(folder: &Path) -> Result<Files> {
    let mut files = Files::new();
    for entry in fs::read_dir(folder)? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        let path = folder.join(&name);
        // An editor's lock file can be a hidden link to nothing.
        if FOR_THE_HOST.contains(&name.as_str()) || name.starts_with('.') {
            continue;
        }
        if path.is_dir() {
            files.extend(read(&path)?.into_iter().map(|(file, code)| (format!("{name}/{file}"), code)));
        } else if name.ends_with(".rs") {
            files.insert(name, only_code(&fs::read_to_string(path)?));
        }
    }
    Ok(files)
}

/// Drops the lines that are blank or only a comment, and the tests at the end of a file.
fn only_code(text: &str) -> String {
    let is_code = |line: &&str| !line.trim().is_empty() && !line.trim_start().starts_with("//");
    let mut code: String = text.lines().filter(is_code).flat_map(|line| [line, "\n"]).collect();
    code.truncate(code.find("\n#[cfg(test)]\nmod tests {").unwrap_or(code.len()));
    code
}
