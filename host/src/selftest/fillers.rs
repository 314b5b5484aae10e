//! Fillers, which the driver compiles at run time.

use super::checker::{Checker, noise};
use super::field::edge_words;
use crate::fill::{Builder, Felt, Fill, Filler, Multiplicities, Row, Shape, U64};
use crate::{Compiling, Data, Device, Encoding, Error, Field, Result};

const ROWS_PER_INPUT: usize = 3;
const TABLE: [u64; 5] = [u64::MAX, 1 << 32, 0, 1, 0x0123_4567_89ab_cdef];
const COUNTED: Multiplicities = Multiplicities { table: 1, column: 0, height: 16 };

/// Calls every function that a filler can. An input is two operands, and an index into [`TABLE`].
struct EveryStep;

impl Fill for EveryStep {
    type Input = [u64; 3];

    fn words(inputs: &[Self::Input]) -> Data<'_> {
        inputs.as_flattened().into()
    }

    fn shape(&self) -> Shape {
        Shape::new(1030).rows_per_input(ROWS_PER_INPUT).with_filled_padding()
    }

    fn fill<B: Builder>(&self, row: &mut Row<B>) {
        let first = row.input_u64(0);
        let (a, slot) = row.state(first);
        let b = row.input_u64(1);
        let index = row.input_u32(4);
        let entry = row.read(&TABLE, index);
        row.carry(slot, a * b + entry);

        let bits = b.low() & 127;
        let least = a.less_than(b).select(a, b);
        let own_word = U64::from(row.input_at(b.low() & 3));
        for word in [a + b, a - b, a * b, a / b, a % b, a & b, a | b, a ^ b, a << bits, a >> bits, least, own_word] {
            row.push_limbs(word, 16, 4);
        }
        row.push_bits(b >> 56, 8);
        // The kernel's first part of cells ends among these.
        row.seek(1020);
        let x = Felt::from(a);
        let y = row.input_felt(1, Encoding::Montgomery);
        for element in [x + y, x - y, x * y, y.inverse(), x.equals(y).into(), (y.number() >> 1).into()] {
            row.push(element);
        }
        row.push(row.is_padding());
        row.count(COUNTED, a.low() & 15, b.high());
    }
}

pub fn check(checker: &mut Checker, field: Field) -> Result<()> {
    let filler = Filler::new(field, EveryStep)?;
    let edges = [edge_words(field), vec![1 << 32, 1 << 63, u64::MAX]].concat();
    let pairs = edges.iter().flat_map(|&a| edges.iter().map(move |&b| [a, b]));
    let random = noise(None, 16 << 13);
    let random = random.as_chunks::<16>().0.iter().map(|&bytes| bytemuck::cast(bytes));
    let mut inputs = Vec::from_iter(pairs.chain(random).zip(0..).map(|([a, b], index)| [a, b, index % 5]));

    let counts = checker.quick_or_full(&[11][..], &[1, 43, 1024, 1025, 1 << 13]);
    for compiling in [Compiling::Never, Compiling::Always] {
        checker.choosing(
            |choices| choices.compiling = compiling,
            |checker| counts.iter().try_for_each(|&count| compare(checker, &filler, &inputs[..count], compiling)),
        )?;
    }
    inputs[7][2] = TABLE.len() as u64;
    checker.choosing(
        |choices| choices.compiling = Compiling::Always,
        |checker| compare(checker, &filler, &inputs[..11], Compiling::Always),
    )
}

/// Compares the trace and the counts, or the message about an index.
fn compare(checker: &mut Checker, filler: &Filler<[u64; 3]>, inputs: &[[u64; 3]], compiling: Compiling) -> Result<()> {
    let what = format!("a filler on {} inputs, compiling {compiling:?}", inputs.len());
    checker.compare(&what, |device: &Device| {
        let before = device.stats();
        let filled = device.pipeline(|pipeline| pipeline.fill(&filler.trace(inputs)));
        if compiling == Compiling::Always && device.stats().cpu_fills > before.cpu_fills {
            return Err(Error::Mismatch("it was left to the CPU".into()));
        }
        let filled = match filled {
            Err(Error::Invalid(message)) => return Ok(message.into_bytes()),
            filled => filled?,
        };
        let layout = filled.trace.layout();
        Ok([filled.trace.to_vec(layout)?, filled.counts[0].1.to_vec(layout)?].concat())
    })
}
