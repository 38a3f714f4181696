"""Write the cffi extension's C source. Usage: emit_binding.py OUTPUT HEADER..."""

import re
import sys
from pathlib import Path

from cffi import FFI


def declarations(header: Path) -> str:
    """The header without the preprocessor lines that cffi cannot read."""
    text = re.sub(r"#ifdef __cplusplus.*?#endif", "", header.read_text("utf-8"), flags=re.DOTALL)
    return re.sub(r"^#(?!define \w+ \d+$)(.*\\\n)*.*", "", text, flags=re.MULTILINE)


if __name__ == "__main__":
    headers = [Path(name) for name in sys.argv[2:]]
    ffi = FFI()
    ffi.cdef("\n".join(map(declarations, headers)))
    ffi.set_source("popword._native", "\n".join(f'#include "{path.name}"' for path in headers))
    ffi.emit_c_code(sys.argv[1])
