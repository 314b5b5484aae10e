//! Independent transforms, and the comparison of ours with them.

use hashgrove::{Device, Domain, Field, Layout, Matrix, Pipeline, Result, RowOrder};
use p3_dft::{Radix2Dit, TwoAdicSubgroupDft};
use p3_field::{PrimeField64, TwoAdicField};
use p3_matrix::dense::RowMajorMatrix;
use winter_math::fft;
use winter_math::fields::f64::BaseElement;

use crate::matrices::{Plain, multiply, power};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Oracle {
    /// The definition, in quadratic time, on Plonky3's domains.
    Quadratic,
    Plonky3,
    /// It takes 2 rows or more.
    Winterfell,
}

impl Oracle {
    pub fn domain(self, field: Field, log_size: u32, shift: u64) -> Domain {
        let domain =
            if self == Self::Winterfell { Domain::winterfell(log_size) } else { Domain::plonky3(field, log_size) };
        domain.unwrap().shifted(shift).unwrap()
    }

    pub fn evaluate(self, coefficients: &Plain, on: Domain) -> Plain {
        let mut padded = coefficients.clone();
        padded.numbers.resize(on.size() * padded.width, 0);
        self.run(&padded, on, false)
    }

    pub fn interpolate(self, values: &Plain, on: Domain) -> Plain {
        self.run(values, on, true)
    }

    fn run(self, matrix: &Plain, on: Domain, is_inverse: bool) -> Plain {
        let numbers = match (self, matrix.field) {
            (Self::Quadratic, _) => by_column(matrix, |column| quadratic(&column, on, is_inverse)),
            (Self::Winterfell, _) => by_column(matrix, |column| winterfell(column, on.shift(), is_inverse)),
            (_, Field::BabyBear) => plonky3::<p3_baby_bear::BabyBear>(matrix, on.shift(), is_inverse),
            (_, Field::KoalaBear) => plonky3::<p3_koala_bear::KoalaBear>(matrix, on.shift(), is_inverse),
            _ => plonky3::<p3_goldilocks::Goldilocks>(matrix, on.shift(), is_inverse),
        };
        Plain { numbers, ..*matrix }
    }
}

fn by_column(matrix: &Plain, transform: impl Fn(Vec<u64>) -> Vec<u64>) -> Vec<u64> {
    let column = |c| transform(matrix.numbers[c..].iter().step_by(matrix.width).copied().collect());
    let columns: Vec<_> = (0..matrix.width).map(column).collect();
    (0..matrix.numbers.len()).map(|i| columns[i % matrix.width][i / matrix.width]).collect()
}

fn quadratic(column: &[u64], on: Domain, is_inverse: bool) -> Vec<u64> {
    let field = on.field();
    let p = u128::from(on.field().modulus());
    let step = |sum: u64, x: u64, term: u64| ((u128::from(sum) * u128::from(x) + u128::from(term)) % p) as u64;
    let at = |x: u64| column.iter().rev().fold(0, |sum, &term| step(sum, x, term));
    let inverse = |x| power(field, x, field.modulus() - 2);
    let entry = |i| match is_inverse {
        false => at(multiply(field, on.shift(), power(field, on.generator(), i))),
        true => {
            let scale = inverse(multiply(field, on.size() as u64, power(field, on.shift(), i)));
            multiply(field, scale, at(inverse(power(field, on.generator(), i))))
        }
    };
    (0..on.size() as u64).map(entry).collect()
}

fn plonky3<F: TwoAdicField + PrimeField64>(matrix: &Plain, shift: u64, is_inverse: bool) -> Vec<u64> {
    let matrix = RowMajorMatrix::new(matrix.numbers.iter().map(|&x| F::from_u64(x)).collect(), matrix.width);
    let dft = Radix2Dit::default();
    let shift = F::from_u64(shift);
    let result = if is_inverse { dft.coset_idft_batch(matrix, shift) } else { dft.coset_dft_batch(matrix, shift) };
    result.values.iter().map(F::as_canonical_u64).collect()
}

fn winterfell(column: Vec<u64>, shift: u64, is_inverse: bool) -> Vec<u64> {
    let mut column = column.into_iter().map(BaseElement::new).collect::<Vec<_>>();
    let shift = BaseElement::new(shift);
    let len = column.len();
    if is_inverse {
        fft::interpolate_poly_with_offset(&mut column, &fft::get_inv_twiddles(len), shift);
    } else {
        column = fft::evaluate_poly_with_offset(&column, &fft::get_twiddles(len), shift, 1);
    }
    column.iter().map(BaseElement::as_int).collect()
}

/// A matrix and two domains, for each of the three transforms.
#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub oracle: Oracle,
    pub field: Field,
    pub log_height: u32,
    pub width: usize,
    pub log_blowup: u32,
    /// Of the domain as large as the matrix, and of the larger one.
    pub shifts: [u64; 2],
}

impl Case {
    /// Runs the transforms on each device, from each layout to the order that is paired with it.
    pub fn check(&self, devices: &[Device], layouts: &[(Layout, RowOrder)]) {
        let &Self { oracle, field, log_height, width, log_blowup, shifts } = self;
        let from = oracle.domain(field, log_height, shifts[0]);
        let to = oracle.domain(field, log_height + log_blowup, shifts[1]);
        let input = Plain::random(field, from.size(), width, shifts[0] ^ u64::from(log_height));
        let coefficients = oracle.interpolate(&input, from);
        let values = oracle.evaluate(&input, to);
        let extension = oracle.evaluate(&coefficients, to);

        type Run<'a> = &'a dyn Fn(&mut Pipeline, Matrix, RowOrder) -> Result<Matrix>;
        let transforms: [(&str, &Plain, Run); 3] = [
            ("evaluate", &values, &|pipeline, matrix, order| pipeline.evaluate(matrix, to, order)),
            ("interpolate", &coefficients, &|pipeline, matrix, order| pipeline.interpolate(matrix, from, order)),
            ("lde", &extension, &|pipeline, matrix, order| pipeline.lde(matrix, from, to, order)),
        ];
        for (device, &(layout, order)) in devices.iter().flat_map(|device| layouts.iter().map(move |l| (device, l))) {
            let mut kept = Some(input.upload(device, layout));
            // The input must survive two transforms. The third, which varies, may overwrite it.
            for turn in 0..3 {
                let (name, expected, run) = transforms[(turn + log_height as usize + width) % 3];
                let matrix = if turn < 2 { kept.clone() } else { kept.take() }.unwrap();
                let result = device.pipeline(|pipeline| run(pipeline, matrix, order)).unwrap();
                assert_eq!(result.layout(), Layout::default().order(order).encoding(layout.encoding));
                expected.assert_is(&result, &format!("{name} of {self:?} from {layout:?}"));
            }
        }
    }
}
