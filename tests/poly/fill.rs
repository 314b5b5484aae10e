//! Fillers against plain models: on the CPU, and on a GPU both before and after they are compiled.

use std::{iter, thread};

use common::fillers::{Operators, Walk, walks};
use common::matrices::{FIELDS, Plain, multiply};
use common::{assert_invalid, random_bytes};
use hashgrove::fill::{Builder, Felt, Fill, Filled, Filler, Filling, Multiplicities, Row, Shape};
use hashgrove::stark::{Trace, fill_traces};
use hashgrove::{Compiling, Data, Device, Field, Layout, Major, Result, RowOrder};

fn devices() -> Vec<Device> {
    let compilings = if cfg!(feature = "cuda") { &[Compiling::Never, Compiling::Always][..] } else { &[] };
    let card = |&compiling| {
        let device = Device::cuda(0).unwrap();
        device.set_compiling(compiling);
        device
    };
    compilings.iter().map(card).chain([Device::cpu()]).collect()
}

fn fill(device: &Device, filling: &Filling) -> Result<Filled> {
    device.pipeline(|pipeline| pipeline.fill(filling))
}

/// A kernel that differed from the CPU would be dropped, and the results alone would not show that.
#[track_caller]
fn assert_compiled(devices: &[Device]) {
    if let [never, always, _] = devices {
        assert!(never.stats().gpu_fills == 0 && always.stats().gpu_fills > 0);
    }
}

#[test]
fn every_operator_is_right_on_edges_and_on_seeded_words() -> Result<()> {
    for field in FIELDS {
        let p = field.modulus();
        let edges = [0, 1, 64, 63 << 32, 1 << 31, u32::MAX.into(), 1 << 32, 1 << 63, p - 1, p, u64::MAX];
        let mut inputs = Vec::from_iter(edges.into_iter().flat_map(|a| edges.map(|b| [a, b])));
        inputs.extend(random_bytes(1, 16 * 70).as_chunks::<16>().0.iter().map(|&bytes| {
            let wide = u128::from_le_bytes(bytes);
            [wide as u64, (wide >> 64) as u64 >> (bytes[0] % 64)]
        }));
        let filler = Filler::new(field, Operators)?;
        let devices = devices();
        for device in &devices {
            Operators::trace(field, &inputs).assert_is(&fill(device, &filler.trace(&inputs))?.trace, "operators");
        }
        assert_compiled(&devices);
    }
    Ok(())
}

#[test]
fn state_padding_and_counts_are_right_in_a_pool_that_was_filled_with_ff() -> Result<()> {
    for (field, fills_padding) in FIELDS.into_iter().zip([false, true, false]).chain([(Field::Goldilocks, true)]) {
        let shape = if fills_padding { Walk::SHAPE.with_filled_padding() } else { Walk::SHAPE };
        let filler = Filler::new(field, Walk(shape))?;
        let devices = devices();
        for (device, count) in devices.iter().flat_map(|device| [0, 1, 1024, 1025].map(|count| (device, count))) {
            let inputs = walks(count);
            let height = (3 * count).next_power_of_two();
            // The pool gives a block again only for its own size: the cells, the states, the inputs and the counts.
            let sizes = [7 * height * field.element_len(), 16 * height, 12 * height.div_ceil(3), 64];
            let dirty = sizes.repeat(2).into_iter().map(|len| device.upload(&vec![0xffu8; len]));
            drop(dirty.collect::<Result<Vec<_>>>()?);

            let filled = fill(device, &filler.trace(&inputs))?;
            let [trace, counts] = Walk::trace(field, &inputs, height, fills_padding);
            trace.assert_is(&filled.trace, &format!("{count} inputs"));
            counts.assert_is(&filled.counts[0].1, &format!("the counts of {count} inputs"));
        }
        assert_compiled(&devices);
    }
    Ok(())
}

