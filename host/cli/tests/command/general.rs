//! Behaviour that all commands share.

use hashgrove::Hash;

use crate::process::Folder;

#[test]
fn info_lists_every_hash_and_says_why_no_gpu_is_used() {
    let folder = Folder::new();
    let text = folder.run("info --backend cpu");
    assert!(Hash::all().all(|hash| text.ok().contains(hash.name())));
    assert!(text.ok().contains("No GPU is in use: the CPU back end was chosen"));
    let json = folder.run("--json info").json();
    assert_eq!(json["hashes"].as_array().unwrap().len(), Hash::all().count());
    assert_eq!(json["no_gpu_reason"].is_null(), cfg!(feature = "cuda"));
}

#[test]
fn cuda_never_falls_back_and_selftest_needs_a_gpu() {
    let folder = Folder::new().with("a", "a");
    for command in ["root a", "batch a", "hash a", "info", "demo", "nonce --template 00000000 --offset 0 --count 1"] {
        folder.run(&format!("{command} --backend cuda --device 999")).fails(2, "hashgrove: ");
    }
    folder.run("selftest --device 999").fails(2, "selftest needs a GPU");
    folder.run("selftest --backend cpu").fails(2, "selftest needs a GPU");
}

#[test]
#[cfg(feature = "cuda")]
fn auto_says_why_it_went_without_the_gpu() {
    let folder = Folder::new();
    let outcome = folder.run("demo --device 999");
    assert!(outcome.ok().contains("Back end: cpu") && outcome.stderr.contains("used the CPU: "), "{outcome:?}");
    assert_eq!(folder.run("batch -").stderr, "");
}

#[test]
fn the_demo_prints_the_roots_of_its_sample() {
    let demo = Folder::new().run("demo --backend cpu --json").json();
    let tree = &demo["trees"][0];
    assert_eq!((&demo["backend"], &tree["hash"]), (&"cpu".into(), &"blake3".into()));
    let sample: Vec<u8> = (0..16 * tree["leaf_count"].as_u64().unwrap() as u32).flat_map(u32::to_le_bytes).collect();
    let mut level = sample;
    while level.len() > 32 {
        level = level.chunks(64).flat_map(|pair| *blake3::hash(pair).as_bytes()).collect();
    }
    let count = tree["leaf_count"].as_u64().unwrap();
    assert_eq!(tree["root"], blake3::hash(&[&level[..], &count.to_le_bytes(), &[0; 8]].concat()).to_string());
}

#[test]
fn completions_know_the_commands() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(Folder::new().run(&format!("completions {shell}")).ok().contains("leaf-count"));
    }
}

#[test]
fn bad_usage_names_the_cause() {
    let folder = Folder::new().with("a", "a");
    for (arguments, cause) in [
        ("root a --input blocks:0100", "leading zero"),
        ("root a --input blocks:0", "a block has 1 to"),
        ("root a --input blocks:2^40", "a block has 1 to"),
        ("root a --input rows:2^21 --hash rpo256", "a row has 1 to"),
        ("root a --input words", "choose from blocks:N"),
        ("root a --hash md5", "choose from"),
        ("root a --hash rpo256 --input lines", "hashes field elements"),
        ("root a --input csv", "hashes bytes"),
        ("root missing", "cannot open missing"),
        ("root .", "directory"),
        ("batch a --input hex", "ready leaves"),
        ("batch a --length 64", "extended output"),
        ("hash a --hash rp64-256", "choose a byte hash"),
    ] {
        folder.run(arguments).fails(2, cause);
    }
    folder
        .command("root")
        .arg("\x1b[2J\n")
        .output()
        .map(crate::process::Outcome::from)
        .unwrap()
        .fails(2, r"\u{1b}[2J\n");
}
