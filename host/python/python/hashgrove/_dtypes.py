"""Names the type of an input's elements, and refuses those whose bytes are not exactly their values."""

import math
import re
import struct
import sys
from typing import Any

from ._errors import InputTypeError

_OBJECTS = "the array holds references to objects; give an array of numbers"
_STRINGS = "an array of strings pads each to the longest; give a list of bytes, or view fixed-width bytes as uint8"
_PADDING = "the array's elements have padding, which differs between equal arrays"

# The kinds of number among the codes of a buffer's format. A `Z` before a float's code makes it complex.
_KINDS = {"bhilqn": "int", "cBHILQN": "uint", "efd": "float", "?": "bool"}
_KIND_OF_CODE = {code: kind for codes, kind in _KINDS.items() for code in codes}
_FIELD_NAMES = re.compile(":[^:]*:")
# One item of a format: what gives its shape and byte order, whether it is complex, and its code.
_ITEM = re.compile(r"([^a-zA-Z?&]*)(Z(?=[fdg]))?([a-zA-Z?&])")


def of_numpy(dtype: Any) -> str | None:
    """The name of a NumPy dtype. Records, raw bytes and big-endian numbers have none."""
    if dtype.kind in "SUT":
        raise InputTypeError(_STRINGS)
    if dtype.hasobject:
        raise InputTypeError(_OBJECTS)
    numpy = sys.modules["numpy"]
    if dtype.char in "gG" and numpy.finfo(dtype).nmant == 63:
        raise InputTypeError(f"{_PADDING}: a long double of x86 has 10 bytes in 16; convert it with astype")
    if dtype.names is not None:
        _check_record(dtype)
    return None if issubclass(dtype.type, numpy.void) or not dtype.isnative else str(dtype.name)


def _check_record(dtype: Any) -> None:
    """Its fields may overlap, but must leave no gap."""
    end = 0
    for field, offset, *_ in sorted(dtype.fields.values(), key=lambda field: field[1]):
        of_numpy(field.base)
        if offset <= end:
            end = max(end, offset + field.itemsize)
    if end != dtype.itemsize:
        raise InputTypeError(f"{_PADDING}; remove it with numpy.lib.recfunctions.repack_fields(x, recurse=True)")


def of_buffer(view: memoryview) -> str | None:
    """NumPy's name for a buffer's format, under the same rules."""
    items = _ITEM.findall(_FIELD_NAMES.sub("", view.format).replace("T{", ""))
    value_bytes = 0
    for prefix, is_complex, code in items:
        if code in "spuw":
            raise InputTypeError(_STRINGS)
        if code in "OPXzZ&":
            raise InputTypeError(_OBJECTS)
        if code in _KIND_OF_CODE:
            count = math.prod(map(int, re.findall(r"\d+", prefix)))
            value_bytes += count * struct.calcsize(code) * (2 if is_complex else 1)
    if value_bytes != view.itemsize:
        raise InputTypeError(f"{_PADDING}; give an array of numbers, or of records with no gaps")
    code = view.format.lstrip("@=<")
    kind = "complex" if code in ("Zf", "Zd") else _KIND_OF_CODE.get(code)
    return kind if kind in (None, "bool") else f"{kind}{8 * view.itemsize}"
