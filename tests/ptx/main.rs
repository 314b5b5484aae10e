//! Gates on the shipped PTX, for the faults that neither rustc nor the emulator can see.

mod arithmetic;
mod assembly;
mod compiled;
mod interpreter;

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use hashgrove_kernels::registry::{Module, modules};

/// The barriers in the source of a kernel: the whole block's, and a warp's.
///
/// The first are the calls of `Block::phase`, `phase_within(Scope::Block)` and `is_last_to_arrive`.
fn barriers_in_source(module: &str, kernel: &str) -> (usize, usize) {
    match (module, kernel) {
        (_, "hits" | "reduce" | "reduce_by_4" | "hash_tiles" | "merge_tiles") => (2, 0),
        ("blake3" | "blake3-tree", "reduce_pow2") => (3, 1),
        (_, "reduce_pow2") => (3, 0),
        (_, "reduce_sliced") => (4, 0),
        (_, "rearrange" | "copy_tiles") => (1, 0),
        _ if kernel.starts_with("pass_") => (1, 0),
        _ if kernel.starts_with("middle_") => (3, 0),
        _ => (0, 0),
    }
}

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("host/ptx")
}

fn path(module: &Module) -> PathBuf {
    folder().join(format!("{}.ptx", module.name))
}

fn text(module: &Module) -> String {
    fs::read_to_string(path(module)).unwrap_or_else(|error| panic!("{}: {error}; run scripts/ptx", module.name))
}

/// The symbol, the parameters and the body of each kernel.
fn entries(ptx: &str) -> impl Iterator<Item = (&str, &str, &str)> {
    ptx.split(".entry ").skip(1).map(|entry| {
        let (symbol, rest) = entry.split_once('(').unwrap();
        let (parameters, body) = rest.split_once(')').unwrap();
        (symbol, parameters, body)
    })
}

#[test]
fn the_files_and_their_kernels_are_those_of_the_registry() {
    let mut files: BTreeSet<_> = fs::read_dir(folder()).unwrap().map(|entry| entry.unwrap().path()).collect();
    files.retain(|file| file.extension().is_none_or(|extension| extension != "manifest"));
    assert_eq!(files, modules::with_shared().map(path).collect());
    for module in modules::with_shared() {
        let symbols: BTreeSet<_> = entries(&text(module)).map(|(symbol, ..)| symbol.to_owned()).collect();
        assert_eq!(symbols, module.own_kernels().map(|kernel| format!("{}_{kernel}", module.constant)).collect());
        for (kernel, holder) in module.kernels.iter().filter_map(|kernel| Some((kernel, module.shared(kernel)?))) {
            assert!(holder.own_kernels().eq([*kernel]), "{} should hold only `{kernel}`", holder.name);
        }
    }
}

/// A newer version would shut out older drivers, and a newer target the V100.
#[test]
fn the_version_and_the_target_are_pinned() {
    for module in modules::with_shared() {
        let header = [".version 6.0", ".target sm_70", ".address_size 64"];
        assert_eq!(text(module).lines().take(3).collect::<Vec<_>>(), header, "{}", module.name);
    }
}

#[test]
fn every_parameter_is_a_word() {
    for module in modules::with_shared() {
        for (symbol, parameters, _) in entries(&text(module)) {
            for (i, parameter) in parameters.split(',').enumerate() {
                assert_eq!(parameter.trim(), format!(".param .u64 {symbol}_param_{i}"));
            }
        }
    }
}

/// A kernel's code without what depends on its name or its place: each label and table is numbered as it is first
/// met, and a table is followed by its contents.
fn anonymous(symbol: &str, body: &str, ptx: &str) -> String {
    let body = body.split_once("\n}\n.").map_or(body, |(code, _)| code);
    let mut names = HashMap::new();
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '$';
    let mut code = String::new();
    for piece in body.trim_end_matches(['}', '\n']).replace(symbol, "").split_inclusive(|c| !is_in_name(c)) {
        let word = piece.trim_end_matches(|c| !is_in_name(c));
        if !["$L", "__local_depot", "table_"].iter().any(|start| word.starts_with(start)) {
            code += piece;
            continue;
        }
        let next = names.len();
        let number = *names.entry(word.to_owned()).or_insert(next);
        code += &format!("#{number}{}", &piece[word.len()..]);
        if number == next && word.starts_with("table_") {
            code += ptx.split_once(&format!(" {word}[")).and_then(|(_, rest)| rest.lines().next()).unwrap();
        }
    }
    code
}

/// A copy makes the binary larger, and the driver compiles it again.
#[test]
fn no_kernel_is_a_copy_of_another() {
    let mut first_with_code = HashMap::new();
    let mut copies = Vec::new();
    for module in modules::with_shared() {
        let ptx = text(module);
        for (symbol, _, body) in entries(&ptx) {
            let first = first_with_code.entry(anonymous(symbol, body, &ptx)).or_insert_with(|| symbol.to_owned());
            copies.extend((first != symbol).then(|| format!("{symbol} is {first}")));
        }
    }
    assert!(copies.is_empty(), "share these with `kernel in MODULE` in their family: {copies:#?}");
}

#[test]
fn only_the_leaves_of_rfc_6962_have_a_prefix() {
    let prefixed = modules::with_shared().filter(|module| module.prefix_bytes > 0);
    assert_eq!(prefixed.map(|module| (module.name, module.prefix_bytes)).collect::<Vec<_>>(), [("sha256-rfc6962", 1)]);
}

/// A call or a trap is a panic that survived, and it would ruin the context.
#[test]
fn nothing_is_called_and_nothing_traps() {
    for module in modules::with_shared() {
        let ptx = text(module);
        // These are the functions that compiled constraints inline.
        let has_functions = module.name.starts_with("arithmetic-");
        for word in [".func", "call.uni", "trap;"].into_iter().skip(has_functions.into()) {
            assert!(!ptx.contains(word), "{} has `{word}`", module.name);
        }
    }
}

/// ptxas can miscompile such a product: see `word::high_product`, which avoids it.
#[test]
fn no_high_half_of_a_64_bit_product_is_multiplied() {
    for module in modules::with_shared() {
        for (symbol, _, body) in entries(&text(module)) {
            let mut products = BTreeSet::new();
            let mut halves = BTreeSet::new();
            for line in body.lines() {
                let words: Vec<_> = line.split([' ', ',', ';', '{', '}']).filter(|word| !word.is_empty()).collect();
                match words[..] {
                    ["mul.lo.s64", product, ..] => _ = products.insert(product),
                    [.., "mov.b64", "tmp", half, whole] if products.contains(whole) => _ = halves.insert(half),
                    ["mul.lo.s32" | "mad.lo.s32", _, a, b, ..] => {
                        assert!(!halves.contains(a) && !halves.contains(b), "{symbol} has `{line}`");
                    }
                    _ => {}
                }
            }
        }
    }
}

/// The optimiser can copy a barrier into two branches, which hangs a block.
#[test]
fn kernels_have_as_many_barriers_as_their_source() {
    for module in modules::with_shared() {
        for (symbol, _, body) in entries(&text(module)) {
            let count = |words: &[&str]| words.iter().map(|word| body.matches(word).count()).sum();
            let barriers = (count(&["bar.sync", "bar.red", "barrier."]), count(&["bar.warp.sync"]));
            assert_eq!(barriers, barriers_in_source(module.name, &symbol[module.constant.len() + 1..]), "{symbol}");
        }
    }
}
