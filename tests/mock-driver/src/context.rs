//! The cards, their primary contexts, and each thread's stack of contexts.

use std::cell::Cell;
use std::ffi::c_char;

use crate::card::MAX_CARDS;
use crate::control::Settings;
use crate::launch::{DEFAULT_SHARED_BYTES, MAX_BLOCKS, MAX_THREADS};
use crate::state::{Driver, Failure, Handle, INVALID_CONTEXT, INVALID_DEVICE, INVALID_VALUE, Result, demand, misuse};
use crate::{Out, TextOut};

/// The primary context of card 0. The others follow it, as their UUIDs do.
const FIRST_PRIMARY: Handle = 0x100;
const FIRST_UUID: u128 = 0x01234567_89ab_cdef_0123_456789abcd00;
const FIRST_SLICE_UUID: u128 = 0xfedcba98_7654_3210_fedc_ba9876543200;
/// What `cuCtxCreate` gives: a context of other code in the process, in which nothing can be done.
const FOREIGN: Handle = 0x200;
const NAME: &str = "Mock GPU (emulated on the CPU)";
const NO_DEVICE: i32 = 100;
/// So few that small jobs already take the launches that are meant for wide ones.
const MULTIPROCESSORS: i32 = 2;

thread_local! {
    /// The top is first. It has no destructor, so that it outlives the caller's thread-local values.
    static STACK: Cell<[Handle; 16]> = const { Cell::new([0; 16]) };
}

pub fn current() -> Handle {
    STACK.get()[0]
}

/// The card whose primary context this is.
pub fn card_of(context: Handle) -> Option<usize> {
    context.checked_sub(FIRST_PRIMARY).map(|ordinal| ordinal as usize).filter(|&ordinal| ordinal < MAX_CARDS)
}

fn push(context: Handle) -> Result {
    demand(context == FOREIGN || card_of(context).is_some(), INVALID_CONTEXT, "there is no such context")?;
    let mut stack = STACK.get();
    stack.rotate_right(1);
    demand(std::mem::replace(&mut stack[0], context) == 0, INVALID_CONTEXT, "contexts are pushed and never popped")?;
    STACK.set(stack);
    Ok(())
}

fn pop() -> Handle {
    let mut stack = STACK.get();
    let top = std::mem::take(&mut stack[0]);
    stack.rotate_left(1);
    STACK.set(stack);
    top
}

impl Driver {
    /// The ordinal of a `CUdevice`.
    fn ordinal_of(&self, device: i32) -> Result<usize> {
        let ordinal = usize::try_from(device).ok().filter(|&ordinal| ordinal < self.settings.card_count());
        ordinal.ok_or(Failure::Refused(INVALID_DEVICE))
    }
}

/// The value of a `CUdevice_attribute`.
fn attribute(number: i32, ordinal: usize, settings: &Settings) -> Result<i32> {
    Ok(match number {
        1 | 2 => MAX_THREADS as i32,
        5 => MAX_BLOCKS as i32,
        8 => DEFAULT_SHARED_BYTES as i32,
        81 | 97 => settings.shared_bytes() as i32,
        10 => 32,             // threads in a warp
        12 | 82 => 65_536,    // registers
        13 | 36 => 1_000_000, // clocks, in kHz
        16 => MULTIPROCESSORS,
        17 | 18 | 20 => 0,  // watchdog, integrated, compute mode
        19 | 41 | 115 => 1, // mapped host memory, unified addresses, memory pools
        37 => 256,          // bits of the memory bus
        38 => 4 << 20,      // L2 cache
        39 => 2048,         // threads on an SM
        75 => settings.arch() / 10,
        76 => settings.arch() % 10,
        // How many times faster single precision is than double.
        87 if matches!(settings.arch(), 70 | 80 | 90 | 100) => 2,
        87 => 32,
        // The PCI domain, which no real machine has, the bus and the device.
        50 => 0xffff,
        33 => 0x10 + ordinal as i32,
        34 => 0,
        _ => return Err(misuse(INVALID_VALUE, format!("the mock lacks attribute {number}"))),
    })
}

