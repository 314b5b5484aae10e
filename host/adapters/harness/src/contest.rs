//! One statement, proved by the stock prover and through an adapter.

use std::error::Error;
use std::time::Duration;

use hashgrove::MemoryPlan;

/// Any error, for the user to read.
pub type Result<T, E = Box<dyn Error + Send + Sync>> = std::result::Result<T, E>;
/// Makes a proof, and returns its bytes and the proving time.
pub type Prove = Box<dyn Fn() -> Result<(Vec<u8>, Duration)> + Send + Sync>;
/// Verifies the bytes of a proof.
pub type Verify = Box<dyn Fn(&[u8]) -> Result<()>>;

/// The size of a trace.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub columns: usize,
    pub log_rows: usize,
}

/// The provers of one statement, and the stock verifier.
pub struct Contest {
    pub stock: Prove,
    /// The stock prover, grinding on one thread. With several threads its nonce depends on their timing.
    pub reproducible: Prove,
    pub adapter: Prove,
    pub variants: Vec<Variant>,
    pub verify: Verify,
    /// What the adapter says beforehand about the device memory that each of [`MemoryPlan::ALL`] needs.
    pub memory: Option<[u64; 3]>,
    pub details: Details,
}

/// Another way to the adapter's proof.
pub struct Variant {
    /// What follows the example's `op` in its result.
    pub suffix: &'static str,
    pub name: &'static str,
    pub prove: Prove,
    /// Ways for the stock prover to do the same work, with their names. The fastest counts. If there are none, the work is the
    /// stock prover's proof.
    pub rivals: Vec<(&'static str, Prove)>,
}

impl Variant {
    /// A variant with no rivals of its own.
    pub fn new(suffix: &'static str, name: &'static str, prove: Prove) -> Self {
        Self { suffix, name, prove, rivals: Vec::new() }
    }
}

/// What only some examples have to say about a case.
#[derive(Default)]
pub struct Details {
    /// What follows the example's `op` in the results.
    pub op_suffix: &'static str,
    /// Whether no two proofs are the same. Each is then put to the verifier, in place of a comparison of its bytes.
    pub is_random: bool,
    /// The size of the trace, if the command line does not decide it.
    pub shape: Option<Shape>,
    /// Times more than the proof, given the number of runs, and describes that.
    pub more_times: Option<Box<dyn Fn(usize) -> Result<String>>>,
}

impl Contest {
    /// The adapter's proof, if the stock verifier accepts it and every variant gives the same.
    pub fn verified_proof(&self) -> Result<Vec<u8>> {
        let (proof, _) = (self.adapter)()?;
        (self.verify)(&proof)?;
        self.variants.iter().try_for_each(|variant| self.check_another(&(variant.prove)()?.0, &proof))?;
        Ok(proof)
    }

    /// Checks a later proof of the adapter's, given its first.
    pub fn check_another(&self, proof: &[u8], first: &[u8]) -> Result<()> {
        if !self.details.is_random {
            return require_same(proof, first);
        }
        if proof == first { Err("two hiding proofs are the same".into()) } else { (self.verify)(proof) }
    }

    /// Checks that the adapter's proof equals the stock prover's, and that it verifies. Returns its length.
    pub fn check(&self) -> Result<usize> {
        let ours = self.verified_proof()?;
        require_same(&ours, &(self.reproducible)()?.0)?;
        Ok(ours.len())
    }
}

/// Fails unless two proofs have the same bytes.
pub fn require_same(ours: &[u8], theirs: &[u8]) -> Result<()> {
    if ours != theirs {
        let same = ours.iter().zip(theirs).take_while(|(a, b)| a == b).count();
        return Err(format!("proofs of {} and {} bytes differ at byte {same}", ours.len(), theirs.len()).into());
    }
    Ok(())
}

/// The value of [`Contest::memory`].
pub fn memory_of_plans(needed: impl Fn(MemoryPlan) -> hashgrove::Result<u64>) -> Result<[u64; 3]> {
    let [fastest, cosets, least] = MemoryPlan::ALL.map(needed);
    Ok([fastest?, cosets?, least?])
}
