//! A card's PCIe link, of which the CUDA driver says nothing.

use std::path::Path;
use std::str::FromStr;

use crate::GpuInfo;
use crate::backend::Capacity;

/// Where Linux describes each PCI device.
const PCI_DEVICES: &str = "/sys/bus/pci/devices";

pub fn capacity(gpu: &GpuInfo) -> Capacity {
    read(&Path::new(PCI_DEVICES).join(&gpu.pci_address), gpu.compute_capability.0, gpu.multiprocessors)
}

/// Takes what `folder` lacks, as in a sandbox or on Windows, from the fastest link that such a card has.
fn read(folder: &Path, major_version: u32, multiprocessors: u32) -> Capacity {
    let usual_speed = match major_version {
        ..8 => 8.0,
        8 => 16.0,
        _ => 32.0,
    };
    let card = Port::read(folder);
    // A device's folder lies in that of the port that it is plugged into.
    let slot = Port::read(&folder.join(".."));
    Capacity {
        multiprocessors,
        gigatransfers: card.speed.unwrap_or(usual_speed).min(slot.speed.unwrap_or(f64::INFINITY)),
        lanes: card.lanes.filter(|lanes| (1..=32).contains(lanes)).unwrap_or(16),
    }
}

/// One end of a link.
#[derive(Default)]
struct Port {
    /// The most GT/s. An idle card lowers its link's speed, so the current one would mislead.
    speed: Option<f64>,
    lanes: Option<u32>,
}

impl Port {
    /// A port of one lane at 2.5 GT/s is a placeholder, and says nothing. Grace's cards have one, though their link is
    /// faster than any PCIe, and so do the slots of some virtual machines.
    fn read(folder: &Path) -> Self {
        let speed = first_number(&folder.join("max_link_speed"));
        let lanes = first_number(&folder.join("current_link_width"));
        if (speed, lanes) == (Some(2.5), Some(1)) { Self::default() } else { Self { speed, lanes } }
    }
}

fn first_number<T: FromStr>(file: &Path) -> Option<T> {
    std::fs::read_to_string(file).ok()?.split_whitespace().next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The link of a card of this generation, given the speed and the width of its own port and of its slot.
    fn link(major_version: u32, ports: [Option<[&str; 2]>; 2]) -> (f64, u32) {
        let root = tempfile::tempdir().unwrap();
        let folders = [root.path().join("slot/card"), root.path().join("slot")];
        std::fs::create_dir_all(&folders[0]).unwrap();
        for (folder, port) in folders.iter().zip(ports) {
            if let Some([speed, width]) = port {
                std::fs::write(folder.join("max_link_speed"), format!("{speed} GT/s PCIe\n")).unwrap();
                std::fs::write(folder.join("current_link_width"), format!("{width}\n")).unwrap();
            }
        }
        let Capacity { gigatransfers, lanes, .. } = read(&folders[0], major_version, 1);
        (gigatransfers, lanes)
    }

    #[test]
    fn the_link_is_what_linux_says_or_else_the_usual_one() {
        assert_eq!([7, 8, 9, 12].map(|major| link(major, [None; 2])), [(8.0, 16), (16.0, 16), (32.0, 16), (32.0, 16)]);
        assert_eq!(link(9, [Some(["2.5", "4"]), None]), (2.5, 4));
        assert_eq!(link(9, [Some(["Unknown", "0"]), None]), (32.0, 16));
    }

    #[test]
    fn a_slower_slot_sets_the_speed() {
        assert_eq!(link(9, [Some(["32.0", "16"]), Some(["8.0", "16"])]), (8.0, 16));
        assert_eq!(link(8, [Some(["16.0", "1"]), Some(["5.0", "1"])]), (5.0, 1));
        assert_eq!(link(8, [Some(["16.0", "16"]), Some(["32.0", "16"])]), (16.0, 16));
    }

    #[test]
    fn a_placeholder_is_no_link() {
        let placeholder = Some(["2.5", "1"]);
        assert_eq!(link(9, [placeholder; 2]), (32.0, 16));
        assert_eq!(link(8, [Some(["16.0", "8"]), placeholder]), (16.0, 8));
    }
}
