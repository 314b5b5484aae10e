//! The library's imports run one way, in the order of the layers that `lib.rs` declares.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use crate::{read, repository};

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

/// What follows each `crate::`: one name, or all in the braces.
fn names_from_the_root(code: &str) -> impl Iterator<Item = &str> {
    code.split("crate::").skip(1).flat_map(|path| match path.strip_prefix('{') {
        Some(list) => words(list.split_once('}').unwrap().0).take(usize::MAX),
        None => words(path).take(1),
    })
}

#[test]
fn modules_import_only_downward_and_in_no_cycle() {
    let root = read("host/src/lib.rs");
    // The layer of each module, and the module of each name at the root.
    let (mut layers, mut homes) = (BTreeMap::new(), BTreeMap::new());
    for (layer, paragraph) in root.split("\n\n").enumerate() {
        for line in paragraph.lines().filter(|line| line.ends_with(';') && !line.starts_with("//")) {
            match words(line).filter(|&word| word != "pub").collect::<Vec<_>>()[..] {
                ["mod", module] => {
                    layers.insert(module, layer);
                    homes.insert(module, module);
                }
                ["use", module, ref names @ ..] => homes.extend(names.iter().map(|&name| (name, module))),
                _ => {}
            }
        }
    }
    let imports_of = |module| {
        let code = code(&repository().join("host/src").join(module));
        names_from_the_root(&code).map(|name| homes[name]).filter(|&other| other != module).collect()
    };
    let mut imports: BTreeMap<_, BTreeSet<_>> = layers.keys().map(|&module| (module, imports_of(module))).collect();
    assert!(imports["merkle"].contains("device") && layers["merkle"] > layers["device"], "nothing was understood");

    for (module, others) in &imports {
        for other in others {
            assert!(layers[other] <= layers[module], "`{module}` imports `{other}`, from a layer above it");
        }
    }
    while let Some(&module) = imports.keys().find(|&module| imports[module].iter().all(|it| !imports.contains_key(it)))
    {
        imports.remove(module);
    }
    assert!(imports.is_empty(), "there is a cycle among {imports:#?}");
}
