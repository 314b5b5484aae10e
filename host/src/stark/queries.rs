//! Answering the queries from every commitment and every layer of FRI.

use super::answer::{Queries, Request};
use super::gather::Gather;
use super::tree::{Nodes, log_height};
use super::{Answer, Attempt, Fri, check};
use crate::Result;
use crate::types::error::require;

impl Attempt<'_, '_> {
    /// Answers the queries at `positions`, which are leaves of the tallest commitment, in any order and with any repeats.
    ///
    /// `decode` is given the answer of each commitment that was opened, and of each layer of FRI. Meanwhile other threads
    /// check two of the queries, as a verifier would.
    ///
    /// Under the fastest plan, all the answers come from the device in one copy.
    pub fn answer<T>(
        &mut self,
        fri: &Fri,
        positions: &[usize],
        decode: impl FnOnce(&[Answer], &[Answer]) -> T,
    ) -> Result<T> {
        let _span = tracing::info_span!("answer the queries").entered();
        let queries = self.queries(fri, positions)?;
        let mut gather = Gather::default();
        let mut requests = Vec::new();
        for commitment in &fri.commitments {
            let log_height = log_height(self, &commitment.polynomials);
            let mut request = Request::new(&queries, &commitment.rules, log_height, commitment.cap().len());
            match &commitment.nodes {
                Nodes::Subtrees(tree) => tree.ask(self, commitment, &mut request, &mut gather)?,
                Nodes::Interleaved(tree) => tree.ask(self, commitment, &mut request, &mut gather)?,
            }
            requests.push(request);
        }
        for layer in &fri.layers {
            let mut request = Request::new(&queries, &fri.rules.trees, layer.tree.depth(), layer.cap.len());
            for matrix in [&layer.rows].into_iter().chain(&layer.salts) {
                request.ask_leaf_rows(&mut gather, matrix.clone(), fri.rules.trees.stored_order());
            }
            request.ask_nodes(&mut gather, layer.tree.clone(), Some);
            requests.push(request);
        }
        gather.fetch(self.pipeline)?;

        let answers: Vec<_> = requests.into_iter().map(|request| request.answer(gather.bytes())).collect();
        let (inputs, layers) = answers.split_at(fri.commitments.len());
        let checks = check::of_queries(self.spec, fri, &queries, inputs, layers);
        self.checking_all(checks, |_| Ok(decode(inputs, layers)))
    }

    fn queries(&self, fri: &Fri, positions: &[usize]) -> Result<Queries> {
        let log_size = fri.log_size;
        require!(!positions.is_empty(), "there is no query");
        require!(positions.iter().all(|position| position >> log_size == 0), "a query lies past the last leaf");
        let places: Vec<_> = positions.iter().map(|&position| fri.rules.trees.leaf_of(position, log_size)).collect();
        // The DEEP column is computed on the first coset and extended from there, so a fault in it shows only on the
        // others. The last place is in one of those, if any query is.
        let first = (0..places.len()).min_by_key(|&query| places[query]).unwrap_or(0);
        let last = (0..places.len()).max_by_key(|&query| places[query]).unwrap_or(0);
        Ok(Queries { places, log_size, checked: [first, last] })
    }
}
