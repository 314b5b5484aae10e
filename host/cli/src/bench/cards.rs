//! Which devices `--backend` and `--device` name.

use anyhow::{Result, bail, ensure};
use hashgrove::{Device, Error, GpuInfo};

use crate::global::{Backend, Cards, Global};

/// What `cuInit` gives where the library is the toolkit's stub, where there is no card, and where there is no driver.
const NOTHING_THERE: [i32; 3] = [34, 100, 302];

/// A device that runs every job on one GPU, or every job on the CPU. With `auto`, a time could belong to either.
pub enum Subject {
    Cpu,
    Card(Device, GpuInfo),
    /// A card that could not be opened, and why.
    Broken(u32, Error),
}

/// Opens the devices that the flags name. There is at least one.
pub fn open(global: &Global) -> Result<Vec<Subject>> {
    if global.backend == Backend::Cpu {
        ensure!(!global.names_several_cards(), "--backend cpu uses no card; leave out that or --device");
        return Ok(vec![Subject::Cpu]);
    }
    let may_use_cpu = global.backend == Backend::Auto && global.cards.is_none();
    let count = match Device::gpu_count() {
        Ok(0) => Err(Error::NoGpu("the driver finds no GPU".into())),
        count => count,
    };
    let count = match count {
        Err(reason) if may_use_cpu && means_no_card(&reason) => {
            global.note(format_args!("timing the CPU: {reason}"));
            return Ok(vec![Subject::Cpu]);
        }
        count => count?,
    };
    let ordinals: Vec<_> = match &global.cards {
        Some(Cards::All) => (0..count).collect(),
        Some(Cards::Several(ordinals)) => ordinals.iter().copied().collect(),
        _ => vec![global.ordinal()],
    };
    if let Some(missing) = ordinals.iter().find(|&&ordinal| ordinal >= count) {
        bail!("there is no GPU {missing}: the driver sees {count}, numbered from 0");
    }
    Ok(ordinals.into_iter().map(open_card).collect())
}

fn means_no_card(error: &Error) -> bool {
    match error {
        Error::Driver { code, .. } => NOTHING_THERE.contains(code),
        error => matches!(error, Error::NoGpu(_)),
    }
}

fn open_card(ordinal: u32) -> Subject {
    let opened = Device::cuda(ordinal).and_then(|device| device.gpu_info().map(|gpu| Subject::Card(device, gpu)));
    opened.unwrap_or_else(|error| Subject::Broken(ordinal, error))
}
