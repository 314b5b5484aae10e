//! Gives values their slots, and writes the instructions.
//!
//! Results keep their slots until their last use. The slots that are left hold cells, which are loaded a batch at a
//! time. When room is short, the value that is needed last goes: a cell is dropped, and a result is spilled.

use std::collections::HashMap;

use hashgrove_kernels::air::{BATCH, Instruction, NO_SLOT, Opcode};
use hashgrove_kernels::field::FieldId;

use super::schedule::Step;
use super::value::{Operation, Value, ValueId};

/// The slots that results leave to cells. One instruction can read this many.
const CELL_SLOTS: usize = 4;
/// With fewer slots than this, registers and not shared memory limit the number of threads.
const MIN_SLOTS: usize = 20;
/// This many fill 48 KiB of shared memory, which every card has.
const MAX_SLOTS: usize = 48;
/// How many steps ahead a load looks for cells.
const LOOKAHEAD: usize = 32;
const NEVER: usize = usize::MAX;

/// A step, with the future of its operands and its result.
pub struct Use {
    step: Step,
    operation: Operation,
    /// The number of operands at the start that need no slot: 1 if the first is the previous result.
    forwarded: usize,
    /// For each operand in a slot, the next later step that reads it from there.
    next_uses: [usize; 4],
    /// The first step that reads the result from a slot.
    first_use: usize,
}

impl Use {
    fn slot_operands(&self) -> &[ValueId] {
        &self.operation.operands()[self.forwarded..]
    }
}

/// Looks ahead through a chunk. Also gives the most results that it keeps in slots at once.
pub fn analyse(values: &[Value], steps: &[Step]) -> (Vec<Use>, usize) {
    let mut uses = Vec::new();
    let mut next_uses = HashMap::new();
    let mut live = 0;
    let mut most_live = 0;
    for (at, &step) in steps.iter().enumerate().rev() {
        let Value::Computed(operation) = values[step.value] else { unreachable!("no step computes a cell") };
        let chained = at.checked_sub(1).and_then(|previous| operation.starting_with(steps[previous].value));
        let first_use = next_uses.remove(&step.value).unwrap_or(NEVER);
        let (operation, forwarded) = chained.map_or((operation, 0), |operation| (operation, 1));
        let mut now = Use { step, operation, forwarded, next_uses: [NEVER; 4], first_use };
        let operands = &operation.operands()[forwarded..];
        for (next_use, operand) in now.next_uses.iter_mut().zip(operands) {
            *next_use = next_uses.get(operand).copied().unwrap_or(NEVER);
        }
        live -= usize::from(first_use != NEVER);
        for &operand in operands {
            live += usize::from(next_uses.insert(operand, at).is_none() && !values[operand].is_cell());
        }
        most_live = most_live.max(live);
        uses.push(now);
    }
    uses.reverse();
    (uses, most_live)
}

/// The number of slots for a program that keeps this many results at once.
pub fn slot_count(most_live: usize) -> usize {
    (most_live + CELL_SLOTS).clamp(MIN_SLOTS, MAX_SLOTS)
}

/// What a slot holds, and the step that reads it next.
#[derive(Clone, Copy)]
struct Held {
    value: ValueId,
    next_use: usize,
}

/// Writes the instructions of chunks, one after another.
pub struct Allocator<'a> {
    field: FieldId,
    values: &'a [Value],
    /// The program's column for each cell.
    columns: &'a HashMap<ValueId, u32>,
    pub instructions: Vec<Instruction>,
    slots: Vec<Option<Held>>,
    /// The place in the spill area of each live result that has one.
    places: HashMap<ValueId, u64>,
    free_places: Vec<u64>,
    pub place_count: u64,
    /// The index of the chunk's latest load, and the slots that it fills. It is yet to learn what to fetch.
    open_load: (usize, Vec<u8>),
}

impl<'a> Allocator<'a> {
    pub fn new(field: FieldId, values: &'a [Value], columns: &'a HashMap<ValueId, u32>, slot_count: usize) -> Self {
        Self {
            field,
            values,
            columns,
            instructions: Vec::new(),
            slots: vec![None; slot_count],
            places: HashMap::new(),
            free_places: Vec::new(),
            place_count: 0,
            open_load: (0, Vec::new()),
        }
    }

