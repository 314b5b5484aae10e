//! Opening commitments.

use super::checker::{Checker, matrix, numbers};
use crate::{Device, Domain, Extension, Hash, Layout, Matrix, Opening, Pipeline, Result, RowOrder};

pub fn check(checker: &mut Checker, extension: Extension) -> Result<()> {
    let shapes = [(0, 1), (1, 17), (6, 300), (9, 33), (14, 5)];
    for &(log_height, width) in checker.quick_or_full(&[(7, 37)][..], &shapes) {
        for order in [RowOrder::BitReversed, RowOrder::Natural] {
            let on = Domain::plonky3(extension.field(), log_height)?.shifted(7)?;
            let case = Case { extension, on, width, layout: Layout::default().order(order) };
            let what = format!("2^{log_height} by {width} in {order:?} order");
            checker.compare(format!("the values of {what} at points"), |device| case.evaluate(device))?;
            checker.compare(format!("the reduced openings of {what}"), |device| case.reduce(device))?;
            for log_arity in 1..=log_height.min(4) {
                checker.compare(format!("{what}, folded by 2^{log_arity}"), |device| case.fold(device, log_arity))?;
            }
        }
    }
    Ok(())
}

/// Checks the kernels that all extensions share.
pub fn check_common(checker: &mut Checker) -> Result<()> {
    let log_height = checker.quick_or_full(8, 17);
    for extension in [Extension::BabyBear4, Extension::KoalaBear5, Extension::Goldilocks2] {
        let field = extension.field();
        let layout = Layout::default();
        let case = Case { extension, on: Domain::plonky3(field, log_height)?, width: 1, layout };
        checker.compare(format!("partial sums in {field}"), |device| case.evaluate(device))?;
        checker.compare(format!("gathering rows of {field} and nodes"), |device| {
            device.pipeline(|pipeline| {
                let narrow = matrix(pipeline, field, [64, 1], layout)?;
                let wide = matrix(pipeline, field, [64, 131], layout)?;
                let tree = pipeline.commit(Hash::BLAKE3, &[narrow.rows()])?;
                let tree = pipeline.wait(tree)?;
                let rows = [63, 0, 17, 17];
                let answer =
                    pipeline.gather(&[(&wide, &rows), (&narrow, &rows)], &[(&tree, &[(0, 63), (6, 0), (2, 5)])])?;
                let answer = pipeline.wait(answer)?;
                let nodes = answer.nodes[0].iter().flat_map(|node| node.as_bytes().to_vec());
                Ok(answer.rows.concat().into_iter().flat_map(u64::to_le_bytes).chain(nodes).collect())
            })
        })?;
    }
    Ok(())
}

struct Case {
    extension: Extension,
    on: Domain,
    width: usize,
    layout: Layout,
}

impl Case {
    fn elements(&self, count: usize) -> Vec<u64> {
        numbers(self.on.field(), count * self.extension.degree())
    }

    /// A matrix of the case's width, and a narrow one.
    fn matrices(&self, pipeline: &mut Pipeline) -> Result<[Matrix; 2]> {
        let mut of_width = |width| matrix(pipeline, self.on.field(), [self.on.size(), width], self.layout);
        Ok([of_width(self.width)?, of_width(3)?])
    }

    fn evaluate(&self, device: &Device) -> Result<Vec<u8>> {
        device.pipeline(|pipeline| {
            let matrices = self.matrices(pipeline)?;
            let values = pipeline.evaluate_at(&matrices.each_ref(), self.on, self.extension, &self.elements(3))?;
            Ok(bytemuck::pod_collect_to_vec(&pipeline.wait(values)?.concat()))
        })
    }

    fn reduce(&self, device: &Device) -> Result<Vec<u8>> {
        let points = self.elements(3);
        let factor = self.elements(1);
        let reduced = device.pipeline(|pipeline| {
            let matrices = self.matrices(pipeline)?;
            let lists = [self.width, 3].map(|width| self.elements(width));
            let openings = [0, 1].map(|i| {
                let points = points.chunks(self.extension.degree()).skip(i);
                points
                    .fold(Opening::new(&matrices[i], &lists[i]), |opening, point| opening.at(point, &lists[i], &factor))
            });
            pipeline.reduce_openings(&openings, self.on, self.extension)
        })?;
        reduced.to_vec(self.layout)
    }

    fn fold(&self, device: &Device, log_arity: u32) -> Result<Vec<u8>> {
        let scalar = self.elements(1);
        let degree = self.extension.degree();
        let folded = device.pipeline(|pipeline| {
            let mut column = |height| matrix(pipeline, self.on.field(), [height, degree], self.layout);
            let values = column(self.on.size())?;
            let addend = column(self.on.size() >> log_arity)?;
            let plus = log_arity.is_multiple_of(2).then_some((&addend, &scalar[..]));
            pipeline.fold(&values, self.on, self.extension, log_arity, &scalar, plus)
        })?;
        folded.to_vec(self.layout)
    }
}
