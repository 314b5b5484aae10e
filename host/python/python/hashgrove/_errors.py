"""The exceptions. Each is also the built-in one that Python would raise for its cause."""


class Error(Exception):
    """The base of every exception of this package."""


class InputTypeError(Error, TypeError):
    """An argument is of a type that cannot be used, such as an array of objects."""


class InputError(Error, ValueError):
    """An argument has a value that cannot be used, such as an unknown name or a number outside the field."""


class LeafIndexError(InputError, IndexError):
    """The tree has no leaf with that index."""


class Rejected(Error, ValueError):
    """A proof does not prove what was claimed."""


class OutOfMemory(Error, MemoryError):
    """The GPU or the host ran out of memory. Later calls still work."""


class DeviceError(Error, RuntimeError):
    """There is no GPU to use, or it failed."""
