//! Constraint programs, against the plain evaluation of their expressions at each point.

use hashgrove::air::{Expr, Graph, Program, Row, Selector};
use hashgrove::{Compiling, Device, Domain, Extension, Field, Layout, Result};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::element::{Element, column, extensions, flat};
use common::matrices::{Plain, layouts};
use common::{assert_invalid, devices};

/// Every device, and then a GPU that compiles every program, if there is one.
fn evaluators() -> Vec<Device> {
    let compiling = Device::cuda(0).inspect(|device| device.set_compiling(Compiling::Always));
    devices().into_iter().chain(compiling).collect()
}

/// A compiled kernel that is wrong gives way to the interpreter, so the results alone would not show it.
fn was_compiled(evaluators: &[Device]) -> bool {
    evaluators[devices().len()..].iter().all(|device| device.stats().interpreted_runs == 0)
}

/// An expression in the graph, and its value at each point.
type Traced = (Expr, Vec<Element>);

/// A graph, whose expressions are evaluated as they are built. Matrix 1 is periodic.
struct Model {
    graph: Graph,
    extension: Extension,
    trace: Domain,
    on: Domain,
    matrices: [Plain; 2],
    parameters: Vec<u64>,
    constraints: Vec<Vec<Element>>,
}

impl Model {
    fn new(extension: Extension, [log_n, log_cosets]: [u32; 2], width: usize) -> Self {
        let field = extension.field();
        let on = Domain::plonky3(field, log_n + log_cosets).unwrap().shifted(7).unwrap();
        let matrices = [Plain::random(field, on.size(), width, 1), Plain::random(field, on.size().min(4), 2, 2)];
        let trace = Domain::plonky3(field, log_n).unwrap();
        let parameters = Plain::random(field, 1, 3, 3).numbers;
        Self { graph: Graph::new(extension), extension, trace, on, matrices, parameters, constraints: Vec::new() }
    }

    fn each_point(&self, value: impl Fn(usize, Element) -> Element) -> Vec<Element> {
        (0..self.on.size()).map(|i| value(i, Element::point(self.extension, self.on, i))).collect()
    }

    fn vanishing(&self, x: Element) -> Element {
        x.pow(self.trace.size()) - x.number(1)
    }

    fn cell(&mut self, matrix: usize, column: usize, row: Row) -> Traced {
        let plain = &self.matrices[matrix];
        let step = usize::from(row == Row::Next) * self.on.size() / self.trace.size();
        let values =
            self.each_point(|i, x| x.number(plain.numbers[(i + step) % plain.height() * plain.width + column]));
        (self.graph.cell(matrix, column, row), values)
    }

    fn constant(&mut self, number: u64) -> Traced {
        (self.graph.constant(number), self.each_point(|_, x| x.number(number)))
    }

    fn parameter(&mut self, index: usize) -> Traced {
        (self.graph.parameter(index), self.each_point(|_, x| x.number(self.parameters[index])))
    }

    fn selector(&mut self, selector: Selector) -> Traced {
        let last = Element::point(self.extension, self.trace, self.trace.size() - 1);
        let values = self.each_point(|_, x| match selector {
            Selector::FirstRow => self.vanishing(x) * (x - x.number(1)).inverse(),
            Selector::LastRow => self.vanishing(x) * (x - last).inverse(),
            _ => x - last,
        });
        (self.graph.selector(selector), values)
    }

    fn lift(&mut self, coefficients: &[Traced]) -> Traced {
        let x = Element::new(self.extension, &[0, 1]);
        let values = self.each_point(|i, _| x.horner(coefficients.iter().map(|(_, values)| values[i])));
        (self.graph.extension(&Vec::from_iter(coefficients.iter().map(|(expr, _)| *expr))), values)
    }

    fn apply(&mut self, operator: char, (a, left): &Traced, (b, right): &Traced) -> Traced {
        let (expr, operation): (_, fn(Element, Element) -> Element) = match operator {
            '+' => (self.graph.add(*a, *b), |a, b| a + b),
            '-' => (self.graph.sub(*a, *b), |a, b| a - b),
            '*' => (self.graph.mul(*a, *b), |a, b| a * b),
            _ => (self.graph.neg(*a), |a, _| a.number(0) - a),
        };
        (expr, left.iter().zip(right).map(|(&a, &b)| operation(a, b)).collect())
    }

    fn assert_zero(&mut self, (expr, values): &Traced) {
        self.graph.assert_zero(*expr);
        self.constraints.push(values.clone());
    }

