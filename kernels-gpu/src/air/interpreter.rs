//! Runs a program on `ROWS` rows at once.
//!
//! The next instruction, the next weight and the next cells are all requested well before their use, so that on the
//! GPU arithmetic hides their latency.

use core::array::from_fn;

use super::instruction::{BATCH, Instruction, NO_SLOT, Opcode};
use crate::field::{Extension, Field, Ring};
use crate::word::forbid_unrolling;

/// See [`Machine::prefetch`].
const PREFETCH_STEPS: u32 = 16;

/// The memory that a program runs on. A value is an element for each row.
pub trait Machine<E: Extension, const ROWS: usize> {
    /// The interpreter reads one instruction past the last that it runs.
    fn instruction(&self, index: u32) -> Instruction;
    /// The weight of a folded result. The interpreter reads one past the last that it uses.
    fn weight(&self, fold: u32) -> E;
    /// A hint that the instructions and weights from `at` on are needed soon. It comes every few steps.
    #[inline(always)]
    fn prefetch(&mut self, _at: Position) {}
    /// See [`Opcode::Scalar`].
    fn scalar(&self, index: u32) -> E::Base;
    /// One of the program's columns.
    fn cell(&self, column: u32) -> [E::Base; ROWS];
    /// Reads a slot.
    fn slot(&self, slot: u32) -> [E::Base; ROWS];
    /// Writes a slot.
    fn set_slot(&mut self, slot: u32, value: [E::Base; ROWS]);
    /// Reads the spill area.
    fn spilled(&self, place: u32) -> [E::Base; ROWS];
    /// Writes the spill area.
    fn spill(&mut self, place: u32, value: [E::Base; ROWS]);
}

/// A place between two chunks of a program. No value lives across it, so chunks can run in parallel.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Position {
    /// The number of instructions before it.
    pub instruction: u32,
    /// The number of folded results before it.
    pub fold: u32,
}

/// For each row, the sum of the folded results from `start` to `end`, each times its weight.
///
/// It never multiplies two elements of the extension, so only the degree of `E` matters.
#[inline(always)]
pub fn interpret<E: Extension, const ROWS: usize>(
    machine: &mut impl Machine<E, ROWS>,
    start: Position,
    end: Position,
) -> [E; ROWS] {
    let (mut result, mut sums) = ([E::Base::ZERO; ROWS], [E::EMPTY_DOT; ROWS]);
    let mut cells = [result; BATCH];
    let (mut at, mut next, mut weight) = (start, machine.instruction(start.instruction), machine.weight(start.fold));
    while at.instruction != end.instruction {
        machine.prefetch(at);
        let pause = end.instruction.min(at.instruction + PREFETCH_STEPS);
        while at.instruction != pause {
            forbid_unrolling();
            at.instruction += 1;
            let now = core::mem::replace(&mut next, machine.instruction(at.instruction));
            if !now.is_up_to(Opcode::Scalar) {
                transfer(machine, &now, &mut cells);
                continue;
            }
            result = compute(machine, &now, result);
            if now.result_slot() != NO_SLOT.into() {
                machine.set_slot(now.result_slot(), result);
            }
            if now.is_folded() {
                sums = from_fn(|row| E::dot_add(sums[row], weight, result[row]));
                at.fold += 1;
                weight = machine.weight(at.fold);
            }
        }
    }
    from_fn(|row| E::dot_value(sums[row]))
}

#[inline(always)]
fn compute<F: Field, E: Extension<Base = F>, const ROWS: usize>(
    machine: &impl Machine<E, ROWS>,
    now: &Instruction,
    previous: [F; ROWS],
) -> [F; ROWS] {
    let operand = |i| machine.slot(now.operand_slot(i));
    let k = |i| now.constant::<F>(i);
    let a = if now.operand_slot(0) == NO_SLOT.into() { previous } else { operand(0) };
    if now.is_up_to(Opcode::Product3) {
        let b = operand(1);
        let product: [F; ROWS] = from_fn(|row| (a[row] + k(0)) * (b[row] + k(1)));
        if now.is(Opcode::Product2) {
            return product;
        }
        let c = operand(2);
        from_fn(|row| (product[row] + k(3)) * (c[row] + k(2)))
    } else if now.is(Opcode::Sum4) {
        let b = operand(1);
        let c = operand(2);
        let d = operand(3);
        from_fn(|row| F::sum_of_products([a[row], b[row], c[row], d[row]], from_fn(k)))
    } else if now.is_up_to(Opcode::Sum4) {
        let b = operand(1);
        from_fn(|row| F::sum_of_products([a[row], b[row]], from_fn(k)))
    } else if now.is(Opcode::Scalar) {
        [machine.scalar(now.index()); ROWS]
    } else {
        a
    }
}

/// Runs an instruction that only moves values.
#[inline(always)]
fn transfer<E: Extension, const ROWS: usize>(
    machine: &mut impl Machine<E, ROWS>,
    now: &Instruction,
    cells: &mut [[E::Base; ROWS]; BATCH],
) {
    if !now.is_up_to(Opcode::Reload) {
        for i in 0..BATCH {
            if let Some(slot) = now.stored_slot(i) {
                machine.set_slot(slot, cells[i]);
            }
        }
        for i in 0..BATCH {
            if let Some(column) = now.fetched_column(i) {
                cells[i] = machine.cell(column);
            }
        }
    } else if now.is(Opcode::Spill) {
        machine.spill(now.index(), machine.slot(now.operand_slot(1)));
    } else {
        machine.set_slot(now.operand_slot(1), machine.spilled(now.index()));
    }
}
