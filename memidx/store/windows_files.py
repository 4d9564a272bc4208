"""Two things about files that Python's own functions do not offer on Windows. Import it only there."""

import ctypes
import msvcrt
import os
import sys
from ctypes import wintypes

assert sys.platform == "win32"  # tells mypy on other systems to read no further

_READ_DATA = 0x8000_0000  # GENERIC_READ
_READ_ATTRIBUTES = 0x80
_SHARE_READ_WRITE_DELETE = 0x7
_OPEN_EXISTING = 3
_FOLDERS_TOO = 0x0200_0000  # FILE_FLAG_BACKUP_SEMANTICS
_FILE_BASIC_INFO = 0
_NO_HANDLE = wintypes.HANDLE(-1).value
_TICK_NS = 100
_TICKS_BEFORE_1970 = 116_444_736_000_000_000

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel.CreateFileW.restype = wintypes.HANDLE


class _BasicInfo(ctypes.Structure):
    _fields_ = (
        ("created", wintypes.LARGE_INTEGER),
        ("accessed", wintypes.LARGE_INTEGER),
        ("written", wintypes.LARGE_INTEGER),
        ("changed", wintypes.LARGE_INTEGER),
        ("attributes", wintypes.DWORD),
    )


def change_time_ns(path: str) -> int:
    """Return when the file or folder last changed in any way. Raises OSError.

    This is what `st_ctime_ns` is elsewhere. On Windows that is when the file was made.
    """
    handle, info = _open(path, _READ_ATTRIBUTES, _FOLDERS_TOO), _BasicInfo()
    try:
        if not _kernel.GetFileInformationByHandleEx(
            wintypes.HANDLE(handle), _FILE_BASIC_INFO, ctypes.byref(info), ctypes.sizeof(info)
        ):
            raise ctypes.WinError(ctypes.get_last_error())
    finally:
        _kernel.CloseHandle(wintypes.HANDLE(handle))
    return int(info.changed - _TICKS_BEFORE_1970) * _TICK_NS


def open_shared(path: str, flags: int) -> int:
    """Return a descriptor for reading that lets others rename or delete the file. Raises OSError."""
    return msvcrt.open_osfhandle(_open(path, _READ_DATA, 0), flags & os.O_NOINHERIT | os.O_RDONLY)


def _open(path: str, access: int, options: int) -> int:
    """Return a handle of an existing file, which keeps no one else from using it. Raises OSError."""
    path = os.fspath(path)
    if "\0" in path:  # Windows would open the path that ends there
        raise ValueError("embedded null character")
    handle: int = _kernel.CreateFileW(
        path, wintypes.DWORD(access), _SHARE_READ_WRITE_DELETE, None, _OPEN_EXISTING, options, None
    )
    if handle == _NO_HANDLE:
        raise ctypes.WinError(ctypes.get_last_error())
    return handle