    pub fn add_chunk(&mut self, uses: &[Use]) {
        self.push_load(Vec::new());
        for (at, now) in uses.iter().enumerate() {
            for &operand in now.slot_operands() {
                if self.slot_of(operand).is_none() && !self.values[operand].is_cell() {
                    let slot = self.take_for_result(Held { value: operand, next_use: at });
                    self.push_transfer(Opcode::Reload, slot, self.places[&operand]);
                }
            }
            if now.slot_operands().iter().any(|&operand| self.slot_of(operand).is_none()) {
                self.load_cells(uses, at);
            }
            let mut slots = [NO_SLOT; 4];
            for (slot, &operand) in slots[now.forwarded..].iter_mut().zip(now.slot_operands()) {
                *slot = self.slot_of(operand).expect("it has just been loaded") as u8;
            }
            for ((&slot, &value), next_use) in slots[now.forwarded..].iter().zip(now.slot_operands()).zip(now.next_uses)
            {
                self.slots[usize::from(slot)] = (next_use != NEVER).then_some(Held { value, next_use });
                self.free_places.extend((next_use == NEVER).then(|| self.places.remove(&value)).flatten());
            }
            let result = match now.first_use {
                NEVER => NO_SLOT,
                next_use => self.take_for_result(Held { value: now.step.value, next_use }),
            };
            let Operation { opcode, constants, .. } = now.operation;
            self.instructions.push(Instruction::new(self.field, opcode, now.step.is_folded, result, slots, constants));
        }
        debug_assert!(self.places.is_empty() && self.slots.iter().all(Option::is_none));
    }

    fn slot_of(&self, value: ValueId) -> Option<usize> {
        self.slots.iter().position(|held| held.is_some_and(|held| held.value == value))
    }

    /// The slots that hold cells, or those that hold results, each after its next use.
    fn holding(&self, is_cell: bool) -> impl Iterator<Item = (usize, usize)> {
        let held = self.slots.iter().enumerate().filter_map(|(slot, held)| Some((slot, (*held)?)));
        held.filter(move |(_, held)| self.values[held.value].is_cell() == is_cell)
            .map(|(slot, held)| (held.next_use, slot))
    }

    /// A free slot, or else that of the cell that is needed last, after its next use.
    fn cheapest_slot(&self) -> (usize, usize) {
        let free = self.slots.iter().position(Option::is_none).map(|slot| (NEVER, slot));
        free.or_else(|| self.holding(true).max()).expect("results leave some slots to cells")
    }

    fn take_for_result(&mut self, held: Held) -> u8 {
        let is_full = self.holding(false).count() + CELL_SLOTS >= self.slots.len();
        let (_, slot) = self.holding(false).max().filter(|_| is_full).unwrap_or_else(|| self.cheapest_slot());
        let evicted = self.slots[slot].replace(held).filter(|_| is_full);
        if let Some(Held { value, .. }) = evicted.filter(|evicted| !self.places.contains_key(&evicted.value)) {
            let place = self.free_places.pop().unwrap_or(self.place_count);
            self.place_count = self.place_count.max(place + 1);
            self.places.insert(value, place);
            self.push_transfer(Opcode::Spill, slot as u8, place);
        }
        slot as u8
    }

    /// Loads the cells that step `at` lacks, and fills the batch with those of the next steps.
    fn load_cells(&mut self, uses: &[Use], at: usize) {
        let mut slots = Vec::new();
        let mut columns = Vec::new();
        for (next_use, later) in uses.iter().enumerate().skip(at).take(LOOKAHEAD) {
            for &value in later.slot_operands() {
                if slots.len() < BATCH && self.values[value].is_cell() && self.slot_of(value).is_none() {
                    let (needed_at, slot) = self.cheapest_slot();
                    if needed_at > next_use {
                        self.slots[slot] = Some(Held { value, next_use });
                        slots.push(slot as u8);
                        columns.push(self.columns[&value]);
                    }
                }
            }
        }
        self.instructions[self.open_load.0] = Instruction::load(&self.open_load.1, &columns);
        self.push_load(slots);
    }

    fn push_load(&mut self, slots: Vec<u8>) {
        self.instructions.push(Instruction::load(&slots, &[]));
        self.open_load = (self.instructions.len() - 1, slots);
    }

    fn push_transfer(&mut self, opcode: Opcode, slot: u8, place: u64) {
        let slots = [NO_SLOT, slot, NO_SLOT, NO_SLOT];
        self.instructions.push(Instruction::new(self.field, opcode, false, NO_SLOT, slots, [place, 0, 0, 0]));
    }
}
