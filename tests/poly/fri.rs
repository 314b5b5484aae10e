//! Evaluation at a point, reduced openings, folding and gathering, against their definitions on coefficients.

use hashgrove::{Device, Domain, Extension, Field, Hash, Layout, Opening, Result};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::element::{Element, column, extensions, flat};
use common::matrices::{Plain, layouts, position, power};
use common::{assert_invalid, devices};

fn coset(extension: Extension, log_size: u32) -> Domain {
    Domain::plonky3(extension.field(), log_size).unwrap().shifted(5).unwrap()
}

/// The value at `x` of the polynomial whose coefficients are each column.
fn values_at(coefficients: &Plain, x: Element) -> Vec<Element> {
    let column = |c| coefficients.numbers[c..].iter().step_by(coefficients.width).map(|&number| x.number(number));
    (0..coefficients.width).map(|c| x.horner(column(c))).collect()
}

/// Points that are in no domain.
fn outside(extension: Extension, count: usize, seed: u64) -> Vec<Element> {
    let lift = |x: Element| x + Element::new(extension, &[0, 12_345]);
    Element::random(extension, count, seed).into_iter().map(lift).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Default::default() })]

    #[test]
    fn values_at_points_equal_horners(
        extension in select(extensions()),
        log_height in 0..=11u32,
        shapes in prop::collection::vec((select(vec![1, 2, 3, 8, 33]), select(layouts())), 1..4),
        count in 1..=3usize,
        seed: u64,
    ) {
        let on = coset(extension, log_height);
        let points = outside(extension, count, seed);
        let polynomials: Vec<_> = shapes.iter().map(|&(width, _)| Plain::random(on.field(), on.size(), width, seed)).collect();
        let at_points = |polynomials| points.iter().flat_map(|&z| flat(&values_at(polynomials, z))).collect();
        let expected: Vec<Vec<_>> = polynomials.iter().map(at_points).collect();
        for device in devices() {
            let values = device.pipeline(|pipeline| {
                let mut matrices = Vec::new();
                for (plain, &(_, layout)) in polynomials.iter().zip(&shapes) {
                    let values = pipeline.evaluate(plain.upload(&device, layout), on, layout.order)?;
                    matrices.push(pipeline.rearrange(values, layout)?);
                }
                let values = pipeline.evaluate_at(&Vec::from_iter(&matrices), on, extension, &flat(&points))?;
                pipeline.wait(values)
            });
            prop_assert_eq!(&values.unwrap(), &expected);
        }
    }

    #[test]
    fn reduced_openings_equal_their_formula(
        extension in select(extensions()),
        log_height in 0..=5u32,
        shapes in prop::collection::vec((select(vec![1, 4, 8, 9, 16, 17, 70, 300]), select(layouts()), 1..8usize), 1..4),
        seed: u64,
    ) {
        let on = coset(extension, log_height);
        let points = outside(extension, 3, seed);
        let xs: Vec<_> = (0..on.size()).map(|row| Element::point(extension, on, row)).collect();
        let mut expected = vec![xs[0].number(0); on.size()];
        let mut inputs = Vec::new();
        for (i, &(width, layout, chosen)) in shapes.iter().enumerate() {
            let random = |count, salt| Element::random(extension, count, seed ^ (16 * i + salt) as u64);
            let plain = Plain::random(on.field(), on.size(), width, seed);
            let weights = random(width, 8);
            let mut claims = Vec::new();
            for j in (0..3).filter(|j| chosen >> j & 1 == 1) {
                let values = random(width, 1 + j);
                let factor = random(1, 4 + j);
                for ((sum, &x), row) in expected.iter_mut().zip(&xs).zip(plain.numbers.chunks(width)) {
                    let numerator = (0..width).fold(x.number(0), |sum, c| sum + weights[c] * (x.number(row[c]) - values[c]));
                    *sum = *sum + factor[0] * numerator * (x - points[j]).inverse();
                }
                claims.push([flat(&[points[j]]), flat(&values), flat(&factor)]);
            }
            inputs.push((plain, layout, flat(&weights), claims));
        }
        for device in devices() {
            let matrices: Vec<_> = inputs.iter().map(|(plain, layout, ..)| plain.upload(&device, *layout)).collect();
            let openings = matrices.iter().zip(&inputs).map(|(matrix, (.., weights, claims))| {
                claims.iter().fold(Opening::new(matrix, weights), |opening, [z, values, factor]| opening.at(z, values, factor))
            });
            let reduced = device.pipeline(|pipeline| pipeline.reduce_openings(&Vec::from_iter(openings), on, extension));
            column(&expected).assert_is(&reduced.unwrap(), "reduced");
        }
    }

    #[test]
    fn folding_combines_neighbouring_coefficients(
        extension in select(extensions()),
        (log_arity, log_left) in (1..=5u32, 0..=2u32),
        (layout, added) in (select(layouts()), prop::option::of(select(layouts()))),
        seed: u64,
    ) {
        let on = coset(extension, log_arity + log_left);
        let arity = 1usize << log_arity;
        let coefficients = Element::random(extension, on.size(), seed);
        let scalars = Element::random(extension, 2, !seed);
        let folded: Vec<_> = coefficients.chunks(arity).map(|run| scalars[0].horner(run.iter().copied())).collect();
        let xs = || (0..on.size()).map(|row| Element::point(extension, on, row));
        let values: Vec<_> = xs().map(|x| x.horner(coefficients.iter().copied())).collect();
        let addend = Element::random(extension, folded.len(), seed ^ 1);
        let factor = if added.is_some() { scalars[1] } else { scalars[1].number(0) };
        let expected: Vec<_> = xs().zip(&addend).map(|(x, &a)| x.pow(arity).horner(folded.iter().copied()) + a * factor).collect();
        for device in devices() {
            let values = column(&values).upload(&device, layout);
            let addend = added.map(|it| column(&addend).upload(&device, it));
            let beta = flat(&scalars[..1]);
            let factor = flat(&scalars[1..]);
            let plus = addend.as_ref().map(|addend| (addend, &factor[..]));
            let result = device.pipeline(|pipeline| pipeline.fold(&values, on, extension, log_arity, &beta, plus));
            column(&expected).assert_is(&result.unwrap(), "folded");
        }
    }
}

