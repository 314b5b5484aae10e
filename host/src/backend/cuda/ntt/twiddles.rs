//! The tables of factors that the transform kernels read. They are built on the card, and cached there.

use hashgrove_kernels::abi::{Factors, PowersArgs, PowersOfTilesArgs, Span};
use hashgrove_kernels::field::goldilocks::dft::ORDER_OF_TWO;

use super::module;
use super::plan::Window;
use crate::backend::Job;
use crate::backend::cuda::runtime::launch::LaunchConfig;
use crate::backend::cuda::runtime::stream::part;
use crate::{Field, Result, RowOrder};

const TWIDDLE_BYTES: usize = 8;

/// The factors `first * ratio^i` for `i` below `2^log_len`, stored in `order`.
#[derive(Clone, Copy)]
pub struct Powers {
    pub field: Field,
    pub first: u64,
    pub ratio: u64,
    pub log_len: u32,
    pub order: RowOrder,
}

/// A transform of polynomials with `2^log_height` coefficients, at `shift` times the `2^log_size` powers of `root`.
#[derive(Clone, Copy)]
pub struct Butterflies {
    pub field: Field,
    pub root: u64,
    pub log_size: u32,
    pub log_height: u32,
    pub shift: u64,
}

impl Job<'_> {
    pub(super) fn powers(&mut self, powers: Powers) -> Result<Span> {
        let Powers { field, first, ratio, log_len, order } = powers;
        let kind = if order == RowOrder::Natural { "powers" } else { "bit-reversed powers" };
        let key = (kind, [field.id().code(), first, ratio, log_len.into()]);
        self.table(key, TWIDDLE_BYTES << log_len, |job, table| job.fill(powers, table))
    }

    /// The factors of one window. The first window's apply the high part of the shift: `shift^(i - i mod stride)` for
    /// coefficient `i`, where the stride is `2^(log_height - stages)`.
    pub(super) fn factors(&mut self, all: Butterflies, window: Window) -> Result<Factors> {
        let all = Butterflies { shift: if window.first_stage == 0 { all.shift } else { 1 }, ..all };
        let Butterflies { field, root, log_size, log_height, shift } = all;
        if field == Field::Goldilocks {
            return self.goldilocks_factors(all, window);
        }
        let (table, first_node) = if shift == 1 {
            let nodes = Powers { field, first: 1, ratio: root, log_len: log_size - 1, order: RowOrder::BitReversed };
            (self.powers(nodes)?, 0)
        } else {
            (self.shifted_nodes(all, window.stages)?, 1 << (log_size - log_height))
        };
        Ok(Factors { table, first_node, root_power: 0 })
    }

    /// The factors of the first stages on each coset, in heap order.
    fn shifted_nodes(&mut self, all: Butterflies, stages: u32) -> Result<Span> {
        let Butterflies { field, root, log_size, log_height, shift } = all;
        let log_blowup = log_size - log_height;
        // The root fixes the size.
        let key = ("shifted nodes", [field.id().code(), root, shift, (log_height << 8 | stages).into()]);
        self.table(key, TWIDDLE_BYTES << (log_blowup + stages), |job, table| {
            (0..stages).try_for_each(|stage| {
                let raise = |x| field.power(x, 1 << (log_height - 1 - stage));
                let log_len = log_blowup + stage;
                let first = raise(shift);
                let ratio = raise(root);
                let len = TWIDDLE_BYTES << log_len;
                job.fill(Powers { field, first, ratio, log_len, order: RowOrder::BitReversed }, part(table, len, len))
            })
        })
    }

    /// A table from [`PowersOfTilesArgs`]. The other factors are powers of 2, and need none.
    fn goldilocks_factors(&mut self, all: Butterflies, window: Window) -> Result<Factors> {
        let Butterflies { field, root, log_size, log_height, shift } = all;
        let log_tiles = log_size - log_height + window.first_stage;
        let log_values = window.stages / 2;
        let [first, ratio] =
            [shift, root].map(|x| field.power(x, 1 << (log_height - window.first_stage - window.stages)));
        let values = 1 << log_values;
        let wanted = field.power(ratio, 1 << (log_tiles + log_values));
        let is_wanted = |&power: &u64| field.power(2, u64::from(ORDER_OF_TWO) / values * power) == wanted;
        let root_power = (0..values).find(is_wanted).expect("the roots of unity of one order are powers of each other");

        let skips_stage = window.skips_stage.into();
        let count = ((values + 1) * values) << log_tiles;
        let log_tiles = log_tiles.into();
        let log_values = log_values.into();
        let key = ("powers of tiles", [first, ratio, log_values, skips_stage]);
        let table = self.table(key, TWIDDLE_BYTES * count as usize, |job, out| {
            let arguments = PowersOfTilesArgs { out, first, ratio, log_tiles, log_values, root_power, skips_stage };
            // SAFETY: the span is whole rows of the table.
            unsafe { job.launch(module(field), &arguments, LaunchConfig::of(count)) }
        })?;
        Ok(Factors { table, first_node: 0, root_power })
    }

    fn fill(&mut self, Powers { field, first, ratio, log_len, order }: Powers, out: Span) -> Result<()> {
        let reversed_bits = if order == RowOrder::BitReversed { log_len.into() } else { 0 };
        let arguments = PowersArgs { out, first, ratio, reversed_bits };
        // SAFETY: the kernel writes only as many entries as the span has room for.
        unsafe { self.launch(module(field), &arguments, LaunchConfig::of(1 << log_len)) }
    }
}
