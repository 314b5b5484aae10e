//! The SHA-256 schemes written the slow, obvious way, on the `sha2` crate alone.

use std::collections::BTreeSet;

use hashgrove::{Digest, Scheme};
use sha2::{Digest as _, Sha256};

use crate::support::digest;

pub fn sha256(parts: &[&[u8]]) -> Digest {
    digest(Sha256::digest(parts.concat()))
}

fn parent(scheme: &Scheme, left: Digest, right: Digest) -> Digest {
    let left = left.as_bytes();
    let right = right.as_bytes();
    match scheme.name() {
        "rfc6962" => sha256(&[&[1], left, right]),
        "bitcoin" => sha256(&[sha256(&[left, right]).as_bytes()]),
        _ => sha256(&[left, right]),
    }
}

pub struct Model {
    /// Each level below the root, with its padding.
    levels: Vec<Vec<Digest>>,
    pub root: Digest,
}

impl Model {
    pub fn new(scheme: &Scheme, leaves: &[u8]) -> Self {
        let mut level = leaves.chunks(32).map(digest).collect::<Vec<_>>();
        let mut levels = Vec::new();
        let mut room = scheme.limit().unwrap_or(level.len() as u64);
        let mut zero_subtree = digest([0; 32]);
        while room > 1 {
            if level.len() % 2 == 1 {
                level.extend(match scheme.name() {
                    "sealed" | "plain" | "rfc6962" => None,
                    "bitcoin" => level.last().copied(),
                    "plonky3" => Some(digest([0; 32])),
                    _ => Some(zero_subtree),
                });
            }
            let above =
                level.chunks(2).map(|pair| pair.get(1).map_or(pair[0], |&right| parent(scheme, pair[0], right)));
            let above = above.collect();
            levels.push(std::mem::replace(&mut level, above));
            room = room.div_ceil(2);
            zero_subtree = parent(scheme, zero_subtree, zero_subtree);
        }
        let mixed = scheme.length().map(|length| sha256(&[level[0].as_bytes(), &length.to_le_bytes(), &[0; 24]]));
        let count = (leaves.len() / 32) as u64;
        let sealed = (scheme.name() == "sealed").then(|| sha256(&[level[0].as_bytes(), &count.to_le_bytes(), &[0; 8]]));
        Self { levels, root: mixed.or(sealed).unwrap_or(level[0]) }
    }

    /// The `nodes` of a proof.
    pub fn siblings(&self, indices: &[u64]) -> Vec<Digest> {
        let mut nodes = Vec::new();
        for (height, level) in self.levels.iter().enumerate() {
            let known: BTreeSet<_> = indices.iter().map(|&index| index as usize >> height).collect();
            nodes.extend(
                known.iter().map(|index| index ^ 1).filter(|i| !known.contains(i)).filter_map(|i| level.get(i)),
            );
        }
        nodes
    }
}
