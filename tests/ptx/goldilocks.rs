//! Goldilocks on the GPU is carry chains in assembly, which the emulator replaces by plain Rust. The functions of compiled
//! constraints have those chains in straight code, so this runs their PTX on the words at which carries happen.

use std::collections::HashMap;

use hashgrove::Field;
use hashgrove_kernels::registry::modules;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

const P: u64 = Field::Goldilocks.modulus();
const WORD: u64 = u32::MAX as u64;
const EDGES: [u64; 12] = [0, 1, 2, WORD, 1 << 32, 1 << 48, 1 << 63, P / 2 + 1, P - (1 << 32), P - WORD, P - 2, P - 1];

/// An instruction's name in parts, and its operands as places among the values.
struct Instruction<'a>(Vec<&'a str>, Vec<usize>);

/// One function. Its values are its parameters, its registers and its constants.
struct Function<'a> {
    code: Vec<Instruction<'a>>,
    values: Vec<u64>,
    places: HashMap<&'a str, usize>,
}

impl<'a> Function<'a> {
    fn read(ptx: &'a str, symbol: &str) -> Self {
        let (_, rest) = ptx.split_once(&format!(") {symbol}(")).unwrap();
        let body = rest.split_once("\n{\n").unwrap().1.split_once("\nret;").unwrap().0;
        let mut function = Self { code: Vec::new(), values: vec![0; 16], places: HashMap::new() };
        for statement in body.split(';').filter(|statement| !statement.contains(".reg")) {
            let mut words = statement.split([' ', '\n', ',', '{', '}', '[', ']']).filter(|word| !word.is_empty());
            let Some(name) = words.next() else { continue };
            let operands = words.map(|word| function.place(word)).collect();
            function.code.push(Instruction(name.split('.').collect(), operands));
        }
        function
    }

    fn place(&mut self, word: &'a str) -> usize {
        if let Some((_, index)) = word.split_once("_param_") {
            return index.parse().unwrap();
        }
        *self.places.entry(word).or_insert_with(|| {
            let number = word.strip_prefix("0x").map_or(word.parse(), |digits| i64::from_str_radix(digits, 16));
            self.values.push(number.unwrap_or(0) as u64);
            self.values.len() - 1
        })
    }

    fn call(&mut self, arguments: &[u64]) -> u64 {
        self.values[..arguments.len()].copy_from_slice(arguments);
        let mut flag = 0;
        for Instruction(name, operands) in &self.code {
            let has = |part| name.contains(&part);
            let mask = if name[name.len() - 1].ends_with("64") { u64::MAX } else { WORD };
            let operand = |index: usize| i128::from(self.values[operands[index]] & mask);
            let carry = if name[0].ends_with('c') { flag } else { 0 };
            let result = match name[0] {
                "mov" if operands.len() == 3 => {
                    self.values[operands[1]] = self.values[operands[2]] >> 32;
                    continue;
                }
                "ld" | "st" | "mov" | "cvt" => operand(1),
                "add" | "addc" => operand(1) + operand(2) + carry,
                "sub" | "subc" => operand(1) - operand(2) - carry,
                "mad" | "madc" if has("hi") => ((operand(1) * operand(2)) >> 32) + operand(3) + carry,
                "mad" | "madc" => (operand(1) * operand(2)) % (1 << 32) + operand(3) + carry,
                "mul" if has("lo") => operand(1).wrapping_mul(operand(2)),
                "shl" => operand(1) << operand(2),
                "shr" => operand(1) >> operand(2),
                "and" => operand(1) & operand(2),
                "or" => operand(1) | operand(2),
                _ => panic!("this test does not know `{}`", name.join(".")),
            };
            if has("cc") {
                flag = i128::from(result >> 32 != 0);
            }
            self.values[operands[0]] = result as u64 & if has("u32") { WORD } else { mask };
        }
        self.values[self.places["func_retval0"]]
    }
}

/// The sum of the products of neighbouring words, over 2^64.
fn dot(words: &[u64]) -> u64 {
    let product = |a, b| common::matrices::multiply(Field::Goldilocks, a, b);
    let sum = words.chunks(2).map(|pair| u128::from(product(pair[0], pair[1]))).sum::<u128>() % u128::from(P);
    product(sum as u64, P - (1 << 32))
}

#[test]
fn sums_and_products_are_right_on_every_pair_of_edges() {
    let ptx = crate::text(&modules::ARITHMETIC_GOLDILOCKS);
    let [mut add, mut sub, mut mul, mut square] =
        ["field_add", "field_sub", "field_mul", "field_square"].map(|symbol| Function::read(&ptx, symbol));
    let sum = |a: u64, b: u64| ((u128::from(a) + u128::from(b)) % u128::from(P)) as u64;
    for (a, b) in EDGES.into_iter().flat_map(|a| EDGES.map(|b| (a, b))) {
        let got = [add.call(&[a, b]), sub.call(&[a, b]), mul.call(&[a, b]), square.call(&[a])];
        assert_eq!(got, [sum(a, b), sum(a, P - b), dot(&[a, b]), dot(&[a, a])], "{a:#x} and {b:#x}");
    }
}

#[test]
fn sums_of_products_are_right_on_seeded_edges() {
    let ptx = crate::text(&modules::ARITHMETIC_GOLDILOCKS);
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    for count in 2..=8 {
        let mut function = Function::read(&ptx, &format!("field_dot{count}"));
        for _ in 0..2_000 {
            let words = Vec::from_iter((0..2 * count).map(|_| EDGES[random.random_range(0..EDGES.len())]));
            assert_eq!(function.call(&words), dot(&words), "{words:x?}");
        }
    }
}

/// These products add up to `p 2^64 - 1`, so the high half is the largest element and the low half is all ones.
#[test]
fn a_sum_whose_high_half_is_the_largest_element_keeps_its_carry() {
    let words = [P - 1, P - 1, 2, 1 << 63, WORD, P - 1, P - 2, 1];
    let ptx = crate::text(&modules::ARITHMETIC_GOLDILOCKS);
    assert_eq!(Function::read(&ptx, "field_dot4").call(&words), 1 << 32);
}
