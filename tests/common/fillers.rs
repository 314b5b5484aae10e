//! Fillers for the tests, and their traces in plain numbers.

use hashgrove::fill::{Builder, Felt, Fill, Multiplicities, Row, Shape, U32, U64};
use hashgrove::{Data, Encoding, Field};

use crate::matrices::{Plain, multiply, power, sum};

/// Writes the result of every operator on two words.
pub struct Operators;

/// Given pairs of an expression in a filler and the same in plain Rust, writes both the filler and its model.
macro_rules! operators {
    (|$a:ident, $b:ident, $c:ident, $d:ident, $x:ident, $y:ident, $field:ident| $($ours:expr => $plain:expr,)*) => {
        impl Operators {
            fn results<B: Builder>([$a, $b]: [U64<B>; 2]) -> Vec<U64<B>> {
                let [$c, $d] = [$a.low(), $b.high()];
                let [$x, $y] = [$a, $b].map(Felt::from);
                vec![$($ours.into()),*]
            }

            fn plain_results($field: Field, [$a, $b]: [u64; 2]) -> Vec<u64> {
                let [$c, $d] = [$a as u32, ($b >> 32) as u32];
                let [$x, $y] = [$a, $b].map(|word| word % $field.modulus());
                vec![$($plain.into()),*]
            }
        }

        const RESULTS: usize = [$(stringify!($ours)),*].len();
    };
}

operators! { |a, b, c, d, x, y, field|
    a + b => a.wrapping_add(b),
    a - b => a.wrapping_sub(b),
    a * b => a.wrapping_mul(b),
    a / b => a.checked_div(b).unwrap_or(u64::MAX),
    a % b => a.checked_rem(b).unwrap_or(a),
    a & !b | b ^ 5 => a & !b | b ^ 5,
    a << d => a.unbounded_shl(d),
    a >> (c & 127) => a.unbounded_shr(c & 127),
    a.rotate_left(d) => a.rotate_left(d),
    b.rotate_right(c) => b.rotate_right(c),
    a.less_than(b).select(a, b) => a.min(b),
    a.equals(b) | a.bit(63) => a == b || a >> 63 == 1,
    c + d => c.wrapping_add(d),
    c - d => c.wrapping_sub(d),
    c * d => c.wrapping_mul(d),
    c / d => c.checked_div(d).unwrap_or(u32::MAX),
    c % d => c.checked_rem(d).unwrap_or(c),
    !c ^ d => !c ^ d,
    c << (d & 63) => c.unbounded_shl(d & 63),
    c >> d => c.unbounded_shr(d),
    c.rotate_left(d) => c.rotate_left(d),
    d.rotate_right(7) => d.rotate_right(7),
    !c.less_than(d) & !c.equals(1) => c >= d && c != 1,
    (x + y).number() => sum(field, x, y),
    (-x - y).number() => sum(field, field.modulus() - x, field.modulus() - y),
    (x * y * Felt::constant(u64::MAX)).number() => multiply(field, multiply(field, x, y), u64::MAX),
    (x.inverse() * x).number() => x != 0,
    y.pow(11).number() => power(field, y, 11),
    x.equals(y).select(x, Felt::from(d)).number() => if x == y { x } else { u64::from(d) % field.modulus() },
}

impl Operators {
    /// Four limbs for each result, the bits of the first word and one more, an element, and a cell that is never written.
    const WIDTH: usize = 4 * RESULTS + 65 + 2;

    pub fn trace(field: Field, inputs: &[[u64; 2]]) -> Plain {
        let size = field.element_len() as u64;
        let from_montgomery = power(field, power(field, 2, 8 * size), field.modulus() - 2);
        let mut numbers = Vec::new();
        for &input in inputs {
            let results = Self::plain_results(field, input);
            numbers
                .extend(results.into_iter().flat_map(|result| [0, 16, 32, 48].map(|shift| result >> shift & 0xffff)));
            numbers.extend((0..65).map(|bit| input[0].unbounded_shr(bit) & 1));
            numbers.extend([multiply(field, input[0] & u64::MAX >> (64 - 8 * size), from_montgomery), 0]);
        }
        numbers.resize(inputs.len().next_power_of_two() * Self::WIDTH, 0);
        Plain { field, width: Self::WIDTH, numbers }
    }
}

