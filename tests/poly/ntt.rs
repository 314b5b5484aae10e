//! The NTT, its inverse and the LDE. `tests/gpu` repeats the comparisons at every size up to 2^24.

use hashgrove::{Device, Domain, Field, Layout, Result, RowOrder};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use common::matrices::{FIELDS, Plain, layouts, power};
use common::transforms::{Case, Oracle};
use common::{assert_invalid, devices};

const ORDERS: [RowOrder; 2] = [RowOrder::Natural, RowOrder::BitReversed];

/// The path that needs no rearrangement.
fn direct() -> [(Layout, RowOrder); 1] {
    [(Layout::default(), RowOrder::BitReversed)]
}

#[test]
fn every_layout_and_shift_equals_the_definition() {
    let all: Vec<_> = layouts().into_iter().flat_map(|layout| ORDERS.map(|order| (layout, order))).collect();
    for (field, log_height) in FIELDS.into_iter().flat_map(|field| (0..=7).map(move |log| (field, log))) {
        for (log_blowup, shifts) in [(0, [1, 1]), (1, [1, 7]), (0, [5, field.modulus() - 1]), (2, [3, 1])] {
            Case { oracle: Oracle::Quadratic, field, log_height, width: 2, log_blowup, shifts }.check(&devices(), &all);
        }
    }
}

#[test]
fn every_plan_of_up_to_two_passes_equals_plonky3() {
    for (field, log_height) in FIELDS.into_iter().flat_map(|field| (0..=14).map(move |log| (field, log))) {
        for (width, log_blowup, shifts) in [(1, 0, [1, 1]), (if log_height < 12 { 3 } else { 1 }, 1, [2, 31])] {
            Case { oracle: Oracle::Plonky3, field, log_height, width, log_blowup, shifts }.check(&devices(), &direct());
        }
    }
}

/// In Goldilocks this is three passes, and in BabyBear two of the largest tiles.
#[test]
fn a_tall_column_equals_plonky3() {
    for field in [Field::Goldilocks, Field::BabyBear] {
        let case = Case { oracle: Oracle::Plonky3, field, log_height: 17, width: 1, log_blowup: 0, shifts: [1, 7] };
        case.check(&devices(), &direct());
    }
}

#[test]
fn every_height_equals_winterfell() {
    for (log_height, shifts) in (1..=12).flat_map(|log| [[1, 7], [7, 1]].map(|shifts| (log, shifts))) {
        let oracle = Oracle::Winterfell;
        let field = Field::Goldilocks;
        let case = Case { oracle, field, log_height, width: 2, log_blowup: 1, shifts };
        case.check(&devices(), &[(Layout::default(), RowOrder::Natural)]);
    }
}

