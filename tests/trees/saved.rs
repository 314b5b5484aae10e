//! Saved trees: their format, their safe replacement, and damage.

use std::fs;
use std::path::{Path, PathBuf};

use hashgrove::{Device, Error, Hash, Proof, Result, SavedTree, Scheme, Tree, Verifier};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use tempfile::TempDir;

use crate::model::{Model, sha256};
use crate::support::*;
use common::{devices, pat};

const HEADER_LEN: usize = 192;
const VERSION_1: &[u8] = include_bytes!("fixtures/version-1.tree");

/// A path in a folder of its own.
fn scratch() -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("saved.tree");
    (folder, path)
}

/// Asserts that the folder holds just this file, with these bytes.
#[track_caller]
fn assert_alone(path: &Path, bytes: &[u8]) {
    assert_eq!(fs::read(path).unwrap(), bytes);
    assert_eq!(fs::read_dir(path.parent().unwrap()).unwrap().count(), 1);
}

fn open_bytes(bytes: &[u8], indices: &[u64]) -> Result<Proof> {
    let (_folder, path) = scratch();
    fs::write(&path, bytes)?;
    SavedTree::load(&path)?.open(indices)
}

/// The tree of `fixtures/version-1.tree`, but for its length of 9, which does not fit its last chunk.
fn fixture_tree() -> Tree {
    Device::cpu().tree(Scheme::SSZ.with_limit(20).unwrap().with_length(10).unwrap(), &pat(5 * 32)).unwrap()
}

/// The bytes of [`fixture_tree`] when it is saved.
fn fixture_bytes() -> Vec<u8> {
    let padded = |bytes: &[u8], len: usize| [bytes, &vec![0; len - bytes.len()]].concat();
    let header = [
        b"hashgrove tree\n\0".to_vec(),
        [1, 3].map(u32::to_le_bytes).concat(),
        [5, 20, 10].map(u64::to_le_bytes).concat(),
        padded(b"ssz", 16),
        padded(b"sha256", 32),
        padded(Model::new(fixture_tree().scheme(), &pat(5 * 32)).root.as_bytes(), 64),
    ]
    .concat();
    let [a, b, c, d, e] = [0, 1, 2, 3, 4].map(|i| digest(&pat(5 * 32)[32 * i..][..32]));
    let parent = |left, right| sha256(&[&joined(&[left, right])]);
    let nodes = joined(&[a, b, parent(a, b), c, d, parent(c, d), parent(parent(a, b), parent(c, d)), e]);
    [&header[..], blake3::hash(&header).as_bytes(), &nodes].concat()
}

