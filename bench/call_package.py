"""call_package.py COMMAND PATH [OPTION VALUE]...: one command from Python, for commands.py.

Data goes in as arrays, as a Python program would hold it.
"""

import sys
from typing import Any

import numpy as np

import wick

command, path, *words = sys.argv[1:]
options: dict[str, Any] = {
    name: np.load(value) if name in ("calibrate", "input", "data") else value
    for name, value in zip(words[::2], words[1::2], strict=True)
}
output = options.pop("output", "")

if command == "compile":
    wick.compile(path, **options).save(output)
elif command == "inspect":
    wick.inspect(path)
elif command != "run":
    getattr(wick.load(path), command)(**options)
elif options["on"] == "host":
    np.save(output, wick.load(path)(options["input"]))
else:
    np.save(output, wick.load(path).run(options.pop("input"), **options))
