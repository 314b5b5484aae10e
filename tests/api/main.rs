//! What the library promises beside its results: the traits of its types, a manual that compiles, and
//! its layers.

mod layers;

use std::fmt::Debug;
use std::fs;
use std::hash::Hash as Key;
use std::path::Path;

use hashgrove::*;

/// Each type must have the traits, or this file does not compile.
macro_rules! assert_traits {
    ($($bound:path),+ => $($type:ty),+) => {
        const _: () = {
            const fn check<T: $($bound +)+>() {}
            $(check::<$type>();)+
        };
    };
}

assert_traits!(Debug, Copy, Eq, Send, Sync => Digest, Encoding, Field, Hit, Nonces, Progress, SelftestScope, Stats);
assert_traits!(Debug, Clone, Eq, Send, Sync => GpuInfo, Hash, Part, Proof, Scheme, SelftestReport, Target);
assert_traits!(Debug, Clone, Send, Sync => Buffer, Device, Digests, Hasher, Template, Tree, TreeTop, Verifier);
assert_traits!(Debug, Clone, Send, Sync => Claim, Data, Messages, Rows, autolykos::Puzzle, autolykos::Table);
assert_traits!(Debug, Send, Sync => SavedTree, TreeBuilder);
assert_traits!(Debug, Copy, Eq, Key, Send, Sync => Domain, Extension, Layout, Major, RowOrder);
assert_traits!(Debug, Clone, Send, Sync => Matrix, Gathered, Opening, air::Fractions, air::Program, air::RunningSum);
assert_traits!(Debug, Send, Sync => stark::Runner, air::Graph);
assert_traits!(Debug, Copy, Eq, Send, Sync => MemoryPlan, ProofCounts);
assert_traits!(Debug, Clone, Send, Sync => fill::Filled, fill::Filler<*const u8>, fill::Filling);
assert_traits!(Debug, Send, Sync => PinnedBuffer);
assert_traits!(Debug => Search);
assert_traits!(Key => Digest, Encoding, Field, Hash, Scheme, autolykos::Puzzle);
assert_traits!(std::error::Error, Send, Sync => Error);
#[cfg(feature = "formats")]
assert_traits!(Debug, Clone, Send, Sync => autolykos::Header, input::Batch, input::Checksum, input::Kind);
#[cfg(feature = "formats")]
assert_traits!(Debug, Send => input::Checksums, input::Reader, input::Source);

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(repository().join(path)).unwrap()
}

#[test]
fn digests_are_ordered_as_their_bytes_are() {
    let ascending: [&[u8]; 6] = [&[0], &[0, 0], &[0, 1], &[1], &[1; 64], &[2]];
    assert!(ascending.is_sorted());
    assert!(ascending.map(|bytes| Digest::from_bytes(bytes).unwrap()).is_sorted_by(|a, b| a < b));
}

#[test]
fn every_page_with_rust_in_it_is_a_doctest() {
    let pages = fs::read_dir(repository().join("docs")).unwrap().map(|entry| entry.unwrap().file_name());
    let pages = pages.map(|name| format!("docs/{}", name.display()));
    let with_rust: Vec<_> = pages.filter(|page| read(page).contains("```rust")).collect();
    assert!(!with_rust.is_empty());
    let crates = ["host", "host/adapters/miden", "host/adapters/plonky3", "host/adapters/winterfell"];
    let crates = crates.map(|folder| read(format!("{folder}/src/lib.rs"))).concat();
    for page in with_rust {
        assert!(crates.contains(&format!(r#"/{page}")"#)), "no lib.rs includes {page}");
    }
}