#[test]
fn a_trace_may_be_taller_or_have_rows_side_by_side() -> Result<()> {
    let field = Field::BabyBear;
    let inputs = walks(5);
    let filler = Filler::new(field, Walk(Walk::SHAPE.side_by_side(4).with_filled_padding()))?;
    for device in devices() {
        for (filling, rows) in [(filler.trace(&inputs), 16), (filler.trace(&inputs).with_height(11), 44)] {
            let [trace, _] = Walk::trace(field, &inputs, rows, true);
            Plain { width: 28, ..trace }.assert_is(&fill(&device, &filling)?.trace, "side by side");
        }
        assert_invalid(fill(&device, &filler.trace(&inputs).with_height(3)), "5 inputs need 15 rows");
        assert_invalid(fill(&device, &filler.trace(&inputs).with_height(usize::MAX)), "from 1 to 2^31 rows");
    }
    Ok(())
}

/// Looks one entry up 64 times a row, with the input as the amount.
struct Crowd(Multiplicities);

impl Fill for Crowd {
    type Input = u32;

    fn words(inputs: &[u32]) -> Data<'_> {
        inputs.into()
    }

    fn shape(&self) -> Shape {
        Shape::new(1)
    }

    fn fill<B: Builder>(&self, row: &mut Row<B>) {
        let amount = row.input_u32(0);
        (0..64).for_each(|_| row.count(self.0, 2.into(), amount));
    }
}

#[test]
fn a_million_lookups_of_one_entry_all_count_and_wrap_only_round_the_field() -> Result<()> {
    let field = Field::BabyBear;
    let filler = Filler::new(field, Crowd(Multiplicities { table: 0, column: 0, height: 4 }))?;
    let inputs = vec![u32::MAX; 1 << 14];
    let expected = Plain { field, width: 1, numbers: vec![0, 0, (u64::from(u32::MAX) << 20) % field.modulus(), 0] };
    let devices = devices();
    for device in &devices {
        expected.assert_is(&fill(device, &filler.trace(&inputs))?.counts[0].1, "2^20 lookups");
    }
    assert_compiled(&devices);
    Ok(())
}

/// This many powers of the input. Each needs all those before it, so the parts of the kernel compute them again.
struct Powers(usize);

impl Fill for Powers {
    type Input = u32;

    fn words(inputs: &[u32]) -> Data<'_> {
        inputs.into()
    }

    fn shape(&self) -> Shape {
        Shape::new(self.0)
    }

    fn fill<B: Builder>(&self, row: &mut Row<B>) {
        let base = Felt::from(row.input_u32(0));
        iter::successors(Some(base), |&power| Some(power * base)).take(self.0).for_each(|power| row.push(power));
    }
}

#[test]
fn a_wide_filler_is_compiled_in_parts_and_a_huge_one_stays_on_the_cpu() -> Result<()> {
    let field = Field::KoalaBear;
    for (width, is_compiled) in [(1023, true), (1024, true), (1025, true), (5000, true), (25_000, false)] {
        let powers = |base| iter::successors(Some(base), move |&power| Some(multiply(field, power, base))).take(width);
        let expected = Plain { field, width, numbers: [3, 5].into_iter().flat_map(powers).collect() };
        let filler = Filler::new(field, Powers(width))?;
        let devices = devices();
        for device in &devices {
            expected.assert_is(&fill(device, &filler.trace(&[3, 5]))?.trace, "powers");
        }
        let gpu_fills: u64 = devices.iter().map(|device| device.stats().gpu_fills).sum();
        assert_eq!(gpu_fills > 0, is_compiled && cfg!(feature = "cuda"), "{width} columns");
    }
    Ok(())
}

