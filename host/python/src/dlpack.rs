//! Tensors from and to DLPack's capsules, with the structures of the `dlpark` crate.

use std::ffi::{CStr, c_void};
use std::ptr::null_mut;
use std::slice;

use dlpark::ffi::{DLDataType, DLDataTypeCode, DLDevice, DLDeviceType, DLManagedTensor, DLManagedTensorVersioned};
use dlpark::ffi::{DLPackVersion, DLTensor};
use dlpark::{DlpackFlags, Managed, ManagedTensorBase};
use hashgrove::Integer;
use pyo3::ffi;
use pyo3::prelude::*;

use crate::arguments::Any;
use crate::error::InputTypeError;
use crate::tensor::{Owner, Tensor};

/// One of DLPack's two structures.
pub trait Capsuled: ManagedTensorBase + Sized + 'static {
    /// The name of its capsule, and the name once a consumer has taken the tensor.
    const NAME: &CStr;
    const USED: &CStr;

    fn new(tensor: DLTensor, deleter: unsafe extern "C" fn(*mut Self)) -> Self;
}

impl Capsuled for DLManagedTensor {
    const NAME: &CStr = c"dltensor";
    const USED: &CStr = c"used_dltensor";

    fn new(dl_tensor: DLTensor, deleter: unsafe extern "C" fn(*mut Self)) -> Self {
        Self { dl_tensor, manager_ctx: null_mut(), deleter: Some(deleter) }
    }
}

impl Capsuled for DLManagedTensorVersioned {
    const NAME: &CStr = c"dltensor_versioned";
    const USED: &CStr = c"used_dltensor_versioned";

    fn new(dl_tensor: DLTensor, deleter: unsafe extern "C" fn(*mut Self)) -> Self {
        let version = DLPackVersion { major: 1, minor: 0 };
        Self { version, manager_ctx: null_mut(), deleter: Some(deleter), flags: DlpackFlags::empty(), dl_tensor }
    }
}

pub fn import(capsule: &Any) -> PyResult<Tensor> {
    let tensor = take::<DLManagedTensorVersioned>(capsule).or_else(|| take::<DLManagedTensor>(capsule));
    tensor.unwrap_or_else(|| Err(InputTypeError::new_err("__dlpack__ did not return a fresh DLPack capsule")))
}

/// Takes the tensor out of a capsule, if it holds this structure.
fn take<M: Capsuled>(capsule: &Any) -> Option<PyResult<Tensor>> {
    // SAFETY: a capsule of this name holds this structure. Renaming it makes the tensor ours to delete.
    let managed = unsafe {
        let pointer = unused::<M>(capsule.as_ptr())?;
        ffi::PyCapsule_SetName(capsule.as_ptr(), M::USED.as_ptr());
        Managed::from_raw(pointer)
    };
    Some(managed.map_err(|error| InputTypeError::new_err(error.to_string())).and_then(describe))
}

/// The structure in a capsule that no consumer has taken it from.
///
/// # Safety
///
/// `capsule` must be a Python object, and the thread must be attached to the interpreter.
unsafe fn unused<M: Capsuled>(capsule: *mut ffi::PyObject) -> Option<*mut M> {
    // SAFETY: the caller's promise is the one that these ask for.
    unsafe {
        (ffi::PyCapsule_IsValid(capsule, M::NAME.as_ptr()) != 0)
            .then(|| ffi::PyCapsule_GetPointer(capsule, M::NAME.as_ptr()).cast())
    }
}

