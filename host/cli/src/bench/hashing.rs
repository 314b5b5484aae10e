//! Running the operations that hash a buffer, and checking their results.

use anyhow::Result;
use hashgrove::{Data, Device, Digest, Digests, Field, Hash, Hasher, Messages, Tree};

use super::case::{Case, Op};
use super::checked::{Timed, Timer, checksum_of};
use super::input::sample;
use super::timing::Clock;

const ROW_LEN: usize = 256;

pub enum Output {
    Tree(Box<Tree>),
    Digests(Digests),
    Digest(Digest),
}

/// The bytes of input for each unit of the case's size.
pub fn item_len(Case { op, hash, width, .. }: &Case) -> usize {
    match op {
        Op::Tree => hash.digest_len(),
        Op::Merge => 2 * hash.digest_len(),
        Op::Batch => hash.field().map_or(64, |field| 8 * field.element_len()),
        Op::Commit | Op::CommitHost => {
            width.map_or(ROW_LEN, |width| width * hash.field().map_or(4, Field::element_len))
        }
        _ => 1,
    }
}

pub fn run(device: &Device, case: &Case, input: Data) -> Result<Output> {
    let hash = &case.hash;
    let messages = || Messages::fixed(input, item_len(case));
    Ok(match case.op {
        Op::Tree => Output::Tree(device.tree(hash, input)?.into()),
        Op::Merge => Output::Digests(device.merge_batch(hash, input)?),
        Op::Batch => Output::Digests(device.hash_batch(hash, messages())?),
        Op::Commit | Op::CommitHost => Output::Tree(device.commit(hash, messages())?.into()),
        _ => {
            let mut hasher = Hasher::new(hash)?;
            device.absorb(&mut hasher, input)?;
            Output::Digest(hasher.finalize())
        }
    })
}

/// Times the case, with its input on the device unless it `starts_on_host`.
pub fn measure(timer: &mut Timer, case: &Case, input: &[u8], starts_on_host: bool) -> Result<Timed<Output>> {
    let device = &timer.device.clone();
    let buffer = (!starts_on_host).then(|| device.upload(input)).transpose()?;
    let (data, clock) = buffer.as_ref().map_or((input.into(), Clock::Wall), |buffer| (buffer.into(), Clock::Kernels));
    timer.time(
        clock,
        || run(device, case, data),
        |output| output.checksum(device),
        |output, _| output.holds(case, input),
    )
}

impl Output {
    /// Copies the result to the host. For a tree, that is only the root.
    pub fn fetch(&self) -> Result<Vec<u8>> {
        Ok(match self {
            Self::Tree(tree) => tree.root().as_bytes().into(),
            Self::Digests(digests) => digests.to_bytes()?,
            Self::Digest(digest) => digest.as_bytes().into(),
        })
    }

    /// A value that depends on the whole result.
    pub fn checksum(&self, device: &Device) -> Result<Digest> {
        match self {
            Self::Tree(tree) => Ok(tree.root()),
            Self::Digests(digests) => checksum_of(device, digests),
            Self::Digest(digest) => Ok(*digest),
        }
    }

    /// Every digest that the case computes. A tree's come level by level from the bottom.
    pub fn computed(&self, case: &Case) -> Result<Vec<u8>> {
        let Self::Tree(tree) = self else { return self.fetch() };
        let levels = (u32::from(case.op == Op::Tree)..=tree.depth()).map(|level| tree.level(level));
        Ok(levels.collect::<Result<Vec<_>, _>>()?.concat())
    }

    /// Spot-checks the result: the CPU recomputes a sample of each level from the level below.
    fn holds(&self, case: &Case, input: &[u8]) -> Result<bool> {
        let hash = &case.hash;
        let len = item_len(case);
        let indices = sample(case.count());
        let (tree, first_level) = match self {
            Self::Digest(digest) => {
                return Ok(digest.as_bytes() == blake3::Hasher::new().update_rayon(input).finalize().as_bytes());
            }
            Self::Digests(digests) => (None, indices.iter().map(|&i| digests.get(i)).collect::<Result<_, _>>()?),
            Self::Tree(tree) => (Some(tree), nodes(tree, 0, indices.iter().copied())?),
        };
        for (&i, got) in indices.iter().zip(first_level) {
            let item = &input[i * len..][..len];
            let expected = match case.op {
                Op::Tree => Digest::from_bytes(item)?,
                Op::Merge => {
                    hash.merge(&Digest::from_bytes(&item[..len / 2])?, &Digest::from_bytes(&item[len / 2..])?)?
                }
                _ => hash.hash(item)?,
            };
            if got != expected {
                return Ok(false);
            }
        }
        tree.map_or(Ok(true), |tree| parents_hold(tree, hash, case.log_size))
    }
}

fn nodes(tree: &Tree, level: u32, indices: impl Iterator<Item = usize>) -> Result<Vec<Digest>> {
    Ok(tree.nodes(&indices.map(|index| (level, index as u64)).collect::<Vec<_>>())?)
}

fn parents_hold(tree: &Tree, hash: &Hash, depth: u32) -> Result<bool> {
    for level in 1..=depth {
        let indices = sample(1 << (depth - level));
        let parents = nodes(tree, level, indices.iter().copied())?;
        let children = nodes(tree, level - 1, indices.iter().flat_map(|i| [2 * i, 2 * i + 1]))?;
        // A child that is not a valid digest makes `merge` fail, which counts as a wrong result.
        if children.chunks(2).zip(parents).any(|(pair, parent)| hash.merge(&pair[0], &pair[1]).ok() != Some(parent)) {
            return Ok(false);
        }
    }
    Ok(tree.nodes(&[(depth, 0)])? == [tree.root()])
}

#[cfg(test)]
mod tests {
    use super::super::input::Pool;
    use super::*;

    #[test]
    fn the_result_of_other_input_or_another_hash_is_not_verified() -> Result<()> {
        for op in [Op::Tree, Op::Merge, Op::Batch, Op::Commit, Op::Whole] {
            let case = Case::new(op, Hash::BLAKE3, 11);
            let mut input = Pool::default().random(None, item_len(&case) * case.count(), 0)?.to_vec();
            let output = run(&Device::cpu(), &case, (&input).into())?;
            assert!(output.holds(&case, &input)?, "{case:?}");
            let of_sha256 = run(&Device::cpu(), &Case { hash: Hash::SHA256, ..case }, (&input).into())?;
            assert!(!of_sha256.holds(&case, &input)?, "{case:?}");
            assert_ne!(of_sha256.computed(&case)?, output.computed(&case)?, "{case:?}");
            input[0] ^= 1;
            assert!(!output.holds(&case, &input)?, "{case:?}");
            let cpu = Device::cpu();
            let changed = run(&cpu, &case, (&input).into())?;
            assert_ne!(changed.checksum(&cpu)?, output.checksum(&cpu)?, "{case:?}");
        }
        Ok(())
    }
}
