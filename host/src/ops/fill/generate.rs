//! Turns a recorded row into a listing, for the driver to compile.

use hashgrove_kernels::abi::Function;

use super::recorder::{Entry, Recording};
use crate::Field;
use crate::backend::{Argument, Listing, Writer};

/// A filler whose row takes more calls than this is left to the CPU, because the driver would take minutes.
const MAX_CALLS: usize = 50_000;
/// The same for one that has state and more rows for each input, because each of those rows takes a launch.
const MAX_ROWS_WITH_STATE: usize = 1024;

/// The driver's time grows with the square of a function's stores. In parts of this many, ptxas takes 19 s over the 9,168 cells
/// of Plonky3's BLAKE3, and 80 s in one.
const PART_EFFECTS: usize = 1024;

/// A thread may have all the registers that a card allows. Its stores do not wait, so it needs few warps beside it.
const MOST_REGISTERS: usize = 255;

/// The kernel's parameters, in the order of [`FillArgs`](hashgrove_kernels::abi::FillArgs).
const PARAMETERS: [&str; 12] = [
    "first_part",
    "points",
    "first_row",
    "row_step",
    "height",
    "inputs",
    "input_count",
    "constants",
    "states",
    "counts",
    "cells",
    "fault",
];
/// What the kernel passes to each part.
const PASSED: [&str; 9] = ["row", "height", "inputs", "input_count", "constants", "states", "counts", "cells", "fault"];

/// The listing, unless the filler is too large to compile. Its first part writes the state, if there is any. The others share
/// the cells.
pub fn generate(field: Field, recording: &Recording, rows_per_input: usize) -> Option<Listing> {
    use Argument::Register;
    let Recording { tape, cell_effects, state_effects, .. } = recording;
    let has_state = !state_effects.is_empty();
    if cell_effects.len() > MAX_CALLS || (has_state && rows_per_input > MAX_ROWS_WITH_STATE) {
        return None;
    }
    let mut writer = Writer::new(field, &PASSED);
    if has_state {
        writer.part(|writer| write_calls(writer, tape, state_effects));
    }
    for effects in cell_effects.chunks(part_len(tape, cell_effects)) {
        writer.part(|writer| write_calls(writer, tape, effects));
    }
    let prologue = [
        ("parts_on", Function::Part, &[Register("points")][..]),
        ("part", Function::WordAdd, &[Register("first_part"), Register("parts_on")]),
        ("point", Function::Point, &[Register("points")]),
        ("rows_on", Function::WordMul, &[Register("point"), Register("row_step")]),
        ("row", Function::WordAdd, &[Register("first_row"), Register("rows_on")]),
    ];
    (writer.call_count() <= MAX_CALLS).then(|| writer.finish(&PARAMETERS, &prologue, MOST_REGISTERS))
}

/// How many effects each part has. A part computes again what it shares with others, so parts are made longer until that adds
/// at most half to the calls.
fn part_len(tape: &[Entry], effects: &[usize]) -> usize {
    let calls = |len| effects.chunks(len).map(|part| needed_by(tape, part).count()).sum::<usize>();
    let least = calls(effects.len());
    let mut len = PART_EFFECTS;
    while 2 * calls(len) > 3 * least {
        len *= 2;
    }
    len
}

/// The entries that the effects need, in the filler's order. There each cell is stored as it is made, so few values are live at
/// once.
fn needed_by(tape: &[Entry], effects: &[usize]) -> impl Iterator<Item = usize> + use<> {
    let mut is_needed = vec![false; tape.len()];
    effects.iter().for_each(|&effect| is_needed[effect] = true);
    for (index, entry) in tape.iter().enumerate().rev() {
        let (true, Entry::Call(_, arguments)) = (is_needed[index], entry) else { continue };
        for argument in arguments {
            if let &Argument::Result(earlier) = argument {
                is_needed[earlier] = true;
            }
        }
    }
    (0..tape.len()).filter(move |&index| is_needed[index])
}

fn write_calls(writer: &mut Writer, tape: &[Entry], effects: &[usize]) {
    let mut results = vec![Argument::Word(0); tape.len()];
    for index in needed_by(tape, effects) {
        let written = |&argument| if let Argument::Result(earlier) = argument { results[earlier] } else { argument };
        results[index] = match &tape[index] {
            Entry::Register(name) => Argument::Register(name),
            Entry::Call(function, arguments) => writer.call(*function, &Vec::from_iter(arguments.iter().map(written))),
        };
    }
}
