//! Runs one function of an arithmetic module from its PTX, for one thread. Those functions have no branches.

use std::collections::{BTreeMap, HashMap};

/// The places that the parameters take among a function's values.
const MOST_PARAMETERS: usize = 16;

/// Global memory, as 32-bit words by their address.
pub type Memory = BTreeMap<u64, u32>;

/// Its operands and its guard are places among the function's values.
struct Instruction<'a> {
    guard: Option<usize>,
    /// The parts of its name, such as `mad`, `lo`, `cc` and `u32`.
    name: Vec<&'a str>,
    operands: Vec<usize>,
}

pub struct Function<'a> {
    code: Vec<Instruction<'a>>,
    /// Its parameters, its registers and its constants.
    values: Vec<u64>,
    places: HashMap<&'a str, usize>,
}

impl<'a> Function<'a> {
    pub fn read(ptx: &'a str, symbol: &str) -> Self {
        let (_, rest) = ptx.split_once(&format!(") {symbol}(")).unwrap();
        let body = rest.split_once("\n{\n").unwrap().1.split_once("\nret;").unwrap().0;
        let mut function = Self { code: Vec::new(), values: vec![0; MOST_PARAMETERS], places: HashMap::new() };
        for statement in body.split(';').filter(|statement| !statement.contains(".reg")) {
            let words = statement.split([' ', '\n', ',', '{', '}', '[', ']']);
            let mut words = words.filter(|word| !word.is_empty()).peekable();
            let guard = words.next_if(|word| word.starts_with('@')).map(|word| function.place(&word[1..]));
            let Some(name) = words.next() else { continue };
            let operands = words.map(|word| function.place(word)).collect();
            function.code.push(Instruction { guard, name: name.split('.').collect(), operands });
        }
        function
    }

    fn place(&mut self, word: &'a str) -> usize {
        if let Some((_, index)) = word.split_once("_param_") {
            return index.parse().unwrap();
        }
        assert!(!word.contains('+'), "the interpreter does not know the offset in `{word}`");
        *self.places.entry(word).or_insert_with(|| {
            let number = word.strip_prefix("0x").map_or(word.parse(), |digits| i128::from_str_radix(digits, 16));
            self.values.push(number.unwrap_or(0) as u64);
            self.values.len() - 1
        })
    }

    /// Sets a special register, such as `%tid.x`.
    pub fn set(&mut self, register: &'a str, value: u64) {
        let place = self.place(register);
        self.values[place] = value;
    }

    pub fn call(&mut self, arguments: &[u64]) -> u64 {
        self.call_with(&mut Memory::new(), arguments)
    }

    /// A load from a word that `memory` lacks panics.
    pub fn call_with(&mut self, memory: &mut Memory, arguments: &[u64]) -> u64 {
        self.values[..arguments.len()].copy_from_slice(arguments);
        let mut carry = false;
        for instruction in &self.code {
            match instruction.guard {
                Some(guard) if self.values[guard] == 0 => {}
                _ if instruction.has("global") => instruction.access(&mut self.values, memory),
                _ => instruction.compute(&mut self.values, &mut carry),
            }
        }
        self.values[self.places["func_retval0"]]
    }
}

impl Instruction<'_> {
    fn has(&self, part: &str) -> bool {
        self.name.contains(&part)
    }

    /// The type of its sources, such as `s32`.
    fn source_type(&self) -> &str {
        self.name[self.name.len() - 1]
    }

    fn source_bits(&self) -> u32 {
        self.source_type()[1..].parse().unwrap()
    }

    fn compute(&self, values: &mut [u64], carry: &mut bool) {
        let bits = self.source_bits();
        let word = |index: usize| values[self.operands[index]];
        let unsigned = |index| i128::from(truncate(word(index), bits));
        let signed = |index| unsigned(index) << (128 - bits) >> (128 - bits);
        let number = |index| if self.source_type().starts_with('s') { signed(index) } else { unsigned(index) };
        let product = || match number(1).wrapping_mul(number(2)) {
            whole if self.has("wide") => whole,
            whole if self.has("hi") => truncate((whole >> bits) as u64, bits).into(),
            whole => truncate(whole as u64, bits).into(),
        };
        let shift = || (word(2) as u32).min(bits);
        let result = match self.name[0] {
            "mov" if self.operands.len() == 3 => {
                let whole = word(2);
                values[self.operands[0]] = truncate(whole, 32);
                values[self.operands[1]] = whole >> 32;
                return;
            }
            "ld" | "st" | "mov" | "cvt" => number(1),
            "add" => unsigned(1) + unsigned(2),
            "addc" => unsigned(1) + unsigned(2) + i128::from(*carry),
            "sub" => unsigned(1) - unsigned(2),
            "subc" => unsigned(1) - unsigned(2) - i128::from(*carry),
            "mul" => product(),
            "mad" => product() + unsigned(3),
            "madc" => product() + unsigned(3) + i128::from(*carry),
            // PTX does not define the quotient by 0, so this one is arbitrary.
            "div" => number(1).checked_div(number(2)).unwrap_or(0x5555),
            "rem" => number(1) % number(2),
            "min" => number(1).min(number(2)),
            "max" => number(1).max(number(2)),
            "shl" => unsigned(1) << shift(),
            "shr" => number(1) >> shift(),
            "shf" if self.has("l") && self.has("wrap") => (unsigned(2) << bits | unsigned(1)) << (word(3) % 32) >> bits,
            "and" => unsigned(1) & unsigned(2),
            "or" => unsigned(1) | unsigned(2),
            "xor" => unsigned(1) ^ unsigned(2),
            "setp" if self.has("eq") => (number(1) == number(2)).into(),
            "setp" if self.has("ne") => (number(1) != number(2)).into(),
            "setp" if self.has("lt") => (number(1) < number(2)).into(),
            "selp" => unsigned(if word(3) != 0 { 1 } else { 2 }),
            _ => panic!("the interpreter does not know `{}`", self.name.join(".")),
        };
        if self.has("cc") {
            *carry = result >> bits != 0;
        }
        let result_bits = match self.name[0] {
            "cvt" => self.name[1][1..].parse().unwrap(),
            _ if self.has("wide") => 2 * bits,
            _ => bits,
        };
        values[self.operands[0]] = truncate(result as u64, result_bits);
    }

    /// A load, a store or an atomic operation, on one register or a vector of them.
    fn access(&self, values: &mut [u64], memory: &mut Memory) {
        let is_load = self.name[0] == "ld";
        let (&address, registers) =
            if is_load { self.operands.split_last() } else { self.operands.split_first() }.unwrap();
        let address = values[address];
        let size = u64::from(self.source_bits() / 8);
        assert_eq!(address % (size * registers.len() as u64), 0, "`{}` is not aligned", self.name.join("."));

        for (&register, start) in registers.iter().zip((address..).step_by(size as usize)) {
            let halves = (0..size).step_by(4).map(|offset| (start + offset, 8 * offset));
            let load = || halves.clone().map(|(at, shift)| u64::from(memory[&at]) << shift).sum::<u64>();
            let stored = match self.name[0] {
                "ld" => {
                    values[register] = load();
                    continue;
                }
                "st" => values[register],
                "red" if self.has("add") => load().wrapping_add(values[register]),
                "red" if self.has("min") => load().min(values[register]),
                _ => panic!("the interpreter does not know `{}`", self.name.join(".")),
            };
            memory.extend(halves.map(|(at, shift)| (at, (stored >> shift) as u32)));
        }
    }
}

fn truncate(word: u64, bits: u32) -> u64 {
    word & u64::MAX >> (64 - bits)
}
