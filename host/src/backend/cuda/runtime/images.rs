//! The kernels' code, as `build.rs` embeds it.

struct Image {
    name: &'static str,
    deflated_ptx: &'static [u8],
    /// Each with the compute capability it was assembled for, such as 90.
    cubins: &'static [(u32, &'static [u8])],
}

include!(concat!(env!("OUT_DIR"), "/images.rs"));

impl Image {
    fn named(module: &str) -> Option<&'static Self> {
        IMAGES.iter().find(|image| image.name == module)
    }

    /// The best cubin for a card. One runs on later cards of the same major version.
    fn cubin(&self, arch: u32) -> Option<&'static [u8]> {
        let fitting = self.cubins.iter().filter(|(built, _)| built / 10 == arch / 10 && *built <= arch);
        fitting.max_by_key(|(built, _)| built).map(|(_, cubin)| *cubin)
    }
}

pub fn has_cubins(arch: u32) -> bool {
    IMAGES.iter().all(|image| image.cubin(arch).is_some())
}

/// A copy of a module's cubin. The driver reads the ELF headers in place, and the embedded bytes are not aligned.
pub fn cubin(module: &str, arch: u32) -> Option<Vec<u8>> {
    Image::named(module)?.cubin(arch).map(Vec::from)
}

pub fn ptx(module: &str) -> Option<Vec<u8>> {
    let deflated = Image::named(module)?.deflated_ptx;
    Some(miniz_oxide::inflate::decompress_to_vec(deflated).expect("`build.rs` deflated this"))
}
