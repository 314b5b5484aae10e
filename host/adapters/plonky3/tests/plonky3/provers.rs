//! The stock prover, and the same with the adapter's `Mmcs` and challenger.

use hashgrove::{Device, Hash};
use hashgrove_plonky3::{GpuChallenger, GpuMmcs};
use p3_baby_bear::{BabyBear, default_babybear_poseidon2_16, default_babybear_poseidon2_24};
use p3_blake3::Blake3;
use p3_challenger::{DuplexChallenger, GrindingChallenger, SerializingChallenger32};
use p3_fri::FriParameters;
use p3_goldilocks::{Goldilocks, default_goldilocks_poseidon2_8, default_goldilocks_poseidon2_12};
use p3_keccak::Keccak256Hash;
use p3_koala_bear::{KoalaBear, default_koalabear_poseidon2_16, default_koalabear_poseidon2_24};
use p3_sha256::Sha256;
use p3_uni_stark::{StarkGenericConfig, Val, prove, verify};

use crate::air::CubicAir;
use crate::stock;
use harness::{Contest, Prove, Result, Shape, timed};

pub fn contest(name: &str, device: &Device, shape: Shape, bits: usize) -> Result<Contest> {
    let hash: Hash = name.parse()?;
    let air = CubicAir(shape);
    let fri = FriParameters { query_proof_of_work_bits: bits, ..FriParameters::new_benchmark(()) };
    macro_rules! both {
        ($field:ty, $degree:tt, $mmcs:expr, $challenger:expr, $gpu_challenger:expr) => {{
            let gpu_mmcs = GpuMmcs::new(device, $mmcs, &hash)?;
            let stock = stock::config::<$field, $degree, _, _>($mmcs, $challenger, &fri).0;
            between(air, stock, stock::config::<$field, $degree, _, _>(gpu_mmcs, $gpu_challenger, &fri).0)
        }};
    }
    macro_rules! duplex {
        ($field:ty, $degree:tt, $mmcs:expr, $permutation:expr, $width:tt, $rate:tt) => {{
            let challenger = DuplexChallenger::<$field, _, $width, $rate>::new($permutation);
            let gpu_challenger = GpuChallenger::new(device, challenger.clone(), &hash)?;
            both!($field, $degree, $mmcs, challenger, gpu_challenger)
        }};
    }
    macro_rules! serializing {
        ($mmcs:expr, $hasher:expr, $hash:expr) => {{
            let challenger = SerializingChallenger32::<BabyBear, _>::from_hasher(vec![], $hasher);
            let gpu_challenger = GpuChallenger::new(device, challenger.clone(), $hash)?;
            both!(BabyBear, 4, $mmcs, challenger, gpu_challenger)
        }};
    }
    match name {
        "poseidon2-babybear-16" => duplex!(BabyBear, 4, stock::babybear_16(0), default_babybear_poseidon2_16(), 16, 8),
        "poseidon2-babybear-24" => duplex!(BabyBear, 4, stock::babybear_24(0), default_babybear_poseidon2_24(), 24, 16),
        "poseidon2-koalabear-16" => {
            duplex!(KoalaBear, 4, stock::koalabear_16(0), default_koalabear_poseidon2_16(), 16, 8)
        }
        "poseidon2-koalabear-24" => {
            duplex!(KoalaBear, 4, stock::koalabear_24(0), default_koalabear_poseidon2_24(), 24, 16)
        }
        "poseidon2-goldilocks-8" => {
            duplex!(Goldilocks, 2, stock::goldilocks_8(0), default_goldilocks_poseidon2_8(), 8, 4)
        }
        "poseidon2-goldilocks-12" => {
            duplex!(Goldilocks, 2, stock::goldilocks_12(0), default_goldilocks_poseidon2_12(), 12, 8)
        }
        "plonky3-keccak" => serializing!(stock::keccak::<BabyBear>(0), Keccak256Hash, Hash::KECCAK256),
        "blake3" => serializing!(stock::blake3::<BabyBear>(0), Blake3, Hash::BLAKE3),
        "sha256" => serializing!(stock::sha256::<BabyBear>(0), Sha256, Hash::SHA256),
        "plonky3-sha256-compress" => serializing!(stock::sha256_compress::<BabyBear>(0), Sha256, Hash::SHA256),
        _ => Err(format!("Plonky3 has no configuration for {hash}").into()),
    }
}

trait Stark: StarkGenericConfig<Challenger: GrindingChallenger<Witness = Val<Self>>> + Send + Sync + 'static {}

impl<C: StarkGenericConfig<Challenger: GrindingChallenger<Witness = Val<C>>> + Send + Sync + 'static> Stark for C {}

fn proving<C: Stark>(air: CubicAir, config: C) -> Prove {
    let (trace, result) = air.trace::<Val<C>>();
    Box::new(move || {
        let trace = trace.clone();
        let (proof, time) = timed(|| prove(&config, &air, trace, &[result]));
        Ok((postcard::to_allocvec(&proof.map_err(|error| format!("{error:?}"))?)?, time))
    })
}

fn between<C: Stark>(air: CubicAir, stock: C, adapter: impl Stark) -> Result<Contest> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    let on_pool = proving(air, stock.clone());
    let (_, result) = air.trace::<Val<C>>();
    Ok(Contest {
        details: Default::default(),
        stock: proving(air, stock.clone()),
        reproducible: Box::new(move || pool.install(&on_pool)),
        adapter: proving(air, adapter),
        variants: Vec::new(),
        memory: None,
        verify: Box::new(move |bytes| {
            Ok(verify(&stock, &air, &postcard::from_bytes(bytes)?, &[result]).map_err(|error| format!("{error:?}"))?)
        }),
    })
}
