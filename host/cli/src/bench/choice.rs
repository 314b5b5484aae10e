//! Which cases the flags choose, and the defaults.

use clap::ValueEnum;
use hashgrove::Hash;

use super::case::{AnyCase, Case, FieldName, Key, Op, Transform};

/// What the default sizes depend on.
#[derive(Clone, Copy)]
pub struct Sizes {
    pub has_gpu: bool,
    /// Whether to use enough sizes for a plot.
    pub is_sweep: bool,
}

const HEADLINE_HASHES: [Hash; 6] =
    [Hash::BLAKE3, Hash::SHA256, Hash::KECCAK256, Hash::RESCUE_PRIME_2021, Hash::RP64_256, Hash::POSEIDON2_BABYBEAR_16];

impl Op {
    fn default_hashes(self) -> Vec<Hash> {
        match self {
            Self::Tree | Self::Merge | Self::Batch | Self::Commit | Self::CommitHost => HEADLINE_HASHES.into(),
            Self::Whole | Self::RootFile | Self::RootHex => vec![Hash::BLAKE3],
            Self::Nonce => vec![Hash::BLAKE2B_512, Hash::BLAKE3, Hash::SHA256, Hash::KECCAK256],
            Self::AutolykosTable | Self::AutolykosSearch => vec![Hash::BLAKE2B_256],
            Self::Ntt | Self::Lde | Self::Upload => Vec::new(),
        }
    }

    fn default_log_sizes(self, Sizes { has_gpu, is_sweep }: Sizes) -> Vec<u32> {
        // The largest log size on a GPU and on the CPU, and the number of sizes when there is no plot.
        let (on_gpu, on_cpu, count) = match self {
            Self::Tree => (24, 16, 3),
            Self::Merge | Self::Batch => (20, 16, 4),
            Self::Commit | Self::CommitHost => (22, 14, 2),
            Self::Whole | Self::RootFile => (30, 26, 2),
            Self::Nonce => (30, 20, 1),
            Self::AutolykosTable => (26, 14, 1),
            Self::AutolykosSearch => (28, 10, 1),
            Self::RootHex => (24, 20, 2),
            Self::Ntt | Self::Lde => (20, 12, 2),
            Self::Upload => (28, 20, 2),
        };
        let largest = if has_gpu { on_gpu } else { on_cpu };
        let count = if is_sweep { 9 } else { count };
        let sizes = (0..count).rev().filter_map(|step| u32::checked_sub(largest, 2 * step));
        sizes.filter(|size| *size >= 8 && self.log_sizes().contains(size)).collect()
    }
}

/// A standard list of cases.
#[derive(Clone, Copy, ValueEnum)]
pub enum Suite {
    /// Each kind of kernel, at the sizes by which GPU libraries are compared
    Full,
    /// The command as a process, over files of up to 8 GiB in TMPDIR
    Files,
    /// The NTT and the LDE, and commitments to wide rows
    Transforms,
    /// Cases for a card's arithmetic, its memory and its bus
    Card,
}

impl Suite {
    pub fn cases(self) -> Vec<AnyCase> {
        let rows: &[(Op, &[Hash], &[u32])] = match self {
            Self::Full => &[
                (Op::Tree, &[Hash::BLAKE3, Hash::SHA256, Hash::KECCAK256], &[24, 20]),
                (Op::Tree, &[Hash::SHA384], &[24]),
                (Op::Commit, &[Hash::BLAKE3], &[22]),
                (Op::CommitHost, &[Hash::BLAKE3], &[22]),
                (Op::Whole, &[Hash::BLAKE3], &[30]),
                (Op::Tree, &[Hash::RESCUE_PRIME_2021, Hash::RP64_256], &[24, 20]),
                (Op::Merge, &[Hash::RESCUE_PRIME_2021], &[20]),
                (Op::Batch, &[Hash::RESCUE_PRIME_2021], &[20]),
                (Op::Tree, &[Hash::RPO256, Hash::POSEIDON2_GOLDILOCKS_12], &[24]),
                (Op::Tree, &[Hash::POSEIDON2_BABYBEAR_16], &[24, 20]),
                (Op::Commit, &[Hash::POSEIDON2_BABYBEAR_16, Hash::POSEIDON2_KOALABEAR_16], &[22]),
                (Op::Tree, &[Hash::POSEIDON2_KOALABEAR_16], &[24]),
                (Op::Nonce, &[Hash::BLAKE2B_512], &[30]),
                (Op::AutolykosTable, &[Hash::BLAKE2B_256], &[26]),
                (Op::AutolykosSearch, &[Hash::BLAKE2B_256], &[28]),
            ],
            Self::Files => &[(Op::RootFile, &[Hash::BLAKE3], &[30, 33]), (Op::RootHex, &[Hash::BLAKE3], &[21, 24])],
            Self::Transforms => return transform_suite(),
            Self::Card => return card_suite(),
        };
        rows.iter().flat_map(|&(op, hashes, log_sizes)| product(op, hashes, log_sizes)).map(AnyCase::Hashing).collect()
    }
}

/// Each case has 256 MiB of input, which is more than any cache holds, and is small enough for the CPU to repeat whole.
fn card_suite() -> Vec<AnyCase> {
    vec![
        AnyCase::Hashing(Case::new(Op::Commit, Hash::KECCAK256, 20)),
        AnyCase::Hashing(Case::new(Op::Commit, Hash::POSEIDON2_BABYBEAR_16, 20)),
        AnyCase::Transform(Transform { field: FieldName::BabyBear, log_size: 20, width: 64, blowup: None }),
        AnyCase::Upload { log_size: 28 },
    ]
}

