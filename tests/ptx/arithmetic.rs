//! The functions that compiled constraints and fillers call. The emulator replaces their assembly by plain Rust, so these tests
//! run their PTX, on the words at which carries happen.

use common::matrices::{multiply, power, sum};
use hashgrove::Field;
use hashgrove_kernels::abi::TILE_VECTORS;
use hashgrove_kernels::registry::modules;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::interpreter::{Function, Memory};

const HALF: u64 = u32::MAX as u64;
const WORDS: [u64; 12] = [0, 1, 2, 31, 32, 63, 64, HALF, 1 << 32, 1 << 63, 0x0123_4567_89ab_cdef, u64::MAX];
/// An address with bits in both halves.
const BASE: u64 = 0x7f00_ffff_ff00;

/// A field's module, and its arithmetic by the definition.
struct Arithmetic {
    field: Field,
    ptx: String,
    modulus: u64,
    /// The bytes of an element.
    size: u64,
    /// The Montgomery word of 1, and its inverse.
    one: u64,
    inverse: u64,
}

impl Arithmetic {
    fn all() -> [Self; 3] {
        let fields = [
            (Field::BabyBear, &modules::ARITHMETIC_BABYBEAR, 4),
            (Field::KoalaBear, &modules::ARITHMETIC_KOALABEAR, 4),
            (Field::Goldilocks, &modules::ARITHMETIC_GOLDILOCKS, 8),
        ];
        fields.map(|(field, module, size)| {
            let modulus = field.modulus();
            let one = power(field, 2, 8 * size);
            Self { field, ptx: crate::text(module), modulus, size, one, inverse: power(field, one, modulus - 2) }
        })
    }

    fn function(&self, symbol: &str) -> Function<'_> {
        Function::read(&self.ptx, symbol)
    }

    fn edges(&self) -> Vec<u64> {
        let p = self.modulus;
        let small = [0, 1, 2, 1 << 27, HALF, 1 << 32, 1 << 48, 1 << 63, p / 2].into_iter().filter(|&word| word < p);
        small.flat_map(|word| [word, (p - word) % p]).collect()
    }

    /// The sum of the products of neighbouring Montgomery words.
    fn dot(&self, words: &[u64]) -> u64 {
        let products = words.chunks(2).map(|pair| multiply(self.field, pair[0], pair[1]));
        multiply(self.field, products.fold(0, |total, product| sum(self.field, total, product)), self.inverse)
    }
}

fn pairs(words: &[u64]) -> impl Iterator<Item = (u64, u64)> {
    words.iter().flat_map(|&a| words.iter().map(move |&b| (a, b)))
}

/// Memory that has only this word, of `size` bytes.
fn holding(address: u64, word: u64, size: u64) -> Memory {
    (0..size).step_by(4).map(|offset| (address + offset, (word >> (8 * offset)) as u32)).collect()
}

#[test]
fn sums_and_products_are_right_on_every_pair_of_edges() {
    for it in Arithmetic::all() {
        let [mut add, mut sub, mut mul, mut square] =
            ["field_add", "field_sub", "field_mul", "field_square"].map(|symbol| it.function(symbol));
        for (a, b) in pairs(&it.edges()) {
            let got = [add.call(&[a, b]), sub.call(&[a, b]), mul.call(&[a, b]), square.call(&[a])];
            let expected = [sum(it.field, a, b), sum(it.field, a, it.modulus - b), it.dot(&[a, b]), it.dot(&[a, a])];
            assert_eq!(got, expected, "{}: {a:#x} and {b:#x}", it.field);
        }
    }
}

/// A product is put together from those of the halves, so its carries depend on each half.
#[test]
fn products_in_goldilocks_are_right_on_every_pair_of_edges_of_the_halves() {
    let [.., it] = Arithmetic::all();
    let halves = [0, 1, 2, 0xffff, 1 << 16, 0x5555_5555, HALF / 2, 1 << 31, (1 << 31) + 1, 0xb504_f334, HALF - 1, HALF];
    let words = Vec::from_iter(pairs(&halves).map(|(low, high)| high << 32 | low).filter(|&word| word < it.modulus));
    let [mut mul, mut square] = ["field_mul", "field_square"].map(|symbol| it.function(symbol));
    for (a, b) in pairs(&words) {
        let product = mul.call(&[a, b]);
        assert_eq!(product, it.dot(&[a, b]), "{a:#x} and {b:#x}");
        assert_eq!(square.call(&[product]), it.dot(&[product, product]), "{product:#x}");
    }
}

#[test]
fn sums_of_products_are_right_on_seeded_edges() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    for it in Arithmetic::all() {
        let edges = it.edges();
        for count in 2..=8 {
            let mut function = it.function(&format!("field_dot{count}"));
            for _ in 0..2_000 {
                let words = Vec::from_iter((0..2 * count).map(|_| edges[random.random_range(0..edges.len())]));
                assert_eq!(function.call(&words), it.dot(&words), "{}: {words:x?}", it.field);
            }
        }
    }
}

/// These products add up to `p 2^64 - 1`, so the high half is the largest element and the low half is all ones.
#[test]
fn a_sum_whose_high_half_is_the_largest_element_keeps_its_carry() {
    let [.., goldilocks] = Arithmetic::all();
    let p = goldilocks.modulus;
    let words = [p - 1, p - 1, 2, 1 << 63, HALF, p - 1, p - 2, 1];
    assert_eq!(goldilocks.function("field_dot4").call(&words), 1 << 32);
}

