//! The work of `hashgrove bench` under Criterion, and winter-crypto beside the CPU back end.
//!
//! GPU cases need `--features cuda`. Their times are from CUDA events, with the input on the device.

use std::cell::LazyCell;
use std::hint::black_box;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use criterion::{Bencher, BenchmarkId, Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use hashgrove::autolykos::Puzzle;
use hashgrove::{Buffer, Device, Domain, Hash, Hasher, Layout, Messages, Result, RowOrder, Rows, Target, Template};
use winter_crypto::hashers::{Blake3_256, Rp64_256};
use winter_math::fields::f64::BaseElement;

use common::{random_bytes, random_elements};

const HASHES: [Hash; 6] =
    [Hash::BLAKE3, Hash::SHA256, Hash::KECCAK256, Hash::RESCUE_PRIME_2021, Hash::RP64_256, Hash::POSEIDON2_BABYBEAR_16];

/// A device, a hash and a number of items.
struct Case {
    device: Device,
    hash: Hash,
    count: usize,
}

impl Case {
    fn input(&self, item_len: usize) -> Vec<u8> {
        let len = self.count * item_len;
        self.hash
            .field()
            .map_or_else(|| random_bytes(0, len), |field| random_elements(field, 0, len / field.element_len()))
    }

    fn buffer(&self, item_len: usize) -> Buffer {
        self.device.upload(&self.input(item_len)).unwrap()
    }

    /// Times the kernels of `job`, or on the CPU all of it.
    fn time<T>(&self, bencher: &mut Bencher, job: impl Fn(&Device) -> Result<T>) {
        bencher.iter_custom(|runs| {
            self.device.take_stats();
            let start = Instant::now();
            (0..runs).for_each(|_| drop(black_box(job(&self.device).unwrap())));
            let stats = self.device.take_stats();
            if stats.gpu_jobs > 0 { stats.kernels } else { start.elapsed() }
        });
    }
}

/// Runs `measure` for each hash, at the GPU's log sizes and the CPU's. What `prepare` makes is made
/// once, and only if the case passes Criterion's filter.
fn group<T>(
    criterion: &mut Criterion,
    (op, hashes, gpu_sizes, cpu_sizes): (&str, &[Hash], &[u32], &[u32]),
    prepare: impl Fn(&Case) -> T,
    measure: impl Fn(&mut Bencher, &Case, &T),
) {
    let mut group = criterion.benchmark_group(op);
    group.sampling_mode(SamplingMode::Flat);
    let gpu = Device::cuda(0).inspect_err(|reason| eprintln!("{op}: no GPU cases: {reason}")).ok();
    for (side, device, sizes) in
        gpu.map(|gpu| ("gpu", gpu, gpu_sizes)).into_iter().chain([("cpu", Device::cpu(), cpu_sizes)])
    {
        for (hash, size) in hashes.iter().flat_map(|hash| sizes.iter().map(move |size| (hash, size))) {
            let case = Case { device: device.clone(), hash: hash.clone(), count: 1 << size };
            let prepared = LazyCell::new(|| prepare(&case));
            group.throughput(Throughput::Elements(case.count as u64));
            group.bench_function(BenchmarkId::new(format!("{hash}/{side}"), size), |b| measure(b, &case, &prepared));
        }
    }
}

fn hashing(c: &mut Criterion) {
    let leaves = |case: &Case| case.buffer(case.hash.digest_len());
    group(c, ("tree", &HASHES, &[20, 22, 24], &[16, 20]), leaves, |b, case, leaves| {
        case.time(b, |device| device.tree(&case.hash, leaves));
    });
    let pairs = |case: &Case| case.buffer(2 * case.hash.digest_len());
    group(c, ("merge", &HASHES, &[14, 20], &[14]), pairs, |b, case, pairs| {
        case.time(b, |device| device.merge_batch(&case.hash, pairs));
    });
    let messages = |case: &Case| case.buffer(case.hash.field().map_or(64, |field| 8 * field.element_len()));
    group(c, ("batch", &HASHES, &[14, 16, 18, 20], &[14]), messages, |b, case, data| {
        case.time(b, |device| device.hash_batch(&case.hash, Messages::fixed(data, data.len() / case.count)));
    });
    let rows = |case: &Case| case.buffer(256);
    group(c, ("commit", &HASHES, &[22], &[14]), rows, |b, case, rows| {
        case.time(b, |device| device.commit(&case.hash, Messages::fixed(rows, 256)));
    });
    let host_rows = |case: &Case| case.input(256);
    group(c, ("commit-host", &[Hash::BLAKE3], &[22], &[]), host_rows, |b, case, rows| {
        b.iter(|| case.device.commit(&case.hash, Messages::fixed(rows, 256)).unwrap().root());
    });
    let bytes = |case: &Case| case.buffer(1);
    group(c, ("whole", &[Hash::BLAKE3], &[30], &[26]), bytes, |b, case, bytes| {
        case.time(b, |device| device.absorb(&mut Hasher::new(&case.hash)?, bytes));
    });
}

fn searches(c: &mut Criterion) {
    const HEIGHT: u32 = 614_399;
    let unmet = Target::below(&[1]);
    let template = |case: &Case| Template::new(&case.hash, &random_bytes(0, 76), 39, 4).unwrap();
    group(c, ("nonce", &[Hash::BLAKE2B_512], &[30], &[20]), template, |b, case, template| {
        case.time(b, |device| device.find_lowest(template.search(&unmet).nonces(0..case.count as u64)));
    });
    let build = |device: &Device, puzzle| device.autolykos_table(puzzle, |_| ControlFlow::Continue(()));
    let puzzle = |case: &Case| Puzzle::at(HEIGHT).with_table_size(case.count as u32).unwrap();
    group(c, ("autolykos-table", &[Hash::BLAKE2B_256], &[26], &[14]), puzzle, |b, case, &puzzle| {
        case.time(b, |device| build(device, puzzle));
    });
    let table = |case: &Case| build(&case.device, Puzzle::at(HEIGHT)).unwrap();
    group(c, ("autolykos-search", &[Hash::BLAKE2B_256], &[28], &[]), table, |b, case, table| {
        case.time(b, |device| device.find_lowest(table.search(HEIGHT, &[0; 32], &unmet).nonces(0..case.count as u64)));
    });
}

/// The extension of 64 columns by a factor of 2. The hash only names the field.
fn transforms(c: &mut Criterion) {
    let field = |case: &Case| case.hash.field().unwrap();
    let upload = |case: &Case| {
        let words = case.input(64 * field(case).element_len());
        let rows = Rows::row_major(field(case), &words, case.count, 64);
        let matrix = case.device.pipeline(|pipeline| pipeline.upload(rows, Layout::default())).unwrap();
        case.device.keep_memory(4 * words.len() as u64);
        matrix
    };
    let hashes = [Hash::POSEIDON2_BABYBEAR_16, Hash::POSEIDON2_GOLDILOCKS_8];
    group(c, ("lde", &hashes, &[20], &[12]), upload, |b, case, matrix| {
        let subgroup = |added| Domain::plonky3(field(case), case.count.ilog2() + added).unwrap();
        let from = subgroup(0);
        let to = subgroup(1).shifted(7).unwrap();
        case.time(b, |device| {
            device.pipeline(|pipeline| pipeline.lde(matrix.clone(), from, to, RowOrder::BitReversed))
        });
    });
}

/// The inner nodes of a tree on all cores, which is what `tree/HASH/cpu` times.
fn winter_crypto_tree<H: winter_crypto::Hasher>(criterion: &mut Criterion, name: &str) {
    let mut group = criterion.benchmark_group("tree");
    group.sampling_mode(SamplingMode::Flat);
    for size in [16, 20] {
        let leaves = LazyCell::new(|| (0..1u32 << size).map(|i| H::hash(&i.to_le_bytes())).collect::<Vec<_>>());
        group.throughput(Throughput::Elements(1 << size));
        group.bench_function(BenchmarkId::new(format!("{name}/winter-crypto"), size), |b| {
            let leaves = leaves.as_slice();
            b.iter(|| winter_crypto::concurrent::build_merkle_nodes::<H>(leaves));
        });
    }
}

fn peers(criterion: &mut Criterion) {
    winter_crypto_tree::<Rp64_256>(criterion, "rp64-256");
    winter_crypto_tree::<Blake3_256<BaseElement>>(criterion, "blake3");
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(300)).measurement_time(Duration::from_secs(1));
    targets = hashing, searches, transforms, peers
}
criterion_main!(benches);