#[test]
fn gathering_gives_stored_rows_and_the_nodes_of_the_tree() -> Result<()> {
    let indices = [15, 0, 6, 6];
    let positions = [(0, 15), (4, 0), (2, 1), (0, 15)];
    for (device, field) in
        devices().into_iter().flat_map(|device| common::matrices::FIELDS.map(|field| (device.clone(), field)))
    {
        let plain = Plain::random(field, 16, 7, 3);
        for layout in layouts() {
            let matrix = plain.upload(&device, layout);
            let tree = device.commit_matrices(Hash::SHA1, &[matrix.rows()])?;
            let (answer, nothing) = device.pipeline(|pipeline| {
                let answer = pipeline.gather(&[(&matrix, &indices), (&matrix, &[])], &[(&tree, &positions)])?;
                let nothing = pipeline.gather(&[], &[])?;
                Ok((pipeline.wait(answer)?, pipeline.wait(nothing)?))
            })?;
            let rows = indices.map(|index| &plain.numbers[7 * position(index, 16, layout.order)..][..7]).concat();
            assert_eq!((answer.rows, answer.nodes), (vec![rows, vec![]], vec![tree.nodes(&positions)?]));
            assert!(nothing.rows.is_empty() && nothing.nodes.is_empty());
        }
    }
    Ok(())
}

#[test]
fn bad_arguments_are_named_and_the_pipeline_goes_on() -> Result<()> {
    let extension = Extension::Goldilocks2;
    let field = Field::Goldilocks;
    let one = &[1, 0][..];
    let on = coset(extension, 3);
    let matrix = Plain::random(field, 8, 2, 0).upload(&Device::cpu(), Layout::default());
    let on_domain = [common::matrices::multiply(field, 5, power(field, on.generator(), 3)), 0];
    let tree = Device::cpu().commit_matrices(Hash::BLAKE3, &[matrix.rows()])?;
    Device::cpu().pipeline(|pipeline| {
        let mut evaluate =
            |on, extension, points: &[u64]| pipeline.evaluate_at(&[&matrix], on, extension, points).map(drop);
        assert_invalid(evaluate(on, extension, &on_domain), "is one of the 8 points");
        assert_invalid(evaluate(on, extension, &[1, 2, 3]), "there are 3 numbers");
        assert_invalid(evaluate(on, extension, &[]), "no point");
        assert_invalid(evaluate(on, extension, &[u64::MAX, 0]), "no Goldilocks element");
        assert_invalid(evaluate(coset(extension, 4), extension, one), "8 rows, but the domain has 16");
        assert_invalid(evaluate(on, Extension::BabyBear4, &[0; 4]), "does not extend Goldilocks");

        let mut reduce = |opening| pipeline.reduce_openings(&[opening], on, extension);
        assert_invalid(reduce(Opening::new(&matrix, &[0; 4])), "opening 0 has no point");
        assert_invalid(reduce(Opening::new(&matrix, one).at(one, &[0; 4], one)), "the weights of opening 0");
        assert_invalid(reduce(Opening::new(&matrix, &[0; 4]).at(&on_domain, &[0; 4], one)), "is one of the 8 points");

        assert_invalid(pipeline.fold(&matrix, on, extension, 0, one, None), "cannot be folded by 2^0");
        assert_invalid(pipeline.fold(&matrix, on, extension, 4, one, None), "cannot be folded by 2^4");
        assert_invalid(pipeline.fold(&matrix, on, Extension::WinterfellCubic, 1, &[0; 3], None), "has 2 columns");
        assert_invalid(pipeline.fold(&matrix, on, extension, 1, one, Some((&matrix, one))), "the domain has 4");

        assert_invalid(pipeline.gather(&[(&matrix, &[8])], &[]), "no row 8 in matrix 0");
        assert_invalid(pipeline.gather(&[], &[(&tree, &[(1, 4)])]), "no node 4 at level 1");
        pipeline.fold(&matrix, on, extension, 3, one, None).map(drop)
    })
}