fn describe<M: Capsuled>(managed: Managed<M>) -> PyResult<Tensor> {
    // SAFETY: the structure is alive until `managed` is dropped.
    let DLTensor { data, device, ndim, dtype, shape, strides, byte_offset } = *unsafe { managed.tensor() };
    let refuse = |reason: String| Err(InputTypeError::new_err(reason));
    let card = match device.device_type {
        DLDeviceType::CPU | DLDeviceType::CUDAHOST => None,
        DLDeviceType::CUDA | DLDeviceType::CUDAMANAGED => Some(device.device_id as u32),
        DLDeviceType(other) => return refuse(format!("the array is on a device of DLPack type {other}")),
    };
    let bits = usize::from(dtype.bits) * usize::from(dtype.lanes);
    if !bits.is_multiple_of(8) || dtype.code == DLDataTypeCode::OPAQUEHANDLE {
        return refuse(format!(
            "the array's elements are handles, or are not whole bytes: {bits} bits; view it as uint8"
        ));
    }
    let list = |array: *mut i64| {
        // SAFETY: each array that is there has `ndim` entries.
        (ndim > 0 && !array.is_null()).then(|| unsafe { slice::from_raw_parts(array, ndim as usize) })
    };
    let lens = list(shape).unwrap_or_default();
    let dense = |axis: usize| lens[axis + 1..].iter().fold(1i64, |product, &len| product.saturating_mul(len));
    // Addresses wrap. CuPy relies on it: it exports a negative stride as an unsigned count of elements (cupy#10172).
    let stride =
        |axis: usize| list(strides).map_or_else(|| dense(axis), |strides| strides[axis]).wrapping_mul(bits as i64 / 8);
    if lens.len() as i64 != i64::from(ndim) || lens.iter().any(|&len| len < 0) {
        return refuse("the array's shape is missing or negative".into());
    }
    let axes = lens.iter().enumerate().map(|(axis, &len)| (len as usize, stride(axis) as isize)).collect();
    let integer = match (dtype.code, dtype.bits, dtype.lanes) {
        (DLDataTypeCode::INT, 32, 1) => Some(Integer::I32),
        (DLDataTypeCode::UINT, 32, 1) => Some(Integer::U32),
        (DLDataTypeCode::INT, 64, 1) => Some(Integer::I64),
        (DLDataTypeCode::UINT, 64, 1) => Some(Integer::U64),
        _ => None,
    };
    // SAFETY: the producer keeps its elements there until the deleter is called, which dropping `managed` does.
    unsafe { Tensor::new(card, (data as u64).wrapping_add(byte_offset), bits / 8, axes, integer, Box::new(managed)) }
}

/// DLPack's type and number for the host or a card.
pub fn device_of(card: Option<u32>) -> DLDevice {
    let device_type = if card.is_some() { DLDeviceType::CUDA } else { DLDeviceType::CPU };
    DLDevice { device_type, device_id: card.unwrap_or(0) as i32 }
}

/// An exported tensor. The structure comes first, so that its address is this one's.
#[repr(C)]
struct Exported<M> {
    managed: M,
    /// The shape, and then the strides.
    _axes: Vec<i64>,
    _owner: Owner,
}

/// A capsule of a row-major matrix of bytes at `address`, which `owner` keeps alive.
pub fn export<M: Capsuled>(
    py: Python<'_>,
    card: Option<u32>,
    address: u64,
    [height, width]: [usize; 2],
    owner: Owner,
) -> PyResult<Any<'_>> {
    unsafe extern "C" fn delete<M>(managed: *mut M) {
        // SAFETY: the pointer is that of the box below, and DLPack calls a deleter once.
        drop(unsafe { Box::from_raw(managed.cast::<Exported<M>>()) });
    }
    unsafe extern "C" fn destroy<M: Capsuled>(capsule: *mut ffi::PyObject) {
        // SAFETY: Python calls this on the capsule below. If it still has its name, no consumer took the tensor.
        unsafe { unused::<M>(capsule).into_iter().for_each(|managed| delete(managed)) }
    }
    let mut axes = vec![height as i64, width as i64, width as i64, 1];
    let (dtype, shape) = (DLDataType { code: DLDataTypeCode::UINT, bits: 8, lanes: 1 }, axes.as_mut_ptr());
    let (data, device, strides) = (address as *mut c_void, device_of(card), shape.wrapping_add(2));
    let managed = M::new(DLTensor { data, device, ndim: 2, dtype, shape, strides, byte_offset: 0 }, delete::<M>);
    let pointer = Box::into_raw(Box::new(Exported { managed, _axes: axes, _owner: owner }));
    // SAFETY: the capsule owns the box, unless it could not be made.
    unsafe {
        let capsule = ffi::PyCapsule_New(pointer.cast(), M::NAME.as_ptr(), Some(destroy::<M>));
        Bound::from_owned_ptr_or_err(py, capsule).inspect_err(|_| delete::<M>(pointer.cast()))
    }
}
