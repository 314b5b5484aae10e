//! Which passes a transform is cut into, and which kernel runs each.

use hashgrove_kernels::abi::Tiling;

use crate::Field;
use crate::backend::cuda::runtime::launch::LaunchConfig;

/// The fewest stages that passes are used for. Shorter polynomials are evaluated directly.
pub const MIN_STAGES: u32 = 6;

const fn tiling(values: u32, lanes: u32) -> Tiling {
    Tiling { values, lanes }
}

/// The kernels of a field. For a number of stages, the first whose shared memory the card has is the fastest.
pub struct Kernels {
    passes: &'static [Tiling],
    middles: &'static [Tiling],
    /// Whether the first window, which an LDE fuses and which so moves the least, is as small as it can be.
    starts_small: bool,
}

/// In a 31-bit field memory is the limit, so a pass has as many stages as registers allow.
const SMALL_FIELDS: Kernels = Kernels {
    passes: &[tiling(32, 16), tiling(32, 8), tiling(16, 32), tiling(8, 32), tiling(2, 128)],
    middles: &[tiling(32, 8), tiling(16, 16), tiling(8, 32)],
    starts_small: false,
};

/// In Goldilocks the roots of unity of order 16 are powers of 2, so a thread holds at most 16 values.
const GOLDILOCKS: Kernels = Kernels {
    passes: &[tiling(16, 16), tiling(8, 32), tiling(4, 64)],
    middles: &[tiling(16, 16), tiling(8, 32), tiling(4, 32)],
    starts_small: true,
};

/// One launch, over a window of consecutive stages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    /// The first stage. The rows are then in `2^first_stage` groups that do not meet again.
    pub first_stage: u32,
    pub stages: u32,
    /// Whether the window before has run the first stage. Windows are even, so this makes up an odd total.
    pub skips_stage: bool,
}

/// The windows of one transform.
pub struct Plan {
    kernels: Kernels,
    element_bytes: u32,
    shared_bytes: u32,
    log_height: u32,
    /// The stages of each window.
    sizes: Vec<u32>,
}

impl Plan {
    /// The plan for at least [`MIN_STAGES`] stages, on a card that gives a block `shared_bytes`.
    pub fn new(field: Field, log_height: u32, shared_bytes: u32) -> Self {
        let kernels = if field.element_len() == 8 { GOLDILOCKS } else { SMALL_FIELDS };
        let total = log_height.next_multiple_of(2);
        let most = kernels.middles[0].stages();
        let count = total.div_ceil(most).max(1 + log_height % 2);
        let sizes = match total / count {
            _ if kernels.starts_small => {
                let least = kernels.middles.last().map_or(most, |tiling| tiling.stages());
                let size = |i: u32| (total - least * i).saturating_sub(most * (count - 1 - i)).clamp(least, most);
                (0..count).map(size).collect()
            }
            // Two windows would be under 6 stages each.
            ..MIN_STAGES => vec![total - 2, 2],
            _ => (0..count).map(|i| 2 * ((total / 2 + count - 1 - i) / count)).collect(),
        };
        Self { kernels, element_bytes: field.element_len() as u32, shared_bytes, log_height, sizes }
    }

    /// The windows in the order that a transform runs them.
    pub fn windows(&self) -> Vec<Window> {
        self.place(self.sizes.iter())
    }

    /// The windows of an inverse whose last is as large as the first of [`Self::windows`], so that they can be fused.
    pub fn mirrored_windows(&self) -> Vec<Window> {
        self.place(self.sizes.iter().rev())
    }

    fn place<'a>(&self, sizes: impl Iterator<Item = &'a u32>) -> Vec<Window> {
        let mut done = 0;
        let window = |&stages: &u32| {
            let first_stage = done.min(self.log_height - stages);
            let skips_stage = first_stage < done;
            done += stages;
            Window { first_stage, stages, skips_stage }
        };
        sizes.map(window).collect()
    }

    /// The name and the launch of the `pass` kernel for a window over this many lanes.
    pub fn pass(&self, window: Window, lanes: usize) -> (String, LaunchConfig) {
        self.launch("pass", self.kernels.passes, window, lanes)
    }

    /// The same for the `middle` kernel.
    pub fn middle(&self, window: Window, lanes: usize) -> (String, LaunchConfig) {
        self.launch("middle", self.kernels.middles, window, lanes)
    }

    fn launch(&self, kind: &str, tilings: &[Tiling], window: Window, lanes: usize) -> (String, LaunchConfig) {
        let shared_bytes = |tiling: &Tiling| tiling.shared_bytes(self.element_bytes);
        let suits = |tiling: &&Tiling| tiling.stages() == window.stages && shared_bytes(tiling) <= self.shared_bytes;
        let tiling = tilings.iter().find(suits).expect("each size of window has a kernel within 48 KiB");
        let blocks = lanes.div_ceil(tiling.lanes as usize) as u64;
        let config = LaunchConfig { blocks, threads: tiling.threads(), shared_bytes: shared_bytes(tiling) };
        (format!("{kind}_{}x{}", tiling.values, tiling.lanes), config)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::cuda::ntt::module;

    #[test]
    fn every_height_has_windows_that_cover_each_stage_once_and_kernels_within_the_limit() {
        for (field, limit) in Field::ALL.into_iter().flat_map(|field| [48, 64, 227].map(|kib| (field, kib << 10))) {
            for log_height in MIN_STAGES..=field.two_adicity() {
                let plan = Plan::new(field, log_height, limit);
                let windows = plan.windows();
                let mirrored = plan.mirrored_windows();
                for list in [&windows, &mirrored] {
                    let run = |w: &Window| w.first_stage + u32::from(w.skips_stage)..w.first_stage + w.stages;
                    assert!(list.iter().flat_map(run).eq(0..log_height), "{field}, 2^{log_height}: {list:?}");
                }
                let launches = windows.iter().map(|&window| plan.pass(window, 1));
                for (name, config) in launches.chain([plan.middle(windows[0], 1)]) {
                    assert!(module(field).kernels.contains(&name.as_str()) && config.shared_bytes <= limit, "{name}");
                }
            }
        }
    }
}