    /// Checks the quotient on every device, and returns the program.
    fn check(self, layouts: [Layout; 2]) -> Program {
        let weights = Element::random(self.extension, self.constraints.len(), 4);
        let expected = self.each_point(|i, x| {
            let terms = self.constraints.iter().zip(&weights);
            terms.fold(x.number(0), |sum, (values, &weight)| sum + values[i] * weight) * self.vanishing(x).inverse()
        });
        let Self { graph, trace, on, matrices, parameters, .. } = self;
        let program = graph.compile().unwrap();
        let evaluators = evaluators();
        for device in &evaluators {
            let matrices = [0, 1].map(|i| matrices[i].upload(device, layouts[i]));
            let quotient = device.pipeline(|pipeline| {
                pipeline.quotient(&program, trace, on, &matrices.each_ref(), &parameters, &flat(&weights))
            });
            column(&expected).assert_is(&quotient.unwrap(), &format!("{program:?}"));
        }
        assert!(was_compiled(&evaluators) || format!("{program:?}").contains("compiled_parts: 0"), "{program:?}");
        program
    }

    /// Adds `count` operations on earlier expressions, mostly recent ones, and asserts some.
    fn grow(&mut self, count: usize, rng: &mut Xoshiro256PlusPlus) {
        let mut pool =
            vec![self.cell(1, 0, Row::Current), self.cell(1, 1, Row::Next), self.parameter(0), self.parameter(2)];
        pool.extend([0, 1, 2, self.on.field().modulus() - 1].map(|number| self.constant(number)));
        pool.extend([Selector::FirstRow, Selector::LastRow, Selector::Transition].map(|it| self.selector(it)));
        let mut lifted = self.lift(&pool[..self.extension.degree()]);
        for _ in 0..count {
            let column = rng.random_range(0..self.matrices[0].width);
            let row = [Row::Current, Row::Next][rng.random_range(0..2)];
            if rng.random_ratio(1, 2) {
                pool.push(self.cell(0, column, row));
            }
            let [a, b] = [3, pool.len()].map(|reach| &pool[pool.len() - 1 - rng.random_range(0..reach)]);
            let operator = ['+', '+', '-', '-', '*', '*', '*', '!'][rng.random_range(0..8)];
            if rng.random_ratio(1, 20) {
                lifted = self.apply(operator, &lifted, if rng.random() { a } else { &lifted });
                self.assert_zero(&lifted);
            }
            let result = self.apply(operator, a, b);
            if rng.random_ratio(1, 4) {
                self.assert_zero(if rng.random_ratio(1, 8) { b } else { &result });
            }
            pool.push(result);
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 80, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_graph_gives_the_quotient_of_its_expressions(
        extension in select(extensions()),
        sizes in [0..=2u32, 0..=2u32],
        (width, count) in (select(vec![1, 3, 40]), select(vec![0, 10, 100, 1000])),
        layouts in [select(layouts()), select(layouts())],
        seed: u64,
    ) {
        let mut model = Model::new(extension, sizes, width);
        model.grow(count, &mut SeedableRng::seed_from_u64(seed));
        model.check(layouts);
    }
}

#[test]
fn a_graph_and_its_fork_give_their_values_on_one_row() {
    for extension in extensions() {
        let mut model = Model::new(extension, [0, 0], 5);
        let cells: Vec<_> = (0..extension.degree()).map(|column| model.cell(0, column, Row::Next)).collect();
        let wide = model.lift(&cells);
        let square = model.apply('*', &wide, &wide);
        let parameter = model.parameter(2);
        let constant = model.constant(9);
        let base = model.apply('-', &parameter, &constant);
        let mixed = model.apply('+', &square, &base);
        model.assert_zero(&base);
        model.assert_zero(&mixed);
        let Model { graph, matrices, parameters, .. } = &model;
        let evaluate = |graph: &Graph| graph.evaluate(&|_, column, _| matrices[0].numbers[column], &|i| parameters[i]);
        assert_eq!(evaluate(graph).unwrap(), flat(&[base.1[0], mixed.1[0]]));

        let (mut fork, constraints) = graph.fork();
        for selector in [Selector::Transition, Selector::FirstRow, Selector::LastRow] {
            let selector = fork.selector(selector);
            let product = fork.mul(constraints[1], selector);
            fork.assert_zero(product);
        }
        let zero = base.1[0].number(0);
        assert_eq!(evaluate(&fork).unwrap(), flat(&[mixed.1[0], zero, zero]));
        fork.assert_zero(base.0);
        assert!(evaluate(&fork).unwrap_err().to_string().contains("another graph"));
    }
}

#[test]
fn several_tiles_and_chunks_agree_with_the_model() {
    for extension in [Extension::KoalaBear5, Extension::Goldilocks2] {
        let mut model = Model::new(extension, [8, 1], 70);
        let last = model.selector(Selector::LastRow);
        for i in 0..200 {
            let a = model.cell(0, i % 70, Row::Current);
            let b = model.cell(0, i / 3, Row::Next);
            let product = model.apply('*', &a, &b);
            let constraint = model.apply(if i % 2 == 0 { '*' } else { '-' }, &product, &last);
            model.assert_zero(&constraint);
        }
        let program = format!("{:?}", model.check([Layout::default(); 2]));
        assert!(!program.contains("chunks: 1,"), "{program}");
    }
}

#[test]
fn values_that_outnumber_the_slots_are_spilled() {
    for extension in [Extension::BabyBear4, Extension::WinterfellCubic] {
        let mut model = Model::new(extension, [2, 1], 120);
        let cells: Vec<_> = (0..120).map(|column| model.cell(0, column, Row::Current)).collect();
        let mut powers: Vec<_> =
            cells.iter().map(|x| (0..4).fold(x.clone(), |x, _| model.apply('*', &x, &x))).collect();
        for _ in 0..3 {
            let chain = powers.iter().fold(cells[0].clone(), |chain, power| {
                let sum = model.apply('+', &chain, &cells[1]);
                model.apply('*', &sum, power)
            });
            model.assert_zero(&chain);
            powers.reverse();
        }
        let program = format!("{:?}", model.check([Layout::default(); 2]));
        assert!(!program.contains("spills: 0"), "{program}");
    }
}

#[test]
fn a_chain_of_100_000_terms_compiles_on_a_small_stack() {
    let mut model = Model::new(Extension::Goldilocks2, [0, 0], 50);
    let cells: Vec<_> = (0..50).map(|column| model.cell(0, column, Row::Current)).collect();
    let sum = (0..100_000).fold(cells[0].clone(), |sum, i| model.apply(['+', '*', '-'][i % 3], &sum, &cells[i % 50]));
    model.assert_zero(&sum);
    std::thread::Builder::new()
        .stack_size(512 << 10)
        .spawn(|| model.check([Layout::default(); 2]))
        .unwrap()
        .join()
        .unwrap();
}

/// The shorter sum is compiled, and the longer is too large for that.
#[test]
fn long_sums_of_products_do_not_overflow() {
    for (count, parts) in [(3_000, 1), (100_000, 0)] {
        let mut model = Model::new(Extension::Goldilocks2, [0, 0], 500);
        model.matrices[0].numbers.iter_mut().step_by(2).for_each(|number| *number = Field::Goldilocks.modulus() - 1);
        let cells: Vec<_> = (0..500).map(|column| model.cell(0, column, Row::Current)).collect();
        let sum = (0..count).fold(cells[0].clone(), |sum, i| {
            let product = model.apply('*', &cells[i % 250], &cells[250 + i / 400]);
            let product = model.apply('*', &product, &cells[i % 401]);
            model.apply('+', &sum, &product)
        });
        model.assert_zero(&sum);
        let program = format!("{:?}", model.check([Layout::default(); 2]));
        assert!(program.contains(&format!("compiled_parts: {parts} ")), "{program}");
    }
}

/// On the trace's own domain the model has no cosets, so its points are the rows.
#[test]
fn running_sums_equal_the_plain_sums_of_their_fractions() {
    for (extension, log_height) in extensions().into_iter().zip([0, 1, 5, 6, 11, 2, 9]) {
        let mut model = Model::new(extension, [log_height, 0], 3);
        let [a, b, c] =
            [(0, 0, Row::Current), (0, 2, Row::Next), (1, 1, Row::Current)].map(|(m, c, row)| model.cell(m, c, row));
        let coefficients = [0, 1, 2, 0, 1].map(|index| model.parameter(index));
        let challenge = model.lift(&coefficients[..extension.degree()]);
        let zero = model.constant(0);
        let shifted = model.apply('-', &challenge, &a);
        let square = model.apply('*', &b, &b);
        // One cell in sixteen is 0, so the last fraction divides by zero somewhere, and the one before it never does.
        let sums =
            [vec![[&square, &shifted]], vec![[&zero, &zero]], vec![[&challenge, &challenge], [&square, &b], [&c, &a]]];

        let mut total = zero.1[0];
        let mut numbers = Vec::new();
        let mut fault = None;
        for row in 0..1 << log_height {
            numbers.extend(flat(&[total]));
            for (s, sum) in sums.iter().enumerate() {
                let mut value = zero.1[0];
                for (f, [numerator, denominator]) in sum.iter().map(|it| it.map(|(_, values)| values[row])).enumerate()
                {
                    value = value + numerator * denominator.inverse();
                    fault = fault.or((numerator != zero.1[0] && denominator == zero.1[0]).then_some((row, s, f)));
                }
                numbers.extend(flat(&[value]));
                total = total + value;
            }
        }
        assert!(fault.is_some() || log_height < 9);
        let expected = Plain { field: extension.field(), width: 4 * extension.degree(), numbers };
        let sums = sums.map(|sum| sum.iter().map(|fraction| fraction.map(|(expr, _)| *expr)).collect());
        let fractions = model.graph.compile_fractions(&sums).unwrap();
        let evaluators = evaluators();
        for (device, layout) in evaluators.iter().zip(layouts().into_iter().cycle().skip(log_height as usize)) {
            let matrices = model.matrices.each_ref().map(|matrix| matrix.upload(device, layout));
            let (columns, results) = device
                .pipeline(|pipeline| {
                    let mut sum = || pipeline.running_sum(&fractions, &matrices.each_ref(), &model.parameters);
                    let (columns, first) = sum()?;
                    let (_, second) = sum()?;
                    Ok((columns, pipeline.wait_all(vec![first, second])?))
                })
                .unwrap();
            expected.assert_is(&columns, "the running sum");
            assert_eq!((&results[0].total, &results[0]), (&flat(&[total]), &results[1]));
            assert_eq!(results[0].zero_denominator.map(|at| (at.row, at.sum, at.fraction)), fault);
        }
        assert!(was_compiled(&evaluators));
    }
}

#[test]
fn bad_fractions_are_refused() {
    let compile = |build: fn(&mut Graph) -> Vec<Vec<[Expr; 2]>>| {
        let mut graph = Graph::new(Extension::BabyBear4);
        let sums = build(&mut graph);
        graph.compile_fractions(&sums)
    };
    assert_invalid(compile(|_| vec![]), "there must be a sum");
    assert_invalid(compile(|_| vec![vec![]]), "a fraction in each");
    let with_selector = compile(|graph| vec![vec![[graph.selector(Selector::FirstRow); 2]]]);
    assert!(
        matches!(with_selector, Err(hashgrove::Error::Unsupported(what)) if what.contains("cannot use a selector"))
    );
    let fractions = compile(|graph| vec![vec![[graph.constant(1); 2]]]).unwrap();
    assert_invalid(Device::cpu().pipeline(|pipeline| pipeline.running_sum(&fractions, &[], &[]).map(drop)), "not 0");
}

#[test]
fn a_bad_graph_is_refused_when_it_is_compiled() {
    let compile = |build: fn(&mut Graph) -> Expr| {
        let mut graph = Graph::new(Extension::BabyBear4);
        let value = build(&mut graph);
        graph.assert_zero(value);
        graph.compile()
    };
    assert_invalid(compile(|graph| graph.constant(Field::BabyBear.modulus())), "no BabyBear element");
    assert_invalid(compile(|graph| graph.extension(&[])), "has 4 coefficients, not 0");
    assert_invalid(compile(|_| Graph::new(Extension::BabyBear4).parameter(0)), "another graph");
}

#[test]
fn bad_arguments_are_named() -> Result<()> {
    let field = Field::Goldilocks;
    let mut graph = Graph::new(Extension::Goldilocks2);
    let cell = graph.cell(0, 2, Row::Next);
    let parameter = graph.parameter(0);
    let difference = graph.sub(cell, parameter);
    graph.assert_zero(difference);
    let program = graph.compile()?;
    let trace = Domain::plonky3(field, 3)?;
    let on = Domain::plonky3(field, 4)?.shifted(7)?;
    let run = |trace, on, shapes: &[(usize, usize)], parameters: &[u64], weights: &[u64]| {
        let upload =
            |&(height, width)| Plain::random(field, height, width, 0).upload(&Device::cpu(), Layout::default());
        let matrices: Vec<_> = shapes.iter().map(upload).collect();
        Device::cpu().pipeline(|pipeline| {
            pipeline.quotient(&program, trace, on, &Vec::from_iter(&matrices), parameters, weights)
        })
    };
    assert_invalid(run(trace, on, &[], &[1], &[1, 0]), "read matrix 0, but there are only 0");
    assert_invalid(run(trace, on, &[(16, 2)], &[1], &[1, 0]), "column 2 of matrix 0, which has only 2");
    assert_invalid(run(trace, on, &[(12, 3)], &[1], &[1, 0]), "matrix 0 has 12 rows");
    assert_invalid(run(trace, on, &[(16, 3)], &[], &[1, 0]), "use parameter 0");
    assert_invalid(run(trace, on, &[(16, 3)], &[1], &[1]), "the weights: there are 1 numbers");
    assert_invalid(run(on, on, &[(16, 3)], &[1], &[1, 0]), "must be a subgroup");
    assert_invalid(run(trace, Domain::plonky3(field, 4)?, &[(16, 3)], &[1], &[1, 0]), "contains the trace's");
    assert_invalid(run(Domain::winterfell(3)?, on, &[(16, 3)], &[1], &[1, 0]), "but that of the trace's domain is");
    run(trace, on, &[(16, 3)], &[1], &[1, 0]).map(drop)
}
