//! Imports run one way, in the library and in each adapter: a folder uses only the folders that are declared before it.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use crate::{read, repository};

const LIBRARY: &str = "host/src";

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// The code of the module at `path` and of its children, without comments and unit tests.
fn code(path: &Path) -> String {
    if path.is_dir() {
        return fs::read_dir(path).unwrap().map(|entry| code(&entry.unwrap().path())).collect();
    }
    let text = read(path.with_extension("rs"));
    let lines = text.lines().take_while(|line| !line.starts_with("mod tests"));
    lines.filter(|line| !line.trim_start().starts_with("//")).collect()
}

/// The modules that a file declares, in order.
fn declared(file: &str) -> Vec<String> {
    let name = |line: &str| Some(line.trim_start_matches("pub ").strip_prefix("mod ")?.strip_suffix(';')?.to_owned());
    read(file).lines().filter_map(name).collect()
}

/// The path that `lib.rs` re-exports each public name from.
fn homes(source: &str) -> BTreeMap<String, Vec<String>> {
    let root = read(format!("{source}/lib.rs"));
    let mut homes = BTreeMap::new();
    for export in root.split("\npub use ").skip(1) {
        let (path, names) = export.split_once(';').unwrap().0.rsplit_once("::").unwrap();
        for name in words(names) {
            homes.insert(name.to_owned(), words(path).chain([name]).map(str::to_owned).collect());
        }
    }
    homes
}

/// The paths from the crate's root that `code` names, with re-exports resolved.
fn imports(source: &str, code: &str) -> Vec<Vec<String>> {
    let homes = homes(source);
    let paths = code.split("crate::").skip(1).flat_map(|rest| match rest.strip_prefix('{') {
        Some(list) => words(list.split_once('}').unwrap().0).map(|name| vec![name]).collect(),
        None => vec![words(rest).take(2).collect::<Vec<_>>()],
    });
    let resolve = |path: Vec<&str>| homes.get(path[0]).cloned().unwrap_or(path.into_iter().map(Into::into).collect());
    paths.map(resolve).collect()
}

/// The pairs of a module and a later one that it imports, among the children of `parent`.
fn upward_imports(source: &str, parent: &[&str], order: &[String]) -> Vec<(String, String)> {
    let mut pairs = Vec::new();
    for (rank, module) in order.iter().enumerate() {
        for path in imports(source, &code(&repository().join(source).join(parent.join("/")).join(module))) {
            if path[..parent.len()] == *parent && order[rank + 1..].contains(&path[parent.len()]) {
                pairs.push((module.clone(), path[parent.len()].clone()));
            }
        }
    }
    pairs
}

#[test]
fn a_layer_imports_only_from_those_before_it() {
    let mut layers = declared("host/src/lib.rs");
    assert_eq!(layers, ["util", "types", "backend", "device", "data", "ops", "stark", "input", "selftest"]);
    assert_eq!(upward_imports(LIBRARY, &[], &layers), []);
    layers.reverse();
    assert!(upward_imports(LIBRARY, &[], &layers).contains(&("ops".into(), "device".into())), "the check sees nothing");
}

#[test]
fn a_family_of_operations_imports_only_from_those_before_it() {
    let mut families = declared("host/src/ops/mod.rs");
    assert_eq!(upward_imports(LIBRARY, &["ops"], &families), []);
    assert!(!code(&repository().join("host/src/ops")).contains("super::super"), "name other families from `crate`");
    families.reverse();
    assert!(
        upward_imports(LIBRARY, &["ops"], &families).contains(&("merkle".into(), "hash".into())),
        "the check sees nothing"
    );
}

#[test]
fn a_folder_of_the_plonky3_adapter_takes_from_its_parent_only_the_folders_before_it() {
    let source = "host/adapters/plonky3/src/shared";
    let folders = declared(&format!("{source}/mod.rs"));
    assert_eq!(folders, ["convert", "challenger", "pcs", "whole", "parts", "fillers"]);
    for (rank, folder) in folders.iter().enumerate() {
        let text = read(format!("{source}/{folder}/mod.rs"));
        let taken = text.lines().filter(|line| line.starts_with("use super::") && !line.contains("super::p3::"));
        let taken: Vec<_> = taken.flat_map(words).collect();
        assert!(taken.contains(&"p3"), "the check sees nothing");
        assert!(!folders[rank + 1..].iter().any(|later| taken.contains(&later.as_str())), "{folder}: {taken:?}");
        assert!(!code(&repository().join(source).join(folder)).contains("super::super"), "{folder}");
    }
}

#[test]
fn winterfells_whole_prover_uses_the_parts_only_for_its_fallback() {
    let source = "host/adapters/winterfell/src";
    let mut layers = declared(&format!("{source}/lib.rs"));
    assert_eq!(upward_imports(source, &[], &layers), []);
    layers.reverse();
    assert!(
        upward_imports(source, &[], &layers).contains(&("whole".into(), "convert".into())),
        "the check sees nothing"
    );

    for entry in fs::read_dir(repository().join(source).join("whole")).unwrap() {
        let path = entry.unwrap().path();
        let uses_parts = imports(source, &code(&path)).iter().any(|import| import[0] == "parts");
        assert_eq!(uses_parts, path.ends_with("whole/stock.rs"), "{path:?}");
    }
}
