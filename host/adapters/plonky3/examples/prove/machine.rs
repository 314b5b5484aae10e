//! A small machine, as tables that lookups join: processors, a read-only memory, and a table of bytes.
//!
//! A processor has eight registers of 15 bits. Each step adds or multiplies two of them, or loads a word, and writes
//! the low 15 bits to a third. The prover chooses the steps, and the public value is the last result. `run.rs` makes the
//! traces.

use p3_air::{Air, AirBuilder, BaseAir, WindowAccess};
use p3_field::{Field, PrimeCharacteristicRing};
use p3_lookup::{Count, InteractionBuilder};
use p3_matrix::dense::RowMajorMatrix;

pub const REGISTERS: usize = 8;
pub const WORD_BITS: u32 = 15;

/// A processor's columns. Three choices of a register and one of an operation have a bit for each option.
const CHOICES: [usize; 3] = [REGISTERS, 2 * REGISTERS, 3 * REGISTERS];
const OPERATIONS: usize = 4 * REGISTERS;
const OPERANDS: usize = OPERATIONS + 3;
const ADDRESS: usize = OPERANDS + 2;
const CLOCK: usize = ADDRESS + 1;
/// The result and the carry, each as its low byte and twice its high bits, so that both are bytes.
const BYTES: usize = CLOCK + 1;
pub const COLUMNS: usize = BYTES + 4;

#[derive(Clone, Copy)]
pub enum Table {
    Processor,
    /// An address, its word, and how often that is loaded.
    Memory,
    /// How often each byte is looked up. The bytes are a preprocessed column.
    Bytes,
}

impl<F: Field> BaseAir<F> for Table {
    fn width(&self) -> usize {
        match self {
            Self::Processor => COLUMNS,
            Self::Memory => 3,
            Self::Bytes => 1,
        }
    }

    fn num_public_values(&self) -> usize {
        matches!(self, Self::Processor).into()
    }

    fn preprocessed_width(&self) -> usize {
        matches!(self, Self::Bytes).into()
    }

    fn preprocessed_trace(&self) -> Option<RowMajorMatrix<F>> {
        matches!(self, Self::Bytes).then(|| RowMajorMatrix::new_col((0..=255).map(F::from_u8).collect()))
    }
}

impl<AB: InteractionBuilder<F: Field>> Air<AB> for Table {
    fn eval(&self, builder: &mut AB) {
        let expressions = |row: &[AB::Var]| row.iter().map(|&cell| cell.into()).collect::<Vec<AB::Expr>>();
        let [now, next] = [builder.main().current_slice(), builder.main().next_slice()].map(expressions);
        match self {
            Self::Processor => processor(builder, &now, &next),
            Self::Memory => {
                builder.when_transition().assert_eq(next[0].clone(), now[0].clone() + AB::F::ONE);
                builder.push_interaction("memory", now[..2].to_vec(), Count::provided(-now[2].clone()));
            }
            Self::Bytes => {
                let byte = builder.preprocessed().current_slice()[0];
                builder.push_interaction("byte", [byte], Count::provided(-now[0].clone()));
            }
        }
    }
}

fn processor<AB: InteractionBuilder<F: Field>>(builder: &mut AB, now: &[AB::Expr], next: &[AB::Expr]) {
    let cell = |column: usize| now[column].clone();
    for options in
        CHOICES.map(|first| first..first + REGISTERS).into_iter().chain(std::iter::once(OPERATIONS..OPERANDS))
    {
        options.clone().for_each(|column| builder.assert_bool(cell(column)));
        builder.assert_one(options.map(cell).sum::<AB::Expr>());
    }
    for (operand, choice) in (OPERANDS..).zip(&CHOICES[..2]) {
        builder.assert_eq(cell(operand), (0..REGISTERS).map(|i| cell(choice + i) * cell(i)).sum::<AB::Expr>());
    }

    let [result, carry] = [BYTES, BYTES + 2].map(|low| cell(low) + cell(low + 1) * AB::F::from_u8(128));
    let whole = result.clone() + carry * AB::F::from_u32(1 << WORD_BITS);
    let [a, b] = [OPERANDS, OPERANDS + 1].map(cell);
    builder.when(cell(OPERATIONS)).assert_eq(whole.clone(), a.clone() + b.clone());
    builder.when(cell(OPERATIONS + 1)).assert_eq(whole, a * b);
    builder.push_interaction("memory", [cell(ADDRESS), result.clone()], Count::bounded(cell(OPERATIONS + 2), 1));
    (BYTES..COLUMNS).for_each(|column| builder.push_interaction("byte", [cell(column)], 1));

    for (i, register) in next.iter().enumerate().take(REGISTERS) {
        builder.when_first_row().assert_eq(cell(i), AB::F::from_usize(i + 1));
        builder
            .when_transition()
            .assert_eq(register.clone(), cell(i) + cell(CHOICES[2] + i) * (result.clone() - cell(i)));
    }
    builder.when_transition().assert_eq(next[CLOCK].clone(), cell(CLOCK) + AB::F::ONE);
    let last = builder.public_values()[0];
    builder.when_last_row().assert_eq(result, last);
}