exports! {
    Early fn cuInit(driver, flags: u32) {
        demand(flags == 0, INVALID_VALUE, "there are no flags")?;
        driver.is_initialised = driver.settings.card_count() > 0;
        if driver.is_initialised { Ok(()) } else { Err(Failure::Refused(NO_DEVICE)) }
    }

    Early fn cuDriverGetVersion(_, version: Out<i32>) {
        version.set(13_000)
    }

    // The toolkit's stub fails here too, which makes cust's `Display` panic.
    Early fn cuGetErrorString(_, _code: i32, _text: Out<*const c_char>) {
        Err(misuse(INVALID_VALUE, "a cust error was displayed"))
    }

    Plain fn cuDeviceGetCount(driver, count: Out<i32>) {
        count.set(driver.settings.card_count() as i32)
    }

    Plain fn cuDeviceGet(driver, device: Out<i32>, ordinal: i32) {
        driver.ordinal_of(ordinal)?;
        device.set(ordinal)
    }

    Plain fn cuDeviceGetName(driver, name: TextOut, room: u32, device: i32) {
        driver.ordinal_of(device)?;
        name.set(driver.settings.name.as_deref().unwrap_or(NAME), room)
    }

    Plain fn cuDeviceGetUuid(driver, uuid: Out<[u8; 16]>, device: i32) {
        let ordinal = driver.ordinal_of(device)?;
        uuid.set((FIRST_UUID + if driver.settings.has_mig { 0 } else { ordinal as u128 }).to_be_bytes())
    }

    Plain fn cuDeviceGetUuid_v2(driver, uuid: Out<[u8; 16]>, device: i32) {
        let first = if driver.settings.has_mig { FIRST_SLICE_UUID } else { FIRST_UUID };
        uuid.set((first + driver.ordinal_of(device)? as u128).to_be_bytes())
    }

    Plain fn cuDeviceGetAttribute(driver, value: Out<i32>, number: i32, device: i32) {
        value.set(attribute(number, driver.ordinal_of(device)?, &driver.settings)?)
    }

    Plain fn cuDeviceTotalMem_v2(driver, bytes: Out<u64>, device: i32) {
        driver.ordinal_of(device)?;
        bytes.set(driver.settings.memory_bytes())
    }

    Plain fn cuDevicePrimaryCtxRetain(driver, context: Out<Handle>, device: i32) {
        let ordinal = driver.ordinal_of(device)?;
        driver.cards[ordinal].retains += 1;
        context.set(FIRST_PRIMARY + ordinal as Handle)
    }

    Plain fn cuDevicePrimaryCtxGetState(driver, device: i32, flags: Out<u32>, is_active: Out<i32>) {
        flags.set(0)?;
        is_active.set((driver.cards[driver.ordinal_of(device)?].retains > 0).into())
    }

    Undo fn cuDevicePrimaryCtxRelease_v2(driver, device: i32) {
        let card = driver.cards.get_mut(device as usize).filter(|card| card.retains > 0);
        let card = card.ok_or_else(|| misuse(INVALID_CONTEXT, "the context is not retained"))?;
        card.retains -= 1;
        if card.retains == 0 { card.end_context() } else { Ok(()) }
    }

    Plain fn cuCtxCreate_v2(driver, context: Out<Handle>, _flags: u32, device: i32) {
        driver.ordinal_of(device)?;
        push(FOREIGN)?;
        context.set(FOREIGN)
    }

    Undo fn cuCtxDestroy_v2(_, context: Handle) {
        demand(context == FOREIGN && pop() == FOREIGN, INVALID_CONTEXT, "that context is not current")
    }

    Plain fn cuCtxPushCurrent_v2(driver, context: Handle) {
        let is_retained = card_of(context).is_none_or(|ordinal| driver.cards[ordinal].retains > 0);
        demand(is_retained, INVALID_CONTEXT, "the context is not retained")?;
        push(context)
    }

    Undo fn cuCtxPopCurrent_v2(_, context: Out<Handle>) {
        let top = pop();
        demand(top != 0, INVALID_CONTEXT, "no context is current")?;
        if context.0.is_null() { Ok(()) } else { context.set(top) }
    }

    Plain fn cuCtxSetCurrent(_, context: Handle) {
        pop();
        if context == 0 { Ok(()) } else { push(context) }
    }

    Plain fn cuCtxGetCurrent(_, context: Out<Handle>) {
        context.set(current())
    }

    Finish fn cuCtxSynchronize(driver) {
        driver.finish_all();
        Ok(())
    }
}
