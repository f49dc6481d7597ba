"""mstx for Python: name the phases of a program, for `unspool collect --marks` to record.

With no tool the calls record nothing. SPDX-License-Identifier: BSD-2-Clause
"""

import ctypes
import os
from typing import Optional

__all__ = ["get_tool_id", "mark", "range_end", "range_start"]

_NAME = "libms_tools_ext.so"
_HERE = os.path.dirname(os.path.realpath(__file__))
# It is beside this file in a build, and in PREFIX/lib once installed.
_PATHS = [os.path.join(_HERE, _NAME), os.path.join(_HERE, "..", "..", _NAME)]
# PyDLL keeps the GIL, so that a mark never hands it to another thread.
_library = ctypes.PyDLL(next((path for path in _PATHS if os.path.exists(path)), _NAME))

_library.mstxMarkA.argtypes = [ctypes.c_char_p, ctypes.c_void_p]
_library.mstxRangeStartA.argtypes = [ctypes.c_char_p, ctypes.c_void_p]
_library.mstxRangeStartA.restype = ctypes.c_uint64
_library.mstxRangeEnd.argtypes = [ctypes.c_uint64]


def _encoded(message: Optional[str]) -> Optional[bytes]:
    return None if message is None else message.encode(errors="replace")


def mark(message: Optional[str] = None, stream: Optional[int] = None) -> None:
    """An instant."""
    _library.mstxMarkA(_encoded(message), stream)


def range_start(message: Optional[str] = None, stream: Optional[int] = None) -> int:
    """Returns the id for range_end, which any thread may call."""
    return int(_library.mstxRangeStartA(_encoded(message), stream))


def range_end(rangeId: int = 0) -> None:
    _library.mstxRangeEnd(rangeId)


def get_tool_id() -> int:
    """0 if no tool is recording."""
    tool = ctypes.c_uint64()
    _library.mstxGetToolId(ctypes.byref(tool))
    return tool.value
