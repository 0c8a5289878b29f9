"""Files as TensorFlow's converter writes them from Keras 3, against Keras's own results."""

import json

import numpy as np
import pytest


@pytest.mark.parametrize(
    ("name", "loops"),
    [("open_axes", []), ("cells", ["gru", "lstm", "lstm", "lstm"]), ("other_loops", [])],
)
def test_results_equal_keras(wick, fixtures, tmp_path, name, loops):
    model, data = (fixtures / f"tflite/keras_{name}.{kind}" for kind in ("tflite", "npz"))
    out = tmp_path / "out"
    done = wick("compile", model, "--target", "m4", "--precision", "float32", "-o", out)
    assert ("WHILE is unrolled" in done.stderr) == (name == "other_loops")
    done = wick("run", out, "--input", data, "-o", tmp_path / "y.npy", "--json")
    expected, files = np.load(data), json.loads(done.stdout)["outputs"]
    assert len(files) == len(expected) - 1
    for output, path in files.items():
        np.testing.assert_allclose(np.load(path), expected[output], atol=1e-5, strict=True)

    rows = json.loads(wick("inspect", model, "--json").stdout)["methods"][0]["operators"]
    assert sorted(row["operator"] for row in rows if row["operator"] in ("lstm", "gru")) == loops
