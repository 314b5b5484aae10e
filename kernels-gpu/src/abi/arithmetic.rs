//! Arguments of a compiled constraint program. The host writes its kernel at run time, as calls to [`Function`]s.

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
