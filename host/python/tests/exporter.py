"""DLPack's structures by hand, so that a test needs no tensor library."""

import ctypes as c

import numpy as np

Deleter = c.CFUNCTYPE(None, c.c_void_p)
new_capsule = c.PYFUNCTYPE(c.py_object, c.c_void_p, c.c_char_p, c.c_void_p)(("PyCapsule_New", c.pythonapi))
capsule_pointer = c.PYFUNCTYPE(c.c_void_p, c.py_object, c.c_char_p)(("PyCapsule_GetPointer", c.pythonapi))


class Managed(c.Structure):
    _fields_ = (
        ("data", c.c_uint64),
        ("device", c.c_int32 * 2),
        ("ndim", c.c_int32),
        ("dtype", c.c_uint8 * 4),
        ("shape", c.c_void_p),
        ("strides", c.c_void_p),
        ("byte_offset", c.c_uint64),
        ("context", c.c_void_p),
        ("deleter", Deleter),
    )


class Exporter:
    """Exports the dtype, shape and strides of `x`, at any address. It counts the exports that are still held."""

    def __init__(self, x, device, data, byte_offset):
        self.x, self.device, self.exports = x, device, 0
        self.axes = np.array([x.shape, [stride // x.itemsize for stride in x.strides]], "i8")
        dtype = ("iuf".index(x.dtype.kind), 8 * x.itemsize, 1, 0)
        shape = self.axes.ctypes.data
        strides = shape + 8 * x.ndim
        self.managed = Managed(data, device, x.ndim, dtype, shape, strides, byte_offset, None, Deleter(self.delete))

    def delete(self, _):
        self.exports -= 1

    def __dlpack_device__(self):
        return self.device

    def __dlpack__(self, stream=None, max_version=None):
        assert stream == (1 if self.device[0] == 2 else None)
        self.exports += 1
        return new_capsule(c.addressof(self.managed), b"dltensor", None)


def is_copied(x, **request):
    """DLPack's flag `IS_COPIED`. The flags follow a version and two pointers."""
    capsule = x.__dlpack__(max_version=(1, 0), **request)
    return bool(c.c_uint64.from_address(capsule_pointer(capsule, b"dltensor_versioned") + 24).value & 2)
