//! Arguments of compiled constraints and fillers. The host writes their kernels at run time, as calls to [`Function`]s.

mod compute;

use super::arguments;

/// The most products that one call sums.
pub const MAX_PRODUCTS: usize = 8;

arguments! {
    /// Runs a program that is cut into *parts*, a point a thread. The blocks of one part are adjacent, so that an SM runs
    /// one part at a time and its instruction cache holds it. The addresses are those of the interpreter's spans.
    CompiledArgs = "run" {
        /// The cells, in tiles.
        tiles: u64,
        /// For each tile, a column for each coefficient of each group's result.
        sums: u64,
        /// The weight of each folded result.
        weights: u64,
        /// The scalars.
        scalars: u64,
        /// The points in the band.
        points: u64,
    }

    /// Runs some parts of a filler, with the blocks of each part adjacent. Its thread `i` has the row `first_row + i * row_step`.
    FillArgs = "run" {
        /// The part of the first blocks. If the filler has state, part 0 writes only that of the next row.
        first_part: u64,
        /// The number of a part's threads that have a row.
        points: u64,
        /// The row of thread 0.
        first_row: u64,
        /// The rows from one thread to the next.
        row_step: u64,
        /// The rows of the trace, with its padding.
        height: u64,
        /// The inputs, and then zeros for the padding rows.
        inputs: u64,
        /// The number of inputs.
        input_count: u64,
        /// The constant tables, back to back.
        constants: u64,
        /// A column of `u64` for each word of state.
        states: u64,
        /// A `u64` for each entry of each lookup table.
        counts: u64,
        /// The trace, column-major.
        cells: u64,
        /// A `u64` that is lowered to each row with an index out of range.
        fault: u64,
    }
}

/// Calls the macro `$then` with every function, in the form `Variant = symbol(arguments);`.
macro_rules! with_functions {
    ($then:ident) => {
        $then! {
            /// The part of the program that this block runs, given the number of points.
            Part = this_part(points);
            /// This thread's point, given their number. It may lie past the last.
            Point = this_point(points);
            /// The address of a point's element in the first column, given the tiles, their width and the point.
            FirstColumn = first_column(tiles width point);
            /// The element at an address plus an offset in bytes. No thread writes it.
            Load = load_element(address offset);
            /// Stores an element at an address plus an offset, and gives 0.
            Store = store_element(address offset element);
            /// `a + b`.
            Add = field_add(a b);
            /// `a - b`.
            Sub = field_sub(a b);
            /// `a * a`.
            Square = field_square(a);
            /// `a * b`.
            Mul = field_mul(a b);
            /// `a * b + c * d`, with one reduction.
            Dot2 = field_dot2(a b c d);
            /// The same for three products.
            Dot3 = field_dot3(a b c d e f);
            /// For four.
            Dot4 = field_dot4(a b c d e f g h);
            /// For five.
            Dot5 = field_dot5(a b c d e f g h i j);
            /// For six.
            Dot6 = field_dot6(a b c d e f g h i j k l);
            /// For seven.
            Dot7 = field_dot7(a b c d e f g h i j k l m n);
            /// For eight.
            Dot8 = field_dot8(a b c d e f g h i j k l m n o p);
            /// The element that is congruent to a number of the size of an element.
            Decode = field_decode(number);
            /// An element as a number below the modulus.
            Canonical = field_canonical(a);
            /// The element 0 or 1, for one of the 64 bits of a word.
            Bit = field_bit(word index);
            /// The wrapping sum of two words.
            WordAdd = word_add(a b);
            /// Their wrapping difference.
            WordSub = word_sub(a b);
            /// Their wrapping product.
            WordMul = word_mul(a b);
            /// Their quotient, or all ones if `b` is 0.
            WordDiv = word_div(a b);
            /// `a & b`.
            And = word_and(a b);
            /// `a | b`.
            Or = word_or(a b);
            /// `a ^ b`.
            Xor = word_xor(a b);
            /// `a << bits`, which is 0 from 64 bits on. Only the low half of `bits` counts.
            ShiftLeft = word_shift_left(a bits);
            /// The same for `a >> bits`.
            ShiftRight = word_shift_right(a bits);
            /// 1 if `a < b`, and otherwise 0.
            Less = word_less(a b);
            /// 1 if `a == b`, and otherwise 0.
            Equal = word_equal(a b);
            /// `a` unless the condition is 0, and then `b`.
            Select = word_select(condition a b);
            /// An entry of an array of `u32`. No thread writes it.
            LoadHalf = load_half(address index);
            /// The same for an array of `u64`.
            LoadWord = load_word(address index);
            /// Stores an entry of an array of `u64`, and gives 0.
            StoreWord = store_word(address index word);
            /// Stores an element in a column, given its address in column 0 and the bytes of a column. It gives 0.
            StoreCell = store_cell(address stride column element);
            /// Adds to an entry of an array of `u64` atomically, and gives 0.
            Count = add_to_count(address index amount);
            /// Lowers the `u64` at an address to `row` atomically, unless the condition holds. It gives 0.
            Report = report_unless(address row condition);
        }
    };
}
#[allow(unused_imports, reason = "only the kernels use it, and the host may be built without them")]
pub(crate) use with_functions;

macro_rules! declare {
    ($($(#[$doc:meta])* $function:ident = $symbol:ident($($argument:ident)*);)*) => {
        /// A function that a compiled program calls.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Function {
            $($(#[$doc])* $function,)*
        }

        impl Function {
            /// Each function, with its symbol in the PTX.
            pub const SYMBOLS: &[(Self, &str)] = &[$((Self::$function, stringify!($symbol)),)*];
        }
    };
}
with_functions!(declare);

impl Function {
    /// The functions that sum from 1 to [`MAX_PRODUCTS`] products.
    pub const DOTS: [Self; MAX_PRODUCTS] =
        [Self::Mul, Self::Dot2, Self::Dot3, Self::Dot4, Self::Dot5, Self::Dot6, Self::Dot7, Self::Dot8];
}