impl Fill for Operators {
    type Input = [u64; 2];

    fn words(inputs: &[Self::Input]) -> Data<'_> {
        inputs.as_flattened().into()
    }

    fn shape(&self) -> Shape {
        Shape::new(Self::WIDTH)
    }

    fn fill<B: Builder>(&self, row: &mut Row<B>) {
        let input = [row.input_u64(0), row.input_u64(1)];
        // The later value of a cell counts.
        row.set(1, 99);
        row.seek(0);
        Self::results(input).into_iter().for_each(|result| row.push_limbs(result, 16, 4));
        row.push_bits(input[0], 65);
        let element = row.input_felt(0, Encoding::Montgomery);
        row.push(element);
    }
}

/// Walks through a table for three rows, from the place that the input names, and counts each place that it visits.
pub struct Walk(pub Shape);

impl Walk {
    pub const SHAPE: Shape = Shape::new(7).rows_per_input(3);
    pub const NEXT: [u64; 8] = [3, 0, 5, 6, 4, 7, 1, 2];
    pub const VISITS: Multiplicities = Multiplicities { table: 1, column: 0, height: 8 };

    /// The trace of this height and the counts. An input is a place, and which of its own words to count for each visit.
    pub fn trace(field: Field, inputs: &[[u32; 3]], height: usize, fills_padding: bool) -> [Plain; 2] {
        let mut numbers = Vec::new();
        let mut counts = vec![0; 8];
        let mut place = 0;
        for index in 0..if fills_padding { height } else { 3 * inputs.len() } {
            let input = inputs.get(index / 3).unwrap_or(&[0; 3]);
            let step = index % 3;
            place = if step == 0 { input[0].into() } else { Self::NEXT[place as usize] };
            counts[place as usize] = sum(field, counts[place as usize], input[input[1] as usize].into());
            let is_padding = usize::from(index / 3 >= inputs.len());
            numbers.extend([index, height, index / 3, step, is_padding].map(|number| number as u64));
            numbers.extend([place, input[0].into()]);
        }
        numbers.resize(7 * height, 0);
        [Plain { field, width: 7, numbers }, Plain { field, width: 1, numbers: counts }]
    }
}

impl Fill for Walk {
    type Input = [u32; 3];

    fn words(inputs: &[Self::Input]) -> Data<'_> {
        inputs.as_flattened().into()
    }

    fn shape(&self) -> Shape {
        self.0
    }

    fn fill<B: Builder>(&self, row: &mut Row<B>) {
        let start = row.input_u32(0);
        let (place, slot) = row.state(start);
        // This is never carried, so it keeps the value of the first row.
        let (kept, _) = row.state(Felt::from(start + row.step()));
        let next = row.read(&Self::NEXT, place);
        row.carry(slot, next.low());
        let which = row.input_u32(1);
        let amount = row.input_at(which);
        row.count(Self::VISITS, place, amount);
        for cell in [row.index(), row.height(), row.input_index(), row.step(), U32::from(row.is_padding()), place] {
            row.push(cell);
        }
        row.push(kept);
    }
}

/// Seeded inputs for [`Walk`].
pub fn walks(count: usize) -> Vec<[u32; 3]> {
    let bytes = crate::random_bytes(count as u64, 4 * count);
    let walk = |&word: &[u8; 4]| [u32::from(word[0] % 8), u32::from(word[1] % 3), u32::from_le_bytes(word)];
    bytes.as_chunks().0.iter().map(walk).collect()
}
