//! Cuts a program into the parts of a compiled kernel. Each fits the instruction cache, and computes again what it shares
//! with others.

use std::collections::VecDeque;

use hashgrove_kernels::air::Opcode;

use super::value::{Value, ValueId};

/// A part chooses its next unit among this many, in the order that they were asserted.
const WINDOW: usize = 32;

/// Values that are folded in the same part, each with the number of its weight.
pub type Unit = Vec<(ValueId, usize)>;

/// Finds the values that some roots need, and that are not at hand.
pub struct Walker<'a> {
    values: &'a [Value],
    /// For each value, the number of the last walk that met it.
    met_in: Vec<usize>,
    walks: usize,
    /// The values that all walks have met.
    steps: usize,
}

impl<'a> Walker<'a> {
    pub fn new(values: &'a [Value]) -> Self {
        Self { values, met_in: vec![0; values.len()], walks: 0, steps: 0 }
    }

    /// Those values, each after its operands.
    pub fn missing(&mut self, unit: &[(ValueId, usize)], is_at_hand: impl Fn(ValueId) -> bool) -> Vec<ValueId> {
        self.walks += 1;
        let mut order = Vec::new();
        let mut stack: Vec<_> = unit.iter().rev().map(|&(root, _)| (root, false)).collect();
        while let Some((id, has_operands)) = stack.pop() {
            if has_operands {
                order.push(id);
            } else if !is_at_hand(id) && std::mem::replace(&mut self.met_in[id], self.walks) != self.walks {
                stack.push((id, true));
                stack.extend(self.values[id].operands().iter().rev().map(|&operand| (operand, false)));
            }
        }
        self.steps += order.len();
        order
    }

    /// Roughly the time that these values take, in fifths of a product.
    fn cost(&self, ids: &[ValueId]) -> usize {
        let cost = |&id: &ValueId| match self.values[id] {
            Value::Computed(operation) if operation.opcode == Opcode::Product3 => 10,
            Value::Computed(operation) if operation.opcode == Opcode::Sum2 => 2,
            Value::Computed(operation) if operation.operands().len() > 1 => 5,
            _ => 1,
        };
        ids.iter().map(cost).sum()
    }
}

/// The units of each part. A part takes the unit that it has most of already, until its cost reaches `budget`. Folding a value
/// costs `fold_cost`. It gives up once the parts have more than `most_values` values in all, or the search takes too long.
pub fn cut(
    values: &[Value],
    units: &[Unit],
    budget: usize,
    fold_cost: usize,
    most_values: usize,
) -> Option<Vec<Vec<usize>>> {
    let mut walker = Walker::new(values);
    let mut waiting = VecDeque::new();
    let mut later = 0..units.len();
    let mut parts = vec![Vec::new()];
    let mut spent = 0;
    // For each value, the number of the last part that has it, from 1.
    let mut held_by = vec![0; values.len()];
    let mut value_count = 0;
    while value_count <= most_values && walker.steps <= 4 * WINDOW * most_values {
        for index in later.by_ref().take(WINDOW - waiting.len()) {
            let all = walker.missing(&units[index], |_| false);
            waiting.push_back((index, walker.cost(&all) + 1));
        }
        let part = parts.len();
        let added = |(place, &(index, whole)): (usize, &(usize, usize))| {
            let missing = walker.missing(&units[index], |id| held_by[id] == part);
            (walker.cost(&missing) as f64 / whole as f64, place, missing)
        };
        let candidates = waiting.iter().enumerate().take(if spent == 0 { 1 } else { WINDOW }).map(added);
        let Some((share, place, missing)) = candidates.min_by(|a, b| a.0.total_cmp(&b.0)) else { return Some(parts) };
        let cost = walker.cost(&missing) + fold_cost * units[waiting[place].0].len();
        // Another part would compute a long unit nearly all over again, as with the second coefficient of a lookup.
        let is_nearly_done = share < 0.25 && waiting[place].1 > budget / 4;
        if spent > 0 && spent + cost > budget && !is_nearly_done {
            parts.push(Vec::new());
            spent = 0;
            continue;
        }
        value_count += missing.len();
        missing.into_iter().for_each(|id| held_by[id] = part);
        parts[part - 1].extend(waiting.remove(place).map(|(index, _)| index));
        spent += cost.max(1);
    }
    None
}