fn transform_suite() -> Vec<AnyCase> {
    use FieldName::{BabyBear, Goldilocks, KoalaBear};
    let transforms = [
        (BabyBear, 64, 20, None),
        (BabyBear, 2633, 16, None),
        (Goldilocks, 64, 20, None),
        (BabyBear, 64, 18, Some(2)),
        (BabyBear, 64, 20, Some(2)),
        (BabyBear, 64, 22, Some(2)),
        (BabyBear, 2633, 16, Some(2)),
        (BabyBear, 4, 24, Some(2)),
        (KoalaBear, 64, 20, Some(2)),
        (Goldilocks, 64, 20, Some(8)),
        (Goldilocks, 4, 22, Some(8)),
    ];
    let transforms = transforms.map(|(field, width, log_size, blowup)| Transform { field, log_size, width, blowup });
    let wide = |(width, log_size)| Case {
        width: Some(width),
        ..Case::new(Op::CommitHost, Hash::POSEIDON2_BABYBEAR_16, log_size)
    };
    transforms
        .map(AnyCase::Transform)
        .into_iter()
        .chain([(4096, 16), (16384, 14)].map(wide).map(AnyCase::Hashing))
        .collect()
}

fn product(op: Op, hashes: &[Hash], log_sizes: &[u32]) -> Vec<Case> {
    let of_hash = |hash: &Hash| log_sizes.iter().map(|&log_size| Case::new(op, hash.clone(), log_size)).collect();
    hashes.iter().flat_map::<Vec<_>, _>(of_hash).collect()
}

/// The flags that choose cases. An empty list means that the flag was not given.
pub struct Choice<'a> {
    pub ops: &'a [Op],
    pub hashes: &'a [Hash],
    pub log_sizes: &'a [u32],
    pub fields: &'a [FieldName],
    pub widths: &'a [usize],
    pub blowups: &'a [usize],
}

/// What a flag gave, or else its default.
fn or<T: Clone>(given: &[T], default: Vec<T>) -> Vec<T> {
    if given.is_empty() { default } else { given.into() }
}

/// Whether a flag lets a case pass. One that has no such value always does.
fn allows<T: PartialEq>(given: &[T], value: Option<T>) -> bool {
    given.is_empty() || value.is_none_or(|value| given.contains(&value))
}

impl Choice<'_> {
    pub fn is_empty(&self) -> bool {
        let Self { ops, hashes, log_sizes, fields, widths, blowups } = self;
        ops.len() + hashes.len() + log_sizes.len() + fields.len() + widths.len() + blowups.len() == 0
    }

    /// Every combination of the flags and the defaults, and the reasons why some are left out.
    pub fn expand(&self, sizes: Sizes) -> (Vec<AnyCase>, Vec<String>) {
        let default_ops = match (self.fields.len() + self.blowups.len(), self.widths.len()) {
            (0, 0) => vec![Op::Batch, Op::Tree],
            (0, _) => vec![Op::Commit],
            _ => vec![Op::Lde],
        };
        let of_op = |op: Op| match (op, or(self.log_sizes, op.default_log_sizes(sizes))) {
            (Op::Ntt | Op::Lde, log_sizes) => self.transforms(op, &log_sizes),
            (Op::Upload, log_sizes) => log_sizes.into_iter().map(|log_size| AnyCase::Upload { log_size }).collect(),
            (_, log_sizes) => self.hashings(op, &log_sizes),
        };
        self.among(or(self.ops, default_ops).into_iter().flat_map(of_op).collect())
    }

    fn hashings(&self, op: Op, log_sizes: &[u32]) -> Vec<AnyCase> {
        let widths = self.widths.iter().copied().map(Some).filter(|_| matches!(op, Op::Commit | Op::CommitHost));
        let cases = product(op, &or(self.hashes, op.default_hashes()), log_sizes);
        let of_width = |width| cases.iter().map(move |case| AnyCase::Hashing(Case { width, ..case.clone() }));
        or(&Vec::from_iter(widths), vec![None]).into_iter().flat_map(of_width).collect()
    }

    fn transforms(&self, op: Op, log_sizes: &[u32]) -> Vec<AnyCase> {
        let mut cases = Vec::new();
        for field in or(self.fields, FieldName::value_variants().into()) {
            let blowups = or(self.blowups, vec![if field == FieldName::Goldilocks { 8 } else { 2 }]);
            for (width, blowup) in
                or(self.widths, vec![64]).into_iter().flat_map(|w| blowups.iter().map(move |&b| (w, b)))
            {
                let blowup = (op == Op::Lde).then_some(blowup);
                cases.extend(
                    log_sizes.iter().map(|&log_size| AnyCase::Transform(Transform { field, log_size, width, blowup })),
                );
            }
        }
        cases
    }

    /// Those of `cases` that the flags allow, once each, and the reasons why some are left out.
    pub fn among(&self, cases: Vec<AnyCase>) -> (Vec<AnyCase>, Vec<String>) {
        let mut kept = Vec::new();
        let mut reasons = Vec::new();
        for case in cases.into_iter().filter(|case| self.allows(case)) {
            match case.objection() {
                Some(reason) if !reasons.contains(&reason) => reasons.push(reason),
                None if !kept.contains(&case) => kept.push(case),
                _ => {}
            }
        }
        (kept, reasons)
    }

    fn allows(&self, case: &AnyCase) -> bool {
        let Key { op, hash, field, width, blowup, log_size } = case.key();
        allows(self.ops, Some(op))
            && allows(self.hashes, hash.parse().ok())
            && allows(self.log_sizes, Some(log_size))
            && allows(self.fields, field)
            && allows(self.widths, width)
            && allows(self.blowups, blowup)
    }
}
