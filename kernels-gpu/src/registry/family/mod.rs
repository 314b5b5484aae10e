//! The families of PTX modules. Each is a file in this folder, and a name in the list at the end of this one.
//!
//! ```text
//! use crate::field::BabyBear;
//!
//! family! {
//!     kernels: [ntt];
//!     sources: [field::extension];
//!
//!     NTT_BABYBEAR = "ntt-babybear" for BabyBear: [pass, pass_4 = radix::<BabyBear, 4>, scale in SCALE];
//!     SCALE = "scale": [scale];
//! }
//! ```
//!
//! `kernels` names modules of `kernel`, each with its namesake in `abi`. `sources` names any other modules of
//! this crate. A module that some family names is empty when the rest are compiled for the GPU, so a change
//! to it does not rebuild them, and its parent must export it by `*`. A module that no family names is compiled
//! wherever its parent is.
//!
//! Each further line is a PTX module: its constant, its name, the type that its kernels are generic over if
//! there is one, and its kernels.
//!
//! | kernel | runs |
//! |---|---|
//! | `pass` | the function of that name, for the module's type |
//! | `pass_4 = radix::<BabyBear, 4>` | that function |
//! | `scale in SCALE` | the kernel `scale` of that module, which is loaded when the kernel is first used |
//!
//! The last form is for a kernel that compiles to the same code for several modules. It gets a module to
//! itself, so that no user of it waits for other kernels to compile.
//!
//! The host launches `pass_4` with `Job::launch_named`, and finds `ntt-babybear` with
//! [`modules::for_field`](super::modules::for_field).
//!
//! The GPU build expands the same files with the `family!` of `ptx.rs`.

use core::marker::PhantomData;

use super::Module;
use crate::field::{Field, FieldId};
use crate::hash::blocks::{BlockHash, Midstate};

/// Facts about a module's type. Where an inherent constant applies, it hides the default in [`Defaults`].
struct Facts<T = ()>(PhantomData<T>);

impl<H: BlockHash> Facts<Midstate<H>> {
    const PREFIX_BYTES: usize = H::PREFIX.len();
}

impl<F: Field> Facts<F> {
    const FIELD: Option<FieldId> = Some(F::ID);
}

trait Defaults {
    const PREFIX_BYTES: usize = 0;
    const FIELD: Option<FieldId> = None;
}

impl<T> Defaults for Facts<T> {}

macro_rules! family {
    (
        kernels: [$($kernels:ident),*];
        sources: [$($source:path),* $(,)?];
        $($id:ident = $name:literal $(for $type:ty)?: $list:tt;)*
    ) => {
        use super::{Defaults as _, Facts, Module};

        $(constant!($id, $name, ($($type)?), $list);)*
        pub const MODULES: &[Module] = &[$($id),*];

        pub mod constants {
            pub use super::{$($id),*};
        }

        #[cfg(feature = "emulator")]
        #[allow(unused_variables, reason = "a family may have no kernel")]
        pub fn emulated(symbol: &str) -> Option<crate::registry::Emulated> {
            $(use crate::kernel::$kernels::*;)*
            $(offer!(symbol, $id, ($($type)?), $list);)*
            None
        }
    };
}

macro_rules! constant {
    ($id:ident, $name:literal, ($($type:ty)?), [$($kernel:ident $(in $holder:ident)? $(= $function:expr)?),* $(,)?]) => {
        #[doc = concat!("`", $name, "`.")]
        pub const $id: Module = Module {
            name: $name,
            constant: stringify!($id),
            kernels: &[$(stringify!($kernel)),*],
            prefix_bytes: <Facts<$($type)?>>::PREFIX_BYTES,
            field: <Facts<$($type)?>>::FIELD,
            shared: &[$($((stringify!($kernel), &$holder),)?)*],
        };
    };
}

/// Returns from the calling function if `$symbol` is one of a module's own kernels.
#[cfg(feature = "emulator")]
macro_rules! offer {
    ($symbol:ident, $id:ident, $type:tt, [$($kernel:ident $(in $holder:ident)? $(= $function:expr)?),* $(,)?]) => {
        $(offer!($symbol, $id, $type, $kernel $(in $holder)? $(= $function)?);)*
    };
    ($symbol:ident, $id:ident, $type:tt, $kernel:ident in $holder:ident) => {};
    ($symbol:ident, $id:ident, ($($type:ty)?), $kernel:ident) => {
        offer!($symbol, $id, (), $kernel = $kernel::<$($type)?>)
    };
    ($symbol:ident, $id:ident, $type:tt, $kernel:ident = $function:expr) => {
        if $symbol == concat!(stringify!($id), "_", stringify!($kernel)) {
            return Some(crate::registry::Emulated {
                parameter_count: crate::kernel::parameter_count($function),
                run: |block, words| $function(block, crate::abi::Arguments::from_words(words)),
            });
        }
    };
}

macro_rules! families {
    ($($family:ident)*) => {
        $(
            #[allow(unused_imports, reason = "which are used depends on the features and the types")]
            mod $family;
        )*

        pub mod constants {
            $(pub use super::$family::constants::*;)*
        }

        pub const FAMILIES: &[&[Module]] = &[$($family::MODULES),*];

        #[cfg(feature = "emulator")]
        pub const EMULATED: &[fn(&str) -> Option<super::Emulated>] = &[$($family::emulated),*];
    };
}

families! {
    air
    arithmetic
    array
    autolykos
    blake2b
    blake3
    common
    eidos
    fri
    hiding
    keccak
    lifted
    matrix
    ntt
    poseidon2
    probe
    rescue
    sha1
    sha256
    sha512
}

#[cfg(test)]
mod tests {
    use super::{Defaults as _, Facts, Module};
    use crate::field::{BabyBear, FieldId};

    constant!(OF_FIELD, "low-degree-babybear", (BabyBear), [pass]);
    constant!(PLAIN, "low-degree-babybear", (), [pass]);

    #[test]
    fn a_module_is_found_by_its_stem_and_the_field_of_its_type() {
        assert!(OF_FIELD.is_for("low-degree", FieldId::BabyBear));
        assert!(!OF_FIELD.is_for("low-degree", FieldId::KoalaBear) && !OF_FIELD.is_for("low", FieldId::BabyBear));
        assert!(!PLAIN.is_for("low-degree", FieldId::BabyBear));
    }
}
