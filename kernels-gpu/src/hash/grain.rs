//! The Grain shift register that the Poseidon paper (ePrint 2019/458) draws round constants from.

use crate::field::FieldId;

/// An endless stream of canonical field elements.
pub struct Grain {
    /// Eighty bits, the oldest highest.
    register: u128,
    modulus: u64,
}

impl Grain {
    /// The stream for a permutation with the S-box `x^d`, eight full rounds and these parameters.
    pub fn new(field: FieldId, width: usize, partial_rounds: usize) -> Self {
        let modulus = field.modulus();
        let seed = [
            (1, 2),
            (0, 4),
            (modulus.ilog2() as usize + 1, 12),
            (width, 12),
            (8, 10),
            (partial_rounds, 10),
            ((1 << 30) - 1, 30),
        ];
        let register = seed.iter().fold(0, |register, &(value, bits)| register << bits | value as u128);
        let mut grain = Self { register, modulus };
        for _ in 0..160 {
            grain.step();
        }
        grain
    }

    fn step(&mut self) -> u64 {
        let bit = [0, 13, 23, 38, 51, 62].iter().fold(0, |bit, tap| bit ^ self.register >> (79 - tap)) & 1;
        self.register = self.register << 1 | bit;
        bit as u64
    }

    /// Of each pair of bits, the second counts if the first is set.
    fn bit(&mut self) -> u64 {
        loop {
            if let (1, bit) = (self.step(), self.step()) {
                return bit;
            }
        }
    }

    /// The next number of the modulus's length that is below it.
    pub fn element(&mut self) -> u64 {
        loop {
            let value = (0..=self.modulus.ilog2()).fold(0, |value, _| value << 1 | self.bit());
            if value < self.modulus {
                return value;
            }
        }
    }
}
