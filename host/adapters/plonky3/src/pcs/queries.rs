//! Reading the rows and nodes that answer the queries, from every commitment, in one copy.

use hashgrove::{Encoding, Matrix, Pipeline, Result, Tree};

use super::{Committed, Scheme};
use crate::Element;
use crate::element::from_words;
use crate::tree::missing_siblings;

/// What one commitment reveals.
pub struct Answer<F> {
    /// For each query, the row of each matrix.
    pub rows: Vec<Vec<Vec<F>>>,
    /// Digests, back to back.
    pub nodes: Vec<u8>,
}

/// What is asked of one part of a commitment.
struct Request {
    matrices: Vec<Matrix>,
    /// For each matrix, the row for each query that falls in this part.
    rows: Vec<Vec<usize>>,
    subtree: Tree,
    nodes: Vec<(u32, u64)>,
}

/// Where that goes in the commitment's answer.
struct Share {
    commitment: usize,
    queries: Vec<usize>,
    /// The width and encoding of each matrix.
    formats: Vec<(usize, Encoding)>,
    /// The place of each node.
    places: Vec<usize>,
    digest_len: usize,
}

/// Answers queries of `bits` bits.
pub fn answer<F: Element>(
    pipeline: &mut Pipeline,
    scheme: &Scheme,
    commitments: &[&Committed],
    queries: &[usize],
    bits: u32,
) -> Result<Vec<Answer<F>>> {
    let path = |committed: &&Committed| {
        let leaves: Vec<_> = queries.iter().map(|index| index >> (bits - committed.log_height)).collect();
        missing_siblings(&leaves, committed.log_height - committed.cap.len().ilog2())
    };
    let paths: Vec<_> = commitments.iter().map(path).collect();

    // One part of every commitment is on the device at a time.
    let mut pending = Vec::new();
    for part in 0..commitments.iter().map(|committed| committed.part_count()).max().unwrap_or(0) {
        let (mut shares, mut requests) = (Vec::new(), Vec::new());
        for (commitment, (committed, path)) in commitments.iter().zip(&paths).enumerate() {
            let (depth, log_parts) = (committed.part_depth(), committed.part_count().ilog2());
            let own: Vec<_> = (0..queries.len()).filter(|&i| queries[i] >> (bits - log_parts) == part).collect();
            if own.is_empty() {
                continue;
            }
            let matrices = committed.matrices(pipeline, scheme, part)?;
            let row = |i: usize, height: usize| (queries[i] >> (bits - log_parts - height.ilog2())) % height;
            let rows = matrices.iter().map(|matrix| own.iter().map(|&i| row(i, matrix.height())).collect()).collect();
            let inside = path
                .iter()
                .enumerate()
                .filter(|&(_, &(level, index))| level < depth && index >> (depth - level) == part as u64);
            let (places, nodes) =
                inside.map(|(place, &(level, index))| (place, (level, index % (1 << (depth - level))))).unzip();
            let formats = matrices.iter().map(|matrix| (matrix.width(), matrix.layout().encoding)).collect();
            shares.push(Share { commitment, queries: own, formats, places, digest_len: committed.digest_len() });
            requests.push(Request { subtree: committed.subtree(pipeline, part, &matrices)?, matrices, rows, nodes });
        }
        let rows = requests.iter().flat_map(|it| it.matrices.iter().zip(it.rows.iter().map(Vec::as_slice)));
        let nodes = requests.iter().map(|it| (&it.subtree, &it.nodes[..]));
        pending
            .push(pipeline.gather_with(&Vec::from_iter(rows), &Vec::from_iter(nodes), |bytes| split(shares, bytes))?);
    }

    let above_the_parts = |(committed, path): (&&Committed, &Vec<_>)| {
        let mut nodes = vec![0; path.len() * committed.digest_len()];
        for (place, &position) in nodes.chunks_mut(committed.digest_len()).zip(path) {
            committed.top_node(position).inspect(|node| place.copy_from_slice(node.as_bytes()));
        }
        Answer { rows: vec![Vec::new(); queries.len()], nodes }
    };
    let mut answers: Vec<_> = commitments.iter().zip(&paths).map(above_the_parts).collect();
    for (share, found) in pipeline.wait_all(pending)?.into_iter().flatten() {
        let (Answer { rows, nodes }, len) = (&mut answers[share.commitment], share.digest_len);
        share.queries.iter().zip(found.rows).for_each(|(&query, found)| rows[query] = found);
        for (place, node) in share.places.iter().zip(found.nodes.chunks_exact(len)) {
            nodes[place * len..][..len].copy_from_slice(node);
        }
    }
    Ok(answers)
}

/// Gives each share its own of the gathered rows and nodes.
fn split<F: Element>(shares: Vec<Share>, mut bytes: &[u8]) -> Vec<(Share, Answer<F>)> {
    let mut take = |len| bytes.split_off(..len).expect("every piece was copied");
    let rows_of = |share: &Share| {
        let mut rows = vec![Vec::new(); share.queries.len()];
        for &(width, encoding) in &share.formats {
            for of_query in &mut rows {
                // SAFETY: a matrix has only words below the modulus.
                of_query.push(unsafe { from_words(take(width * size_of::<F>()), encoding) });
            }
        }
        rows
    };
    let rows: Vec<_> = shares.iter().map(rows_of).collect();
    let with_nodes = |(share, rows): (Share, _)| {
        let nodes = take(share.places.len() * share.digest_len).to_vec();
        (share, Answer { rows, nodes })
    };
    shares.into_iter().zip(rows).map(with_nodes).collect()
}
