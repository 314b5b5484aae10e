//! The built-in programs. Most repeat one step as often as their trace has room for.

use harness::Result;
use p3_field::PrimeCharacteristicRing;
use rand_chacha::ChaCha20Rng;
use rand_chacha::rand_core::SeedableRng;

use super::miden_core::advice::AdviceStack;
use super::miden_core::{Felt, Word};
use super::miden_crypto::merkle::MerkleTree;
use super::miden_crypto::merkle::store::MerkleStore;
use super::miden_processor::advice::AdviceInputs;
use super::workload::Workload;
use super::{CHIPLET_ROWS, FALCON, HASH_ROWS, HASH_STEP, cycles, falcon};

/// Each step leaves the stack as deep as it found it. Address 0 of the memory has the number of steps that are left.
const STEPS: [(&str, &str); 9] = [
    ("blake3-chain", "exec.blake3::hash"),
    ("u32", "u32wrapping_mul.40503 u32wrapping_add.12345 dup u32rotl.7 u32xor dup u32shr.3 u32or"),
    ("memory", "add.1 dup mem_load.0 mul.4 mem_store padw mem_load.0 add.1 mul.4 mem_loadw_le dropw"),
    ("advice", "adv_push mul add.1"),
    ("kernel", "syscall.bump call.double"),
    ("merkle", "dupw mem_load.0 u32and.63 push.6 mtree_get dropw dropw"),
    ("signature", "dupw.1 dupw.1 exec.falcon::verify"),
    ("precompile", "exec.keccak256::hash"),
    ("unreduced", "dup.1 mul dup.2 add"),
];
const KERNEL: &str = "pub proc bump add.1 end";
/// In these, the digits rank the heights of the Core table, the chiplets and the table of the hash. 0 is the shortest.
pub const ORDERS: [&str; 6] = ["order-012", "order-021", "order-102", "order-120", "order-201", "order-210"];
/// The share of a table's rows that a program aims to fill.
const FILL: f64 = 0.9;

pub fn names() -> impl Iterator<Item = &'static str> {
    STEPS.iter().map(|(name, _)| *name).chain(["smallest"]).chain(ORDERS)
}

/// A program whose Core table has `2^log_rows` rows, or more if one step does not fit.
pub fn built_in(name: &str, log_rows: usize) -> Result<Workload> {
    if let Some(ranks) = name.strip_prefix("order-") {
        return in_order(ranks, log_rows);
    }
    if names().all(|known| known != name) {
        return Err(format!("there is no program called {name:?}").into());
    }
    let Some((_, step)) = STEPS.iter().find(|(known, _)| *known == name) else {
        return Workload::new("begin add end", None, &[Felt::ONE, Felt::TWO], AdviceInputs::default());
    };
    let cycles_of = |count| repeating(name, step, count)?.trace().map(|trace| cycles(&trace));
    let once = cycles_of(1)?;
    let room = ((FILL * f64::from(1 << log_rows)) as usize).saturating_sub(once);
    repeating(name, step, 1 + room / (cycles_of(2)? - once))
}

fn repeating(name: &str, step: &str, count: usize) -> Result<Workload> {
    let step = step.replace("falcon", FALCON);
    let head = match name {
        "blake3-chain" => "use miden::core::crypto::hashes::blake3".into(),
        "precompile" => "use miden::core::crypto::hashes::keccak256".into(),
        "signature" => format!("use miden::core::crypto::dsa::{FALCON}"),
        "kernel" => "proc double dup add end".into(),
        _ => String::new(),
    };
    let source = program(&head, &repeat(count, &step));
    let (stack, advice) = inputs(name, count)?;
    Workload::new(&source, (name == "kernel").then_some(KERNEL), &stack, advice)
}

/// A program must end with 16 elements on its stack.
fn program(head: &str, body: &str) -> String {
    format!("use miden::core::sys\n{head}\nbegin\n{body}exec.sys::truncate_stack\nend")
}

/// A loop, so that the program does not grow with `count`.
fn repeat(count: usize, step: &str) -> String {
    format!("push.{count} mem_store.0 push.1 while.true {step} mem_load.0 sub.1 dup mem_store.0 neq.0 end\n")
}

fn inputs(name: &str, count: usize) -> Result<(Vec<Felt>, AdviceInputs)> {
    let advice = AdviceInputs::default();
    let with_stack = |values: Vec<Felt>| {
        let mut stack = AdviceStack::new();
        stack.append_elements(values);
        AdviceInputs::default().with_stack(stack)
    };
    let small = Vec::from_iter((1..=8).map(Felt::from_u32));
    Ok(match name {
        "advice" => (small, with_stack((0..count).map(Felt::from_usize).collect())),
        "unreduced" => {
            ([0, 1, u64::MAX - Felt::ORDER].map(|above| Felt::new_unchecked(Felt::ORDER + above)).into(), advice)
        }
        "merkle" => {
            let tree = MerkleTree::new(Vec::from_iter((0..64_u32).map(|leaf| Word::from([leaf, 1, 2, 3]))))?;
            (tree.root().to_vec(), advice.with_merkle_store(MerkleStore::from(&tree)))
        }
        "signature" => {
            let key = falcon::SecretKey::with_rng(&mut ChaCha20Rng::seed_from_u64(1));
            let message = Word::from([1_u32, 2, 3, 4]);
            let signature = falcon::sign(&key, message).ok_or("the message cannot be signed")?;
            let stack = [key.public_key().to_commitment(), message];
            (Word::words_as_elements(&stack).into(), with_stack(signature.repeat(count)))
        }
        _ => (small, advice),
    })
}

/// A program whose three tables that can grow are each twice as tall as the one of the rank before.
fn in_order(ranks: &str, log_rows: usize) -> Result<Workload> {
    const UNROLLED: usize = 16;
    const DEPTH: usize = 8;
    /// About as many hashes as the program itself and its Merkle path take.
    const OTHER_HASHES: usize = 20;
    let rows_of = |table: usize| ((3 << log_rows) / 4) >> (b'2' - ranks.as_bytes()[table]);
    let unrolled =
        |steps: usize, step: &str| repeat((steps / UNROLLED).max(1), &format!("repeat.{UNROLLED} {step} end"));
    // Every hash takes rows of the chiplets, but only a new one takes rows of the hash's table. So checking one path again and again
    // grows the chiplets alone.
    let hashes = (rows_of(2) / HASH_ROWS).saturating_sub(OTHER_HASHES);
    let paths = rows_of(1).saturating_sub(CHIPLET_ROWS * hashes + rows_of(0) / 12) / (DEPTH * CHIPLET_ROWS);
    let idle = rows_of(0).saturating_sub(2 * (hashes + paths)) / 5;
    let loops = [
        format!("padw repeat.{DEPTH} dupw mtree_merge end push.0 push.{DEPTH} padw\n"),
        unrolled(paths, "mtree_verify"),
        unrolled(hashes, HASH_STEP),
        unrolled(idle, "dup add dup add"),
    ];
    let stack = Vec::from_iter((1..=8).map(Felt::from_u32));
    Workload::new(&program("", &loops.concat()), None, &stack, AdviceInputs::default())
}