#[test]
fn every_blowup_to_128_equals_plonky3() {
    for (log_blowup, field) in (0..=7).zip(FIELDS.into_iter().cycle()) {
        for log_height in [0, 3, 6, 7] {
            let case = Case { oracle: Oracle::Plonky3, field, log_height, width: 3, log_blowup, shifts: [1, 3] };
            case.check(&devices(), &direct());
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_shape_equals_plonky3(
        field in select(&FIELDS[..]),
        (log_height, width) in prop_oneof![(0..12u32, 1..4usize), (0..8u32, 1..70usize), (0..7u32, 120..140usize)],
        log_blowup in 0..3u32,
        shifts in any::<[u64; 2]>(),
        layout in select(layouts()),
        order in select(&ORDERS[..]),
    ) {
        let shifts = shifts.map(|shift| if shift % 3 == 0 { 1 } else { 1 + shift % (field.modulus() - 1) });
        Case { oracle: Oracle::Plonky3, field, log_height, width, log_blowup, shifts }.check(&devices(), &[(layout, order)]);
    }
}

fn evaluate(device: &Device, coefficients: &[u64], on: Domain) -> Vec<u64> {
    let plain = Plain { field: Field::Goldilocks, width: 1, numbers: coefficients.to_vec() };
    let values =
        device.pipeline(|pipeline| pipeline.evaluate(plain.upload(device, Layout::default()), on, RowOrder::Natural));
    bytemuck::pod_collect_to_vec(&values.unwrap().to_vec(Layout::default()).unwrap())
}

#[test]
fn known_values_in_goldilocks() -> Result<()> {
    let plonky3 = |log_size| Domain::plonky3(Field::Goldilocks, log_size);
    let p = Field::Goldilocks.modulus();
    for device in &devices() {
        assert_eq!(evaluate(device, &[5], plonky3(0)?), [5]);
        assert_eq!(evaluate(device, &[1, 2], plonky3(1)?), [3, p - 1]);
        assert_eq!(evaluate(device, &[1, 2, 3, 4], plonky3(2)?.shifted(7)?)[..2], [1534, 18064501051041513327]);
        assert_eq!(evaluate(device, &[0, 1, 2, 3, 4, 5, 6, 7], plonky3(3)?)[1], 18445622567621360637);
        assert_eq!(evaluate(device, &[0, 1, 2, 3, 4, 5, 6, 7], Domain::winterfell(3)?)[1], 18445613771394122749);
    }
    Ok(())
}

#[test]
fn the_two_domains_of_an_lde_may_have_unrelated_generators() -> Result<()> {
    let field = Field::BabyBear;
    let oracle = Oracle::Quadratic;
    let domain =
        |log_size, k| Domain::new(field, log_size, power(field, Domain::plonky3(field, log_size)?.generator(), k));
    let from = domain(7, 5)?;
    let to = domain(8, 11)?.shifted(9)?;
    let values = Plain::random(field, 128, 1, 1);
    let expected = oracle.evaluate(&oracle.interpolate(&values, from), to);
    for device in &devices() {
        let values = values.upload(device, Layout::default());
        expected.assert_is(&device.pipeline(|pipeline| pipeline.lde(values, from, to, RowOrder::Natural))?, "the LDE");
    }
    Ok(())
}

/// The tables of these transforms differ in one part of their keys at a time.
#[test]
#[cfg_attr(not(feature = "cuda"), ignore = "needs the cuda feature")]
fn threads_that_start_cold_share_the_right_tables() {
    let oracle = Oracle::Plonky3;
    let field = Field::Goldilocks;
    let device = [Device::cuda(0).unwrap()];
    let first = Case { oracle, field, log_height: 10, width: 1, log_blowup: 2, shifts: [1, 7] };
    let cases = [
        first,
        Case { log_height: 11, log_blowup: 1, ..first },
        Case { shifts: [1, 49], ..first },
        Case { shifts: [7, 49], ..first },
        Case { oracle: Oracle::Winterfell, ..first },
        Case { field: Field::BabyBear, ..first },
        Case { field: Field::KoalaBear, ..first },
        Case { log_blowup: 0, ..first },
    ];
    std::thread::scope(|scope| {
        for (case, other) in cases.iter().zip(cases.iter().rev()) {
            scope.spawn(|| [*case, *other].iter().for_each(|case| case.check(&device, &direct())));
        }
    });
}

#[test]
fn a_bad_domain_is_refused_with_its_numbers() -> Result<()> {
    for (field, most) in FIELDS.into_iter().zip([27, 24, 32]) {
        let largest = Domain::plonky3(field, most)?;
        assert_eq!(Domain::new(field, most, largest.generator())?, largest);
        assert_invalid(
            Domain::plonky3(field, most + 1),
            &format!("2^{} points is too large: {field} has at most 2^{most}", most + 1),
        );
        assert_invalid(Domain::new(field, u32::MAX, 1), "too large");
        for log_size in [0, most - 1] {
            assert_invalid(Domain::new(field, log_size, largest.generator()), &format!("order 2^{log_size}"));
        }
        assert_invalid(Domain::new(field, 2, field.modulus() - 1), "order 2^2");
        assert_invalid(Domain::new(field, 0, field.modulus() + 1), "the generator");
        assert_invalid(largest.shifted(0), "shifted by 0");
        assert_invalid(largest.shifted(field.modulus()), "the shift");
        assert_eq!(largest.shifted(3)?.shifted(5)?.shift(), 15);
    }
    assert_invalid(Domain::winterfell(33), "at most 2^32");
    Ok(())
}

#[test]
fn a_matrix_that_does_not_suit_its_domain_is_refused_and_the_pipeline_goes_on() -> Result<()> {
    let field = Field::BabyBear;
    let order = RowOrder::Natural;
    let [four, eight] = [2, 3].map(|log| Oracle::Plonky3.domain(field, log, 1));
    let other = Domain::winterfell(3)?;
    let plain = Plain::random(field, 8, 2, 1);
    for device in &devices() {
        let matrix = plain.upload(device, Layout::default());
        let values = device.pipeline(|pipeline| {
            assert_invalid(pipeline.evaluate(matrix.slice(0..6)?, eight, order), "power of two of rows, not 6");
            assert_invalid(pipeline.evaluate(matrix.clone(), four, order), "8 coefficients need a domain of at least");
            assert_invalid(
                pipeline.evaluate(matrix.clone(), other, order),
                "BabyBear, but the domain is over Goldilocks",
            );
            assert_invalid(
                pipeline.interpolate(matrix.slice(0..4)?, eight, order),
                "4 rows, but the domain of its values has 8",
            );
            assert_invalid(pipeline.lde(matrix.clone(), four, eight, order), "8 rows");
            assert_invalid(pipeline.lde(matrix.clone(), eight, four, order), "not 4");
            assert_invalid(pipeline.lde(matrix.clone(), other, eight, order), "Goldilocks");
            pipeline.lde(matrix.clone(), eight, eight, order)
        })?;
        plain.assert_is(&values, "the values on the same domain");
    }
    Ok(())
}

/// A tile has 8 or 16 values a thread, and each root of unity of that order puts them in another order.
#[test]
fn every_root_of_unity_in_goldilocks_equals_the_definition() -> Result<()> {
    let field = Field::Goldilocks;
    let oracle = Oracle::Quadratic;
    let domain =
        |log_size, k| Domain::new(field, log_size, power(field, Domain::plonky3(field, log_size)?.generator(), k));
    for (log_height, k) in (6..=8).flat_map(|log| (1..16).step_by(2).map(move |k| (log, k))) {
        let from = domain(log_height, k)?;
        let to = domain(log_height + 1, 3 * k + 2)?.shifted(9)?;
        let values = Plain::random(field, 1 << log_height, 1, k);
        let expected = oracle.evaluate(&oracle.interpolate(&values, from), to);
        for device in &devices() {
            let matrix = values.upload(device, Layout::default());
            let extension = device.pipeline(|pipeline| pipeline.lde(matrix, from, to, RowOrder::Natural))?;
            let numbers: Vec<u64> = bytemuck::pod_collect_to_vec(&extension.to_vec(Layout::default())?);
            assert_eq!(numbers, expected.numbers, "2^{log_height}, power {k}");
        }
    }
    Ok(())
}