fn load_fixture(name: &str) -> SavedTree {
    SavedTree::load(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/trees/fixtures").join(name)).unwrap()
}

/// The fixture with some bytes of its header replaced, and its checksum corrected.
fn with_header(at: usize, field: &[u8]) -> Vec<u8> {
    let mut bytes = VERSION_1.to_vec();
    bytes[at..][..field.len()].copy_from_slice(field);
    let checksum = blake3::hash(&bytes[..160]);
    bytes[160..HEADER_LEN].copy_from_slice(checksum.as_bytes());
    bytes
}

#[test]
fn a_file_of_version_1_opens_for_good() {
    let saved = load_fixture("version-1.tree");
    let scheme = Scheme::SSZ.with_limit(20).unwrap().with_length(9).unwrap();
    let root = Model::new(&scheme, &pat(5 * 32)).root;
    assert_eq!((saved.scheme(), saved.leaf_count(), saved.root()), (&scheme, 5, root));
    for index in 0..5 {
        let proof = saved.open(&[index]).unwrap();
        assert_eq!(proof, fixture_tree().open(&[index]).unwrap());
        Verifier::new(&scheme, root, 5).unwrap().verify(&proof).unwrap();
    }
}

#[test]
fn a_file_of_version_1_opens_though_its_list_could_not_be_built() {
    for (name, scheme, leaves) in [
        ("repeated-tail-1.tree", Scheme::BITCOIN, [&pat(96), &pat(96)[64..]].concat()),
        ("no-limit-1.tree", Scheme::SSZ.with_length(1000).unwrap(), pat(96)),
        ("no-piece-length-1.tree", Scheme::BITTORRENT_V2, pat(96)),
    ] {
        let saved = load_fixture(name);
        let model = Model::new(&scheme, &leaves);
        assert_eq!((saved.scheme(), saved.root()), (&scheme, model.root));
        for index in 0..saved.leaf_count() {
            assert_eq!(saved.open(&[index]).unwrap().nodes(), model.siblings(&[index]));
        }
        assert!(Device::cpu().tree(&scheme, &leaves).is_err());
    }
}

#[test]
fn a_sealed_tree_has_version_2_and_opens_for_good() {
    let bytes = include_bytes!("fixtures/version-2.tree");
    let (_folder, path) = scratch();
    let tree = sealed_rows();
    tree.save(&path).unwrap();
    assert_alone(&path, bytes);
    assert_eq!(bytes[16..24], [2, 0].map(u32::to_le_bytes).concat());
    assert_eq!(bytes[24..48], [3, 2, 0].map(u64::to_le_bytes).concat());
    let saved = load_fixture("version-2.tree");
    assert_eq!((saved.part().unwrap(), saved.open(&[1]).unwrap()), (tree.part().unwrap(), tree.open(&[1]).unwrap()));
}

#[test]
fn the_file_is_as_documented() {
    let (_folder, path) = scratch();
    fixture_tree().save(&path).unwrap();
    assert_alone(&path, &fixture_bytes());
}

#[test]
fn every_index_of_every_small_tree_opens_as_it_did() {
    let (_folder, path) = scratch();
    for (scheme, count) in (1..=33).flat_map(|count| varied_schemes(count).into_iter().map(move |it| (it, count))) {
        let scheme = &scheme;
        // Each count uses only one of the devices, because saving syncs the disk and is slow.
        let device = &devices()[count as usize / 2 % devices().len()];
        let tree = device.tree(scheme, &leaves(scheme, 1, count)).unwrap();
        tree.save(&path).unwrap();
        let saved = SavedTree::load(&path).unwrap();
        assert_eq!((saved.scheme(), saved.leaf_count(), saved.root()), (scheme, count, tree.root()));
        for index in 0..count {
            assert_eq!(saved.open(&[index]).unwrap(), tree.open(&[index]).unwrap(), "{scheme:?}, {index} of {count}");
        }
        assert_invalid(saved.open(&[count]), "there is no leaf");
    }
}

#[test]
fn an_empty_tree_and_one_of_many_writes_are_saved() {
    let (_folder, path) = scratch();
    for count in [0, 140_001] {
        let tree = Device::cpu().tree(Scheme::RFC6962, &leaves(&Scheme::RFC6962, 1, count)).unwrap();
        tree.save(&path).unwrap();
        let saved = SavedTree::load(&path).unwrap();
        let indices = [0, 131_071, 131_072, 140_000];
        assert_eq!((saved.root(), saved.open(&indices).ok()), (tree.root(), tree.open(&indices).ok()));
    }
}

#[test]
fn a_saved_tree_and_its_proofs_keep_the_name_of_every_hash() {
    let (_folder, path) = scratch();
    for hash in Hash::all() {
        let tree = Device::cpu().commit(&hash, hashgrove::Messages::fixed(&[1u64, 2, 3], 8)).unwrap();
        tree.save(&path).unwrap();
        let saved = SavedTree::load(&path).unwrap();
        let proof = saved.open(&[1]).unwrap();
        assert_eq!(saved.scheme().hash(), &hash);
        #[cfg(feature = "formats")]
        assert!(proof.to_json().unwrap().contains(&format!(r#""hash":"{hash}""#)));
        for other in Hash::all().filter(|other| *other != hash) {
            let Ok(verifier) = Verifier::new(&other, tree.root(), 3) else { continue };
            let error = verifier.verify(&proof).unwrap_err().to_string();
            assert!(error.contains(&format!(r#"its hash is "{hash}", not {other}"#)), "{error}");
        }
    }
}

#[test]
fn opening_reads_only_the_paths() {
    let mut bytes = VERSION_1.to_vec();
    // Damage leaves 2 and 3. The path of leaf 0 reads only their parent.
    bytes[HEADER_LEN + 3 * 32..][..2 * 32].fill(0);
    assert_eq!(open_bytes(&bytes, &[0]).unwrap(), fixture_tree().open(&[0]).unwrap());
    assert_malformed(open_bytes(&bytes, &[2]), "damaged");
}

#[test]
fn every_changed_byte_and_every_other_length_is_noticed() {
    for at in 0..VERSION_1.len() {
        let mut bytes = VERSION_1.to_vec();
        bytes[at] ^= 1 << (at % 8);
        assert_malformed([0, 2].iter().try_for_each(|&index| open_bytes(&bytes, &[index]).map(drop)), "saved.tree");
        assert_malformed(open_bytes(&VERSION_1[..at], &[0]), "saved.tree");
    }
    assert_malformed(open_bytes(&[VERSION_1, &[0]].concat(), &[0]), "449 bytes, where 5 leaves take 448");
}

#[test]
fn a_header_that_lies_under_a_right_checksum_is_refused() {
    let without_limit = |count: u64| [&0u32.to_le_bytes()[..], &count.to_le_bytes()].concat();
    assert_malformed(open_bytes(&with_header(16, &[2]), &[0]), "version 2 holds no ssz tree");
    assert_malformed(open_bytes(&with_header(16, &[3]), &[0]), "format version 3");
    assert_malformed(open_bytes(&with_header(20, &without_limit(u64::MAX)), &[0]), "448 bytes");
    assert_malformed(open_bytes(&with_header(32, &[4]), &[0]), "limit of 4");
    assert_malformed(open_bytes(&with_header(40, &[8]), &[0]), "do not lead to its root");
    assert_malformed(open_bytes(&with_header(48, b"zsz"), &[0]), "no scheme called");
    assert_malformed(open_bytes(&with_header(64, b"blake3"), &[0]), "sha256 by definition");
}

#[test]
fn the_old_file_stays_until_the_new_one_is_whole() {
    let (_folder, path) = scratch();
    fs::write(&path, "old").unwrap();
    let start = || Device::cpu().tree_builder(Hash::BLAKE3).max_memory(256).unwrap().save_to(&path).unwrap();
    let mut builder = start();
    builder.push_leaves(&pat(3200)).unwrap();
    assert_eq!(fs::read(&path).unwrap(), b"old");
    drop(builder);
    assert!(matches!(start().finish(), Err(Error::NoLeaves)));
    assert_alone(&path, b"old");
    fixture_tree().save(&path).unwrap();
    assert_alone(&path, &fixture_bytes());
}

#[cfg(unix)]
#[test]
fn a_write_that_fails_leaves_the_old_file() {
    in_own_process("trap '' XFSZ; ulimit -f 8", || {
        let (_folder, path) = scratch();
        fs::write(&path, "old").unwrap();
        let error = Device::cpu().tree(Hash::BLAKE3, &pat(32_000)).unwrap().save(&path).unwrap_err();
        assert!(matches!(error, Error::Io(_)) && error.to_string().contains("saved.tree"), "{error}");
        assert_alone(&path, b"old");
    });
}

#[cfg(unix)]
#[test]
fn links_and_permissions_survive_a_save() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let (folder, path) = scratch();
    let link = folder.path().join("link");
    fs::write(&path, "old").unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&path, &link).unwrap();
    fixture_tree().save(&link).unwrap();
    assert!(link.is_symlink());
    assert_eq!(fs::read(&path).unwrap(), fixture_bytes());
    assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o640);

    fs::remove_file(&path).unwrap();
    fixture_tree().save(&link).unwrap();
    assert!(link.is_symlink());
    assert_eq!(fs::read(&path).unwrap(), fixture_bytes());
    let ordinary = fs::File::create(folder.path().join("ordinary")).unwrap();
    assert_eq!(fs::metadata(&path).unwrap().permissions(), ordinary.metadata().unwrap().permissions());

    let circle = folder.path().join("circle");
    symlink("circle", &circle).unwrap();
    assert!(matches!(fixture_tree().save(&circle), Err(Error::Io(_))));
}

#[test]
fn what_cannot_be_saved_or_loaded_is_refused_at_once() {
    let (folder, path) = scratch();
    for bad in [folder.path().to_owned(), path.join("in a missing folder"), path.join("")] {
        let error = Device::cpu().tree_builder(Hash::BLAKE3).save_to(&bad).unwrap_err();
        assert!(error.to_string().contains(bad.to_str().unwrap()), "{error}");
    }
    assert!(SavedTree::load(&path).unwrap_err().to_string().contains("saved.tree"));
    assert_invalid(SavedTree::load(&folder), "not a regular file");
    let custom = Hash::POSEIDON2_BABYBEAR_16.with_round_constants(&[1; 8 * 16 + 13]).unwrap();
    assert_invalid(Device::cpu().tree_builder(custom).save_to(&path), "other round constants");
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn damage_gives_an_error_or_the_right_proof(
        (scheme, count) in scheme_and_count(1..40),
        damage in vec(any::<(Index, u8)>(), 1..4),
        picks in vec(any::<u64>(), 1..4),
    ) {
        let tree = Device::cpu().tree(&scheme, &leaves(&scheme, 1, count))?;
        let (_folder, path) = scratch();
        tree.save(&path)?;
        let mut bytes = fs::read(&path)?;
        let indices = picks.iter().map(|pick| pick % count).collect::<Vec<_>>();
        damage.into_iter().for_each(|(at, byte)| *at.get_mut(&mut bytes) = byte);
        match open_bytes(&bytes, &indices) {
            Ok(proof) => prop_assert_eq!(proof, tree.open(&indices)?),
            error => assert_malformed(error, "saved.tree"),
        }
    }
}
