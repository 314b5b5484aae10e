//! Weighted sums of lifted columns, against the sum of every repeated row.

use common::matrices::{Plain, layouts};
use common::{assert_invalid, devices};
use hashgrove::{Device, Extension, Field, Layout};

use crate::element::{Element, column, flat};

#[test]
fn every_column_counts_in_each_row_that_repeats_it() {
    let extension = Extension::Goldilocks2;
    let cases: [&[[usize; 2]]; 3] = [&[[1, 1]], &[[256, 2], [1, 3], [256, 51]], &[[8, 7], [2, 1], [4, 2], [2, 130]]];
    for (case, shapes) in cases.into_iter().enumerate() {
        let matrices = (0..).zip(shapes).map(|(seed, &[height, width])| {
            (Plain::random(Field::Goldilocks, height, width, seed), Element::random(extension, width, seed))
        });
        let matrices = Vec::from_iter(matrices);
        let zero = Element::new(extension, &[0]);
        let sum_at = |row: usize| {
            let terms = matrices
                .iter()
                .flat_map(|(plain, weights)| plain.numbers[row % plain.height() * plain.width..].iter().zip(weights));
            terms.fold(zero, |sum, (&cell, &weight)| sum + weight * zero.number(cell))
        };
        let expected = Vec::from_iter((0..shapes.iter().map(|shape| shape[0]).max().unwrap()).map(sum_at));
        for device in devices() {
            let layouts = layouts().into_iter().skip(case).step_by(3).cycle();
            let terms = matrices
                .iter()
                .zip(layouts)
                .map(|((plain, weights), layout)| (plain.upload(&device, layout), flat(weights)));
            let terms = Vec::from_iter(terms);
            let terms = Vec::from_iter(terms.iter().map(|(matrix, weights)| (matrix, &weights[..])));
            column(&expected)
                .assert_is(&device.pipeline(|pipeline| pipeline.sum_lifted(&terms)).unwrap(), &format!("{shapes:?}"));
        }
    }
}

#[test]
fn weights_that_do_not_fit_are_refused() {
    let device = Device::cpu();
    let matrix = Plain::random(Field::Goldilocks, 2, 2, 0).upload(&device, Layout::default());
    assert_invalid(device.pipeline(|pipeline| pipeline.sum_lifted(&[(&matrix, &[1, 0])])), "the weights of matrix 0");
    assert_invalid(device.pipeline(|pipeline| pipeline.sum_lifted(&[])), "no matrix");
}
