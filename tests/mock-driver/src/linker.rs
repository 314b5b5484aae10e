//! The linker, which takes the kernels that are written at run time. Its cubin is the PTX itself.

use crate::state::{Driver, Failure, Handle, INVALID_HANDLE, INVALID_VALUE, Result, demand, misuse};
use crate::{Out, Text};

const INPUT_PTX: u32 = 1;
const INVALID_PTX: i32 = 218;

/// A real driver's exit handler frees memory that a compilation still uses.
pub fn abort_at_exit() {
    unsafe extern "C" {
        safe fn atexit(handler: extern "C" fn()) -> i32;
    }
    extern "C" fn abort() {
        std::process::abort();
    }
    atexit(abort);
}

impl Driver {
    fn linker(&mut self, linker: Handle) -> Result<&mut String> {
        self.card_mut().linkers.get_mut(&linker).ok_or_else(|| misuse(INVALID_HANDLE, "there is no such linker"))
    }
}

exports! {
    Work fn cuLinkCreate_v2(driver, _count: u32, _options: u64, _values: u64, linker: Out<Handle>) {
        let handle = driver.new_handle();
        driver.card_mut().linkers.insert(handle, String::new());
        linker.set(handle)
    }

    Work fn cuLinkAddData_v2(
        driver, linker: Handle, kind: u32, data: Text, len: usize, _name: u64, _count: u32, _options: u64, _values: u64
    ) {
        let ptx = data.get();
        demand(kind == INPUT_PTX && len == ptx.len() + 1, INVALID_VALUE, "the mock links only PTX that ends in a NUL")?;
        if let Some(folder) = &driver.settings.folder_for_modules {
            std::fs::write(folder.join(format!("{linker}.ptx")), ptx).expect("the folder is writable");
        }
        if driver.settings.refuses {
            return Err(Failure::Refused(INVALID_PTX));
        }
        let compiled = if driver.settings.miscompiles { ptx.replace("_sub,", "_add,") } else { ptx.into() };
        *driver.linker(linker)? = compiled;
        Ok(())
    }

    Work fn cuLinkComplete(driver, linker: Handle, cubin: Out<*const u8>, len: Out<usize>) {
        let ptx = driver.linker(linker)?;
        cubin.set(ptx.as_ptr())?;
        len.set(ptx.len())
    }

    Finish fn cuLinkDestroy(driver, linker: Handle) {
        demand(driver.card_mut().linkers.remove(&linker).is_some(), INVALID_HANDLE, "there is no such linker")
    }
}
