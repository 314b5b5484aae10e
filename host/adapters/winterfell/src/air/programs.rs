//! The programs that a prover has compiled.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use hashgrove::air::Program;
use hashgrove::{Extension, Result};

use super::tape::Tape;

/// An AIR may turn its public inputs into constants, so each of its proofs can have a new tape.
const MOST_PROGRAMS: usize = 16;

/// Tapes and their programs, the most recently used first.
#[derive(Default)]
pub struct Programs(Mutex<VecDeque<(Tape, Program)>>);

impl Programs {
    /// Compiles the tape, unless an equal one is known. Other threads do not wait for the compiler.
    pub(super) fn get(&self, tape: Tape, extension: Extension) -> Result<Program> {
        let mut known = self.lock();
        let index = known.iter().position(|(other, program)| program.extension() == extension && *other == tape);
        if let Some(index) = index {
            known.make_contiguous()[..=index].rotate_right(1);
            return Ok(known[0].1.clone());
        }
        drop(known);
        let program = tape.compile(extension)?;
        let mut known = self.lock();
        known.truncate(MOST_PROGRAMS - 1);
        known.push_front((tape, program.clone()));
        Ok(program)
    }

    fn lock(&self) -> MutexGuard<'_, VecDeque<(Tape, Program)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
