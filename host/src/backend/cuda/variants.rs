//! Which variant of a hash's kernels a card runs. Poseidon2 over a 31-bit field has one in double precision.

use std::sync::Arc;

use hashgrove_kernels::abi::Arguments;
use hashgrove_kernels::registry::Module;

use super::runtime::card::Card;
use super::runtime::launch::LaunchConfig;
use super::runtime::module::Kernel;
use super::{Gpu, Job};
use crate::backend::{Choices, Compiling};
use crate::{Error, Hash, Result};

/// The environment variable that overrides [`has_fast_doubles`].
const SETTING: &str = "HASHGROVE_DOUBLES";
/// Cards with an H100's chip but slow doubles. The driver is not known to tell them apart by its attribute.
const SLOW_IN_DOUBLES: [&str; 2] = ["H20", "H800"];

/// Doubles pay where they run at half the rate of singles. They do so on a V100 or an A100 too, but there that is only
/// half the rate of an integer pipe.
fn has_fast_doubles(card: &Card) -> bool {
    let mut words = card.info.name.split(|letter: char| !letter.is_alphanumeric());
    card.arch() >= 90 && card.double_slowdown <= 2 && !words.any(|word| SLOW_IN_DOUBLES.contains(&word))
}

fn choices(card: &Card, setting: &str) -> Result<Choices> {
    let uses_doubles = match setting {
        "" => has_fast_doubles(card),
        "on" => true,
        "off" => false,
        _ => return Err(Error::Invalid(format!("{SETTING} is {setting:?}; use `on` or `off`, or unset it"))),
    };
    Ok(Choices {
        shared_bytes: card.shared_bytes,
        uses_doubles,
        uses_teams: true,
        reroutes_long_rows: true,
        compiling: Compiling::default(),
    })
}

impl Gpu {
    pub fn open(ordinal: u32) -> Result<Self> {
        Self::start(ordinal, |card| choices(card, &std::env::var_os(SETTING).unwrap_or_default().to_string_lossy()))
    }

    /// A card for a dry run, which plans as `real` does, or without one as an H100.
    pub fn dry_like(real: Option<&Self>) -> Result<Self> {
        Ok(match real {
            Some(real) => Self::dry(real.card().clone(), real.choices()),
            None => Self::dry(Card::h100(), choices(&Card::h100(), "")?),
        })
    }

    /// The hash's module in double precision, if it has one and this card uses it.
    pub(super) fn f64_variant(&self, hash: &Hash) -> Option<&'static Module> {
        hash.field().filter(|_| self.choices().uses_doubles).and_then(|_| hash.module().in_doubles())
    }

    fn module_of(&self, hash: &Hash, kernel: &str) -> &'static Module {
        self.f64_variant(hash).filter(|variant| variant.kernels.contains(&kernel)).unwrap_or(hash.module())
    }

    /// This card's variant of one of the hash's kernels.
    pub(super) fn hash_kernel(&self, hash: &Hash, kernel: &str) -> Result<Arc<Kernel>> {
        self.kernel(self.module_of(hash, kernel), kernel)
    }
}

impl Job<'_> {
    /// Queues this card's variant of the hash's kernel that the arguments are named for.
    ///
    /// # Safety
    ///
    /// As for [`Self::launch`].
    pub(super) unsafe fn launch_hash<A: Arguments>(
        &mut self,
        hash: &Hash,
        arguments: &A,
        config: LaunchConfig,
    ) -> Result<()> {
        // SAFETY: the caller's promise is the one that this asks for, and the variants take the same arguments.
        unsafe { self.launch(self.gpu.module_of(hash, A::KERNEL), arguments, config) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_setting_overrides_the_card() {
        let mut h20 = Card::h100();
        h20.info.name = "NVIDIA H20".into();
        let uses_doubles = |card: &Card| ["", "on", "off"].map(|setting| choices(card, setting).unwrap().uses_doubles);
        assert_eq!([&Card::h100(), &h20].map(uses_doubles), [[true, true, false], [false, true, false]]);
        assert!(choices(&h20, "yes").unwrap_err().to_string().contains("HASHGROVE_DOUBLES is \"yes\""));
    }
}