#[test]
fn numbers_and_bits_become_elements_and_back() {
    for it in Arithmetic::all() {
        let [mut decode, mut canonical, mut bit] =
            ["field_decode", "field_canonical", "field_bit"].map(|symbol| it.function(symbol));
        let largest = u64::MAX >> (64 - 8 * it.size);
        for number in it.edges().into_iter().chain([it.modulus, it.modulus + 1, largest]) {
            let element = multiply(it.field, number % it.modulus, it.one);
            assert_eq!(decode.call(&[number]), element, "{}: {number:#x}", it.field);
            assert_eq!(canonical.call(&[element]), number % it.modulus, "{}: {number:#x}", it.field);
        }
        for (word, index) in WORDS.into_iter().flat_map(|word| (0..64).map(move |index| (word, index))) {
            assert_eq!(
                bit.call(&[word, index]),
                (word >> index & 1) * it.one,
                "{}: bit {index} of {word:#x}",
                it.field
            );
        }
    }
}

#[test]
fn operations_on_words_are_those_of_rust() {
    type Operation = fn(u64, u64) -> u64;
    let operations: [(&str, Operation); 11] = [
        ("word_add", u64::wrapping_add),
        ("word_sub", u64::wrapping_sub),
        ("word_mul", u64::wrapping_mul),
        ("word_div", |a, b| a.checked_div(b).unwrap_or(u64::MAX)),
        ("word_and", |a, b| a & b),
        ("word_or", |a, b| a | b),
        ("word_xor", |a, b| a ^ b),
        ("word_shift_left", |a, bits| a.unbounded_shl(bits as u32)),
        ("word_shift_right", |a, bits| a.unbounded_shr(bits as u32)),
        ("word_less", |a, b| (a < b).into()),
        ("word_equal", |a, b| (a == b).into()),
    ];
    for it in Arithmetic::all() {
        for (symbol, operation) in operations {
            let mut function = it.function(symbol);
            for (a, b) in pairs(&WORDS) {
                assert_eq!(function.call(&[a, b]), operation(a, b), "{}: {symbol} of {a:#x} and {b:#x}", it.field);
            }
        }
        let mut select = it.function("word_select");
        for (condition, a) in pairs(&WORDS) {
            assert_eq!(select.call(&[condition, a, !a]), if condition != 0 { a } else { !a });
        }
    }
}

#[test]
fn each_part_has_a_thread_for_each_point() {
    const THREADS: u64 = 96;
    for it in Arithmetic::all() {
        let mut functions = ["this_part", "this_point"].map(|symbol| it.function(symbol));
        for points in [1, THREADS - 1, THREADS, THREADS + 1, 1 << 31] {
            let blocks = points.div_ceil(THREADS);
            for (part, point) in [0, 1, 5].into_iter().flat_map(|part| [(part, 0), (part, points - 1)]) {
                let got = functions.each_mut().map(|function| {
                    function.set("%ntid.x", THREADS);
                    function.set("%ctaid.x", part * blocks + point / THREADS);
                    function.set("%tid.x", point % THREADS);
                    function.call(&[points])
                });
                assert_eq!(got, [part, point], "{}: {points} points", it.field);
            }
        }
    }
}

#[test]
fn loads_and_stores_touch_only_their_own_word() {
    const WORD: u64 = 0x0123_4567_79ab_cdef;
    // The offsets pass 4 GiB.
    const INDEX: u64 = (1 << 31) + 3;
    for it in Arithmetic::all() {
        let element = WORD % it.modulus;
        let load = |symbol, mut memory, index| it.function(symbol).call_with(&mut memory, &[BASE, index]);
        assert_eq!(load("load_half", holding(BASE + 4 * INDEX, WORD, 4), INDEX), WORD & HALF);
        assert_eq!(load("load_word", holding(BASE + 8 * INDEX, WORD, 8), INDEX), WORD);
        assert_eq!(load("load_element", holding(BASE + 8 * INDEX, element, it.size), 8 * INDEX), element);

        let stored = |symbol, arguments: &[u64]| {
            let mut memory = Memory::new();
            it.function(symbol).call_with(&mut memory, arguments);
            memory
        };
        assert_eq!(stored("store_word", &[BASE, INDEX, WORD]), holding(BASE + 8 * INDEX, WORD, 8));
        assert_eq!(stored("store_element", &[BASE, 8 * INDEX, element]), holding(BASE + 8 * INDEX, element, it.size));
        assert_eq!(stored("store_cell", &[BASE, 64, INDEX, element]), holding(BASE + 64 * INDEX, element, it.size));

        let column_bytes = 16 * u64::from(TILE_VECTORS);
        let points_in_tile = column_bytes / it.size;
        let first_column = it.function("first_column").call(&[BASE, 2633, 4000 * points_in_tile + 5]);
        assert_eq!(first_column, BASE + 4000 * 2633 * column_bytes + 5 * it.size);
    }
}

#[test]
fn counts_add_up_and_the_lowest_fault_stays() {
    for it in Arithmetic::all() {
        let mut count = it.function("add_to_count");
        let mut counts = holding(BASE + 8 * 7, HALF, 8);
        count.call_with(&mut counts, &[BASE, 7, 1]);
        count.call_with(&mut counts, &[BASE, 7, 1 << 32]);
        // This entry is not in the memory, so an amount of 0 must leave it alone.
        count.call_with(&mut counts, &[BASE, 8, 0]);
        assert_eq!(counts, holding(BASE + 8 * 7, 1 << 33, 8));

        let mut report = it.function("report_unless");
        let mut fault = holding(BASE, u64::MAX, 8);
        for (row, condition) in [(9, 0), (2, 1), (3, 1 << 32), (5, 0), (7, 0)] {
            report.call_with(&mut fault, &[BASE, row, condition]);
        }
        assert_eq!(fault, holding(BASE, 5, 8));
    }
}
