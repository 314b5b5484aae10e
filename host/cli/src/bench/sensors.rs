//! What NVML tells of a card: its clocks, heat, power, ECC errors and link. Without that library there are no readings.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use nvml_wrapper::Nvml;
use nvml_wrapper::bitmasks::device::ThrottleReasons;
use nvml_wrapper::enum_wrappers::device::{Clock, EccCounter, MemoryError, TemperatureSensor};
use serde::Serialize;

static NVML: LazyLock<Option<Nvml>> = LazyLock::new(|| Nvml::init().ok());

/// What can hold down the clock of a busy card.
const THROTTLES: [(ThrottleReasons, &str); 7] = [
    (ThrottleReasons::SW_POWER_CAP, "power cap"),
    (ThrottleReasons::SW_THERMAL_SLOWDOWN, "heat"),
    (ThrottleReasons::HW_THERMAL_SLOWDOWN, "heat"),
    (ThrottleReasons::HW_POWER_BRAKE_SLOWDOWN, "power brake"),
    (ThrottleReasons::HW_SLOWDOWN, "hardware slowdown"),
    (ThrottleReasons::APPLICATIONS_CLOCKS_SETTING, "clock setting"),
    (ThrottleReasons::SYNC_BOOST, "sync boost"),
];

/// The driver's release, such as `580.95.05`.
pub fn driver_release() -> Option<String> {
    NVML.as_ref()?.sys_driver_version().ok()
}

pub struct Sensor {
    device: nvml_wrapper::Device<'static>,
    ecc_errors_before: Option<EccErrors>,
}

/// A card at one moment. A value that the card does not report is absent.
#[derive(Clone, Default, Serialize)]
pub struct Reading {
    /// Since the benchmark began.
    pub seconds: f64,
    pub clock_mhz: Option<u32>,
    pub memory_clock_mhz: Option<u32>,
    pub celsius: Option<u32>,
    pub watts: Option<f64>,
    pub throttled_by: BTreeSet<&'static str>,
    /// Since the benchmark began.
    pub new_ecc_errors: Option<EccErrors>,
    pub link: Option<Link>,
}

#[derive(Clone, Copy, Serialize)]
pub struct EccErrors {
    pub corrected: u64,
    pub uncorrected: u64,
}

/// A PCIe link.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Link {
    pub generation: u32,
    pub lanes: u32,
    /// The most that the card and its slot allow.
    pub max_lanes: u32,
}

impl Sensor {
    /// NVML numbers cards differently from CUDA, so they are matched by UUID.
    pub fn of(uuid: &str) -> Option<Self> {
        let device = NVML.as_ref()?.device_by_uuid(uuid).ok()?;
        Some(Self { ecc_errors_before: ecc_errors(&device), device })
    }

    /// The energy that the card has drawn since its driver was loaded.
    pub fn joules(&self) -> Option<f64> {
        Some(self.device.total_energy_consumption().ok()? as f64 / 1e3)
    }

    pub fn read(&self) -> Reading {
        let reasons = self.device.current_throttle_reasons().unwrap_or(ThrottleReasons::empty());
        let since = |(now, before): (EccErrors, EccErrors)| EccErrors {
            corrected: now.corrected.saturating_sub(before.corrected),
            uncorrected: now.uncorrected.saturating_sub(before.uncorrected),
        };
        Reading {
            seconds: 0.0,
            clock_mhz: self.device.clock_info(Clock::SM).ok(),
            memory_clock_mhz: self.device.clock_info(Clock::Memory).ok(),
            celsius: self.device.temperature(TemperatureSensor::Gpu).ok(),
            watts: self.device.power_usage().ok().map(|milliwatts| f64::from(milliwatts) / 1e3),
            throttled_by: THROTTLES.iter().filter(|(flag, _)| reasons.contains(*flag)).map(|&(_, name)| name).collect(),
            new_ecc_errors: ecc_errors(&self.device).zip(self.ecc_errors_before).map(since),
            link: self.link(),
        }
    }

    fn link(&self) -> Option<Link> {
        Some(Link {
            generation: self.device.current_pcie_link_gen().ok()?,
            lanes: self.device.current_pcie_link_width().ok()?,
            max_lanes: self.device.max_pcie_link_width().ok()?,
        })
    }
}

fn ecc_errors(device: &nvml_wrapper::Device) -> Option<EccErrors> {
    let count = |kind| device.total_ecc_errors(kind, EccCounter::Volatile).ok();
    Some(EccErrors { corrected: count(MemoryError::Corrected)?, uncorrected: count(MemoryError::Uncorrected)? })
}

/// All that throttled the card in any of the readings, as a list.
pub fn throttles(readings: &[Reading]) -> Option<String> {
    let names: BTreeSet<_> = readings.iter().flat_map(|reading| &reading.throttled_by).copied().collect();
    (!names.is_empty()).then(|| Vec::from_iter(names).join(", "))
}