#[test]
fn counts_are_added_to_a_table_wherever_it_lies_and_to_the_fillers_own() -> Result<()> {
    for (device, field) in devices().iter().flat_map(|device| FIELDS.map(|field| (device, field))) {
        let table = Plain::random(field, 4, 3, 0);
        let words = table.stored(Layout::default());
        let resident = table.upload(device, Layout::default().major(Major::Column).order(RowOrder::BitReversed));
        for (column, target) in [(0, Trace::Rows(table.rows(&words, Layout::default()))), (2, Trace::Matrix(resident))]
        {
            let to_table = Filler::new(field, Crowd(Multiplicities { table: 1, column, height: 4 }))?;
            let to_itself = Filler::new(field, Crowd(Multiplicities { table: 3, column: 0, height: 4 }))?;
            let [first, second, own] =
                [to_table.trace(&[1]), to_table.trace(&[2, 3]), to_itself.trace(&[1, 1, 1])].map(Trace::Filled);
            let traces = vec![first, target, second, own];
            let traces = device.pipeline(|pipeline| fill_traces(pipeline, traces.clone()))?;
            let [_, Trace::Matrix(added), _, Trace::Matrix(own)] = &traces[..] else { panic!("a table was not made") };
            let mut expected = table.clone();
            expected.numbers[6 + column] = (expected.numbers[6 + column] + 6 * 64) % field.modulus();
            expected.assert_is(added, "a table with counts");
            Plain { field, width: 1, numbers: vec![0, 0, 3 * 64, 0] }.assert_is(own, "the filler's own table");
        }
    }
    Ok(())
}

#[test]
fn an_index_out_of_range_names_the_first_such_input() -> Result<()> {
    let filler = Filler::new(Field::KoalaBear, Walk(Walk::SHAPE))?;
    let counter = Filler::new(Field::KoalaBear, Crowd(Multiplicities { table: 0, column: 0, height: 2 }))?;
    for device in devices() {
        let mut inputs = walks(300);
        inputs[299][1] = 3;
        let message = "row 0 of input 299 asks for entry 3 of the input, which has 3";
        assert_invalid(fill(&device, &filler.trace(&inputs)), message);
        inputs[170][0] = u32::MAX;
        let message = "row 0 of input 170 asks for entry 4294967295 of a constant table, which has 8";
        assert_invalid(fill(&device, &filler.trace(&inputs)), message);
        assert_invalid(fill(&device, &counter.trace(&[0, 0, 1])), "input 2 asks for entry 2 of a lookup table");
        // An amount of 0 needs no entry.
        fill(&device, &counter.trace(&[0, 0]))?;
    }
    Ok(())
}

#[test]
fn a_filler_that_cannot_work_is_refused() -> Result<()> {
    let new = |shape| Filler::new(Field::BabyBear, Walk(shape));
    assert_invalid(new(Shape::new(6)), "writes column 6, but its shape has 6");
    assert_invalid(new(Shape::new(0)), "from 1 to 2^20 columns");
    assert_invalid(new(Walk::SHAPE.side_by_side(usize::MAX)), "from 1 to 2^20 columns");
    assert_invalid(new(Walk::SHAPE.rows_per_input(0)), "from 1 to 2^31 rows");
    let counting = |height| Filler::new(Field::BabyBear, Crowd(Multiplicities { table: 0, column: 0, height }));
    assert_invalid(counting(0), "a lookup table, which has none");
    assert_invalid(counting(1 << 32), "under 2^32 rows");

    let inputs = walks(2);
    let traces = |count| vec![Trace::Filled(new(Walk::SHAPE).unwrap().trace(&inputs).with_height(16)); count];
    let outcome = |count| Device::cpu().pipeline(|pipeline| fill_traces(pipeline, traces(count)).map(drop));
    assert_invalid(outcome(1), "counts into table 1, but there are 1 traces");
    assert_invalid(outcome(2), "table 0: the filler counts into column 0 of 8 rows over BabyBear, but table 1 has");
    Ok(())
}

#[test]
fn sixteen_threads_share_a_filler_from_its_first_use() -> Result<()> {
    let field = Field::Goldilocks;
    let filler = &Filler::new(field, Walk(Walk::SHAPE))?;
    for device in &devices() {
        thread::scope(|scope| {
            for count in 22..38 {
                scope.spawn(move || {
                    let inputs = walks(count);
                    let filled = fill(device, &filler.trace(&inputs)).unwrap();
                    let [trace, counts] = Walk::trace(field, &inputs, 128, false);
                    trace.assert_is(&filled.trace, "a thread's trace");
                    counts.assert_is(&filled.counts[0].1, "a thread's counts");
                });
            }
        });
    }
    Ok(())
}
