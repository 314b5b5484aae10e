//! Reusing the programs of constraints that come again.

use std::collections::VecDeque;
use std::fmt;
use std::sync::Mutex;

use super::graph::Node;
use super::{Graph, Program};
use crate::util::lock;
use crate::{Extension, Result};

/// A cache keeps this many programs, and drops the least recently used.
const MOST_PROGRAMS: usize = 64;

/// All that a program is compiled from.
#[derive(PartialEq)]
struct Key(Extension, Vec<Node>, Vec<Vec<u32>>);

/// The last 64 programs, for a prover whose AIRs are built anew for each proof. Any number of threads may use it.
#[derive(Default)]
pub struct ProgramCache(Mutex<VecDeque<(Key, Program)>>);

impl ProgramCache {
    /// As [`Graph::compile`]. A program is reused only for a graph that is equal in every node and constant. Other threads do
    /// not wait while this one compiles.
    ///
    /// # Errors
    ///
    /// As for [`Graph::compile`].
    pub fn compile(&self, graph: Graph) -> Result<Program> {
        graph.check()?;
        let key = Key(graph.extension, graph.nodes.clone(), graph.constraints.clone());
        if let Some(program) = self.reuse(&key) {
            return Ok(program);
        }
        let program = graph.compile()?;
        let mut programs = lock(&self.0);
        programs.truncate(MOST_PROGRAMS - 1);
        programs.push_front((key, program.clone()));
        Ok(program)
    }

    /// Finds the program of `key`, and makes it the most recently used.
    fn reuse(&self, key: &Key) -> Option<Program> {
        let mut programs = lock(&self.0);
        let place = programs.iter().position(|(known, _)| known == key)?;
        programs.make_contiguous()[..=place].rotate_right(1);
        Some(programs[0].1.clone())
    }
}

impl fmt::Debug for ProgramCache {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ProgramCache").field("len", &lock(&self.0).len()).finish()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::air::Row;

    #[test]
    fn a_program_is_reused_only_for_the_same_constraints_and_only_the_latest_are_kept() {
        let cache = ProgramCache::default();
        let program = |extension, number| {
            let mut graph = Graph::new(extension);
            let cell = graph.cell(0, 0, Row::Current);
            let constant = graph.constant(number);
            let difference = graph.sub(cell, constant);
            graph.assert_zero(difference);
            cache.compile(graph).unwrap().0
        };
        let first = program(Extension::BabyBear4, 5);
        assert!(!Arc::ptr_eq(&first, &program(Extension::BabyBear4, 6)));
        assert!(!Arc::ptr_eq(&first, &program(Extension::BabyBear5, 5)));
        assert!(Arc::ptr_eq(&first, &program(Extension::BabyBear4, 5)));
        (0..MOST_PROGRAMS as u64).for_each(|number| drop(program(Extension::KoalaBear4, number)));
        assert!(!Arc::ptr_eq(&first, &program(Extension::BabyBear4, 5)));
    }
}
