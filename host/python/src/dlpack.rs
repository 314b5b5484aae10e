//! Tensors from and to DLPack's capsules.

use std::ffi::c_void;
use std::fmt::Display;

use dlpark::ffi::{DLDataType, DLDataTypeCode, DLDevice, DLDeviceType, DLManagedTensor, DLManagedTensorVersioned};
use dlpark::metadata::Fixed;
use dlpark::{DlpackFlags, Managed, ManagedTensorBase};
use pyo3::exceptions::PyBufferError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::arguments::Any;
use crate::error::InputTypeError;
use crate::tensor::{Owner, Tensor};

/// The names of DLPack's type codes. Those before 6 are followed by their bits.
#[rustfmt::skip]
const TYPE_NAMES: [&str; 18] = [
    "int", "uint", "float", "handle", "bfloat", "complex", "bool",
    "float8_e3m4", "float8_e4m3", "float8_e4m3b11fnuz", "float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2",
    "float8_e5m2fnuz", "float8_e8m0fnu", "float6_e2m3fn", "float6_e3m2fn", "float4_e2m1fn",
];

fn refusal(reason: impl Display) -> PyErr {
    InputTypeError::new_err(reason.to_string())
}

pub fn import(capsule: &Any) -> PyResult<Tensor> {
    // Given any other object, dlpark would ask it for a capsule, with no regard to streams.
    if !capsule.is_instance_of::<PyCapsule>() {
        return Err(refusal("__dlpack__ did not return a capsule"));
    }
    let managed = dlpark::python::from_dlpack(capsule.as_borrowed(), None, None)?;
    let tensor = managed.validate().map_err(refusal)?;
    let card = match tensor.device().device_type {
        DLDeviceType::CPU | DLDeviceType::CUDAHOST => None,
        DLDeviceType::CUDA | DLDeviceType::CUDAMANAGED => Some(tensor.device().device_id as u32),
        DLDeviceType(other) => return Err(refusal(format!("the array is on a device of DLPack type {other}"))),
    };
    let dtype = tensor.dtype();
    let bits = usize::from(dtype.bits) * usize::from(dtype.lanes);
    if !bits.is_multiple_of(8) || dtype.code == DLDataTypeCode::OPAQUEHANDLE {
        return Err(refusal(format!(
            "the array's elements are handles, or are not whole bytes: {bits} bits; view it as uint8"
        )));
    }
    let element_len = bits / 8;
    let strides = tensor.strides_or_compact().map_err(refusal)?;
    // Addresses wrap. CuPy relies on it: it exports a negative stride as an unsigned count of elements (cupy#10172).
    let strides = strides.iter().map(|&stride| (stride as isize).wrapping_mul(element_len as isize));
    let axes = tensor.shape().iter().map(|&len| len as usize).zip(strides).collect();
    // An offset from null is no address.
    let data = tensor.data_ptr() as u64;
    let address = if data == 0 { 0 } else { data.wrapping_add(tensor.byte_offset()) };
    // SAFETY: the producer keeps its elements there until the deleter is called, which dropping `managed` does.
    unsafe { Tensor::new(card, address, element_len, axes, name_of(dtype), Box::new(managed)) }
}

/// The name that NumPy, ml_dtypes and PyTorch have for a type.
fn name_of(DLDataType { code, bits, lanes }: DLDataType) -> Option<String> {
    let kind = TYPE_NAMES.get(usize::from(code.0))?;
    let scalar = if code.0 < DLDataTypeCode::BOOL.0 { format!("{kind}{bits}") } else { kind.to_string() };
    Some(if lanes == 1 { scalar } else { format!("{scalar}_x{lanes}") })
}

/// DLPack's type and number for the host or a card.
pub fn device_of(card: Option<u32>) -> DLDevice {
    let device_type = if card.is_some() { DLDeviceType::CUDA } else { DLDeviceType::CPU };
    DLDevice { device_type, device_id: card.unwrap_or(0) as i32 }
}

/// A row-major matrix of bytes, to be exported.
pub struct ByteMatrix {
    pub card: Option<u32>,
    pub address: u64,
    pub shape: [usize; 2],
    /// Whether it was copied for this consumer.
    pub is_copy: bool,
}

impl ByteMatrix {
    /// A capsule, in the structure that a consumer of this version takes.
    ///
    /// # Safety
    ///
    /// `owner` must keep the matrix allocated, and must be the only reference to a copy.
    pub unsafe fn export(self, py: Python<'_>, max_version: Option<(u32, u32)>, owner: Owner) -> PyResult<Any<'_>> {
        // SAFETY: the caller's promise is the same.
        unsafe {
            match max_version {
                Some((1.., _)) => self.managed::<DLManagedTensorVersioned>(owner)?.into_pyobject(py),
                _ => self.managed::<DLManagedTensor>(owner)?.into_pyobject(py),
            }
        }
    }

    /// # Safety
    ///
    /// As [`Self::export`].
    unsafe fn managed<M: ManagedTensorBase>(self, owner: Owner) -> PyResult<Managed<M>> {
        let tensor = Fixed::new(self.shape, [self.shape[1], 1]).initialize_as::<M>(Box::new(owner));
        let mut tensor = tensor.map_err(|error| PyBufferError::new_err(error.to_string()))?;
        tensor.set_data(self.address as *mut c_void).set_device(device_of(self.card));
        tensor.set_dtype(DLDataType { code: DLDataTypeCode::UINT, bits: 8, lanes: 1 });
        // SAFETY: the fields describe the matrix, which the tensor's context keeps alive, and keeps alone if it is a copy.
        unsafe {
            tensor.set_flags_unchecked(if self.is_copy { DlpackFlags::IS_COPIED } else { DlpackFlags::empty() });
            Ok(tensor.finish())
        }
    }
}
