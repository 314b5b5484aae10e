//! Matrices as plain numbers: canonical, row-major and in natural order.

use hashgrove::{Device, Encoding, Field, Layout, Major, Matrix, RowOrder, Rows};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

pub const FIELDS: [Field; 3] = [Field::BabyBear, Field::KoalaBear, Field::Goldilocks];

pub fn sum(field: Field, a: u64, b: u64) -> u64 {
    ((u128::from(a) + u128::from(b)) % u128::from(field.modulus())) as u64
}

pub fn multiply(field: Field, a: u64, b: u64) -> u64 {
    (u128::from(a) * u128::from(b) % u128::from(field.modulus())) as u64
}

pub fn power(field: Field, base: u64, exponent: u64) -> u64 {
    match exponent {
        0 => 1,
        _ => multiply(field, power(field, multiply(field, base, base), exponent / 2), base.pow(exponent as u32 % 2)),
    }
}

/// Where row `row` of `height` is stored.
pub fn position(row: usize, height: usize, order: RowOrder) -> usize {
    if order == RowOrder::Natural { row } else { row.reverse_bits().unbounded_shr(usize::BITS - height.ilog2()) }
}

/// Every layout.
pub fn layouts() -> Vec<Layout> {
    let majors = [Major::Row, Major::Column].map(|major| Layout::default().major(major));
    let ordered = majors.into_iter().flat_map(|layout| [layout, layout.order(RowOrder::BitReversed)]);
    ordered.flat_map(|layout| [layout, layout.encoding(Encoding::Montgomery)]).collect()
}

#[derive(Clone, Debug, PartialEq)]
pub struct Plain {
    pub field: Field,
    pub width: usize,
    pub numbers: Vec<u64>,
}

impl Plain {
    /// Seeded elements, of which one in eight is 0 or -1.
    pub fn random(field: Field, height: usize, width: usize, seed: u64) -> Self {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let p = field.modulus();
        let number = |_| match rng.random_range(0..p) {
            any if any % 8 == 0 => any / 8 % 2 * (p - 1),
            _ => rng.random_range(0..p),
        };
        Self { field, width, numbers: (0..height * width).map(number).collect() }
    }

    pub fn height(&self) -> usize {
        self.numbers.len() / self.width
    }

    /// The bytes of this matrix in `layout`.
    pub fn stored(&self, layout: Layout) -> Vec<u8> {
        let height = self.height();
        let size = self.field.element_len();
        let factor = if layout.encoding == Encoding::Montgomery { power(self.field, 2, 8 * size as u64) } else { 1 };
        let mut bytes = vec![0; self.numbers.len() * size];
        for (i, &number) in self.numbers.iter().enumerate() {
            let row = position(i / self.width, height, layout.order);
            let column = i % self.width;
            let at = if layout.major == Major::Row { row * self.width + column } else { column * height + row };
            bytes[at * size..][..size].copy_from_slice(&multiply(self.field, number, factor).to_le_bytes()[..size]);
        }
        bytes
    }

    pub fn rows<'a>(&self, data: impl Into<hashgrove::Data<'a>>, layout: Layout) -> Rows<'a> {
        match layout.major {
            Major::Row => Rows::row_major(self.field, data, self.height(), self.width),
            Major::Column => Rows::column_major(self.field, data, self.height(), self.width),
        }
        .encoding(layout.encoding)
    }

    pub fn upload(&self, device: &Device, layout: Layout) -> Matrix {
        device.pipeline(|pipeline| pipeline.upload(self.rows(&self.stored(layout), layout), layout)).unwrap()
    }

    /// Checks the very words of `matrix`, so a word that is not reduced fails.
    #[track_caller]
    pub fn assert_is(&self, matrix: &Matrix, case: &str) {
        assert_eq!(
            (matrix.field(), matrix.height(), matrix.width()),
            (self.field, self.height(), self.width),
            "{case}"
        );
        let found = matrix.to_vec(matrix.layout()).unwrap();
        let expected = self.stored(matrix.layout());
        if found != expected {
            let at = found.iter().zip(&expected).position(|(a, b)| a != b).unwrap() / self.field.element_len();
            panic!(
                "{case}: element {at} of {matrix:?} is wrong, on the {}",
                if matrix.is_on_gpu() { "GPU" } else { "CPU" }
            );
        }
    }
}
