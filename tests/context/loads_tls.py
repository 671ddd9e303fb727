"""Loads libraries with thread-local storage, slowly, past the end of glibc's first table of them.

python loads_tls.py LIBPLUGIN LIBSLOW_TLS
"""

import ctypes
import itertools
import shutil
import sys
from pathlib import Path

from launching import launcher

RTLD_DI_TLS_MODID = 9
FIRST_TABLE_ENDS = range(60, 73)
numbers = itertools.count()


def load():
    """Returns the library's place in the table."""
    library = ctypes.CDLL(shutil.copy(sys.argv[2], f"./lib{next(numbers)}.so"))
    place = ctypes.c_size_t()
    ctypes.CDLL(None).dlinfo(
        ctypes.c_void_p(library._handle), RTLD_DI_TLS_MODID, ctypes.byref(place)
    )
    return place.value


launch = launcher(sys.argv[1])
while load() < FIRST_TABLE_ENDS.start:
    pass
launch()
Path("be-slow").touch()
while load() in FIRST_TABLE_ENDS:
    launch()
print("loaded")
