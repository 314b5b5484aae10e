//! Tensors from the buffer protocol.
//!
//! The stable ABI lists these functions only from Python 3.11, so PyO3 leaves them out of a wheel for 3.9. Every CPython 3
//! exports them, with the same structure.

use std::ffi::{c_char, c_int, c_void};
use std::mem::MaybeUninit;
use std::slice;

use hashgrove::Integer;
use pyo3::ffi::PyObject;
use pyo3::prelude::*;

use crate::arguments::Any;
use crate::tensor::Tensor;

/// `PyBUF_STRIDES`: the exporter must give a shape and strides, and may not use pointers to rows.
const WITH_STRIDES: c_int = 0x18;

/// `Py_buffer`.
#[repr(C)]
struct Raw {
    buf: *mut c_void,
    obj: *mut PyObject,
    len: isize,
    itemsize: isize,
    readonly: c_int,
    ndim: c_int,
    format: *mut c_char,
    shape: *mut isize,
    strides: *mut isize,
    suboffsets: *mut isize,
    internal: *mut c_void,
}

unsafe extern "C" {
    fn PyObject_GetBuffer(exporter: *mut PyObject, view: *mut Raw, flags: c_int) -> c_int;
    fn PyBuffer_Release(view: *mut Raw);
}

/// A buffer that is held, so that its exporter cannot free or resize it. It is boxed because it may point into itself.
struct Held(Box<Raw>);

// SAFETY: nothing uses it but `drop`, which takes the GIL.
unsafe impl Send for Held {}
// SAFETY: as above.
unsafe impl Sync for Held {}

impl Drop for Held {
    fn drop(&mut self) {
        // SAFETY: the buffer was acquired once, and the thread is attached to the interpreter.
        Python::try_attach(|_| unsafe { PyBuffer_Release(&mut *self.0) });
    }
}

/// `format` is the buffer's, in the syntax of the `struct` module.
pub fn import(exporter: &Any, format: &str) -> PyResult<Tensor> {
    let mut raw: Box<MaybeUninit<Raw>> = Box::new_uninit();
    // SAFETY: the call fills in the structure unless it fails.
    let held = match unsafe { PyObject_GetBuffer(exporter.as_ptr(), raw.as_mut_ptr(), WITH_STRIDES) } {
        // SAFETY: as above.
        0 => Held(unsafe { raw.assume_init() }),
        _ => return Err(PyErr::fetch(exporter.py())),
    };
    let Raw { buf, itemsize, ndim, shape, strides, .. } = *held.0;
    // SAFETY: strides were asked for, so with any axes both arrays have `ndim` entries.
    let list = |array| if ndim > 0 { unsafe { slice::from_raw_parts(array, ndim as usize) } } else { &[] };
    let axes = list(shape).iter().zip(list(strides)).map(|(&len, &stride)| (len as usize, stride)).collect();
    let integer = match (format.trim_start_matches(['@', '=', '<']), itemsize) {
        ("i" | "l", 4) => Some(Integer::I32),
        ("I" | "L", 4) => Some(Integer::U32),
        ("l" | "q" | "n", 8) => Some(Integer::I64),
        ("L" | "Q" | "N", 8) => Some(Integer::U64),
        _ => None,
    };
    // SAFETY: the exporter keeps its elements there while the buffer is held.
    unsafe { Tensor::new(None, buf as u64, itemsize as usize, axes, integer, Box::new(held)) }
}
