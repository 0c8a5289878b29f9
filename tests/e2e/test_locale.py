"""A program that uses the library may have chosen a locale with a decimal comma."""

import os
import subprocess
import sys

SCRIPT = """
import locale, sys, wick
locale.setlocale(locale.LC_ALL, "de_DE")
model, data, folder = sys.argv[1:]
wick.compile(model, target="cortex-m4", calibrate=data, min_sqnr="20.5").save(folder)
assert locale.localeconv()["decimal_point"] == ","
"""


def test_the_callers_locale_changes_nothing(package, wick, digits, tmp_path):
    subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", tmp_path / "de_DE"], check=True)
    model, data = digits / "digits.pt2", digits / "calibration.npy"
    environment = os.environ | {"LOCPATH": str(tmp_path)}
    command = [sys.executable, "-c", SCRIPT, model, data, tmp_path / "german"]
    subprocess.run(command, env=environment, check=True)
    wick("compile", model, "--target", "cortex-m4", "--calibrate", data, "-o", tmp_path / "plain")
    for path in (tmp_path / "plain").glob("model.*"):
        assert (tmp_path / "german" / path.name).read_bytes() == path.read_bytes(), path.name
