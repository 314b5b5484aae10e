//! The digests of several nonces at once, for the hashes whose vectors take groups.

use crate::Encoding;
use crate::backend::Problem;
use crate::backend::cpu::MAX_GROUP_BYTES;
use crate::types::hash::Instance;

/// How many nonces are tried at once.
pub fn group_len(problem: &Problem) -> usize {
    let group_len = problem.hash().routines().group_len;
    match problem {
        Problem::Template(template) if template.rest.len() > MAX_GROUP_BYTES / group_len => 1,
        Problem::Template(_) | Problem::Permutation(_) => group_len,
        Problem::Autolykos(_) => 1,
    }
}

/// Writes the digests of the nonces from the one that it is given, as many as fit: a group at most.
type Digests<'a> = Box<dyn FnMut(u64, &mut [u8]) + 'a>;

/// [`Problem::digests`] for groups, where the problem has them.
pub fn digests<'a>(problem: &'a Problem) -> Digests<'a> {
    let hash = problem.hash();
    let group_len = group_len(problem);
    match (problem, hash.field().zip(hash.routines().permutation.as_ref())) {
        (Problem::Template(template), _) if group_len > 1 => {
            let Instance { params, digest_len, .. } = template.prefix.instance();
            let mut copies = Copies::new(template.rest.clone(), template.offset, group_len);
            Box::new(move |first, digests| {
                let messages = copies.with((0..digests.len() / digest_len).map(|i| template.word(first + i as u64)));
                (hash.routines().hash_many)(params, &messages, Encoding::Canonical.id(), digests);
            })
        }
        (Problem::Permutation(permutation), Some((field, routines))) if group_len > 1 => {
            let size = field.element_len();
            let mut state = permutation.state.clone();
            state[permutation.nonce_lane] = 0;
            let words = state.iter().flat_map(|word| word.to_le_bytes().into_iter().take(size)).collect();
            let mut copies = Copies::new(words, permutation.nonce_lane * size, group_len);
            Box::new(move |first, outputs| {
                let states = copies.with((0..outputs.len() / size).map(|i| first + i as u64));
                (routines.permute_many)(hash.params(), &states, permutation.output_lane, outputs);
            })
        }
        _ => {
            let mut digest = problem.digests();
            Box::new(move |nonce, slot| slot.copy_from_slice(digest(nonce).as_bytes()))
        }
    }
}

/// Copies of a message that has zeros for a nonce at `offset`.
struct Copies {
    message: Vec<u8>,
    offset: usize,
    copies: Vec<u8>,
}

impl Copies {
    fn new(message: Vec<u8>, offset: usize, count: usize) -> Self {
        Self { copies: message.repeat(count), message, offset }
    }

    /// The message under each of `nonces`. Their bytes past the room for a nonce are zero, and change nothing.
    fn with(&mut self, nonces: impl Iterator<Item = u64>) -> Vec<&[u8]> {
        let copies = self.copies.chunks_exact_mut(self.message.len()).zip(nonces).map(|(copy, nonce)| {
            let bytes = self.message[self.offset..].iter().zip(nonce.to_le_bytes());
            copy[self.offset..].iter_mut().zip(bytes).for_each(|(slot, (old, new))| *slot = old | new);
            &*copy
        });
        copies.collect()
    }
}
