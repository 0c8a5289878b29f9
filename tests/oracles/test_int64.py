"""int64 runs as int32: a model agrees with its source, or is refused for too large a number."""

import json

import numpy as np
import pytest
import torch
from tflite_models import Model

LARGEST = torch.iinfo(torch.int64).max
SMALL, LARGE = torch.tensor([3, 7, -5, 20]), torch.tensor([3, 70_000, -5, 2_000_000_000])
REFUSAL = "does not fit in 32 bits"


class Function(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function
        self.register_buffer("table", torch.tensor([2**40, 1, 2, 3]))

    def forward(self, x):
        return self.function(self, x)


@pytest.fixture
def compile_function(wick, tmp_path):
    def run(function, x, calibrate=False, status=0):
        torch.export.save(torch.export.export(Function(function), (x,)), tmp_path / "m.pt2")
        np.save(tmp_path / "x.npy", x)
        options = ["--calibrate", tmp_path / "x.npy"] if calibrate else ["--precision", "float32"]
        arguments = tmp_path / "m.pt2", "-o", tmp_path / "out", "--target", "cortex-m4"
        return wick("compile", *arguments, *options, status=status).stderr

    return run


@pytest.fixture
def run_compiled(wick, tmp_path):
    files = "--input", tmp_path / "x.npy", "--output", tmp_path / "y.npy"
    return lambda *options, status=0: wick("run", tmp_path / "out", *files, *options, status=status)


@pytest.mark.parametrize(
    "function",
    [
        lambda _, x: x * 2654435761 % 1000,
        lambda m, x: x - m.table,
        lambda m, x: x + m.table.float(),
        lambda _, x: x + torch.full((4,), -(2**35)),
        lambda _, x: x + torch.arange(4) * 100_000 * 100_000 % 7,
    ],
)
def test_constants_need_no_data(compile_function, function):
    assert REFUSAL in compile_function(function, SMALL, status=1)


@pytest.mark.parametrize(
    ("function", "x"),
    [
        (lambda _, x: (x * x).clamp(0, 9), LARGE),
        (lambda _, x: x.repeat(2).sum(), LARGE),
        (lambda _, x: x.repeat(2).cumsum(0) // 1000, LARGE),
        (lambda m, x: m.table[x % 4] + 1, SMALL),
        (lambda _, x: x // 2, SMALL << 40),
        (lambda _, x: (x * 1e10).long() % 7, torch.tensor([0.1, 0.5, 1, 2])),
    ],
)
def test_results_are_refused_by_calibration_and_by_the_host(
    compile_function, run_compiled, function, x
):
    assert REFUSAL in compile_function(function, x, calibrate=True, status=1)
    compile_function(function, x)
    assert REFUSAL in run_compiled(status=1).stderr


def test_a_saturated_output_is_refused(compile_function, run_compiled):
    compile_function(lambda _, x: x.masked_fill(x < 0, LARGEST), SMALL)
    assert "an output" in run_compiled(status=1).stderr


def test_what_fits_is_exact(compile_function, run_compiled, tmp_path):
    """Large numbers may be bounds and fillers, and int32 wraps as PyTorch's does."""

    def function(_, x):
        parts = [
            x.clamp(0, 2**62) // 3 + (x < 2**40),
            x.masked_fill(x < 0, LARGEST).amin(0, keepdim=True),
            x.masked_fill(x < 0, LARGEST).argmin(0, keepdim=True),
            x.masked_fill(x > 9, -LARGEST).argmin(0, keepdim=True),
            x.int() * x.int(),
        ]
        return torch.cat(parts)

    compile_function(function, LARGE, calibrate=True)
    for place in ("host", "qemu"):
        run_compiled("--on", place)
        np.testing.assert_array_equal(np.load(tmp_path / "y.npy"), function(None, LARGE))


def test_a_layer_loses_nothing_by_following_exact_integers(wick, compile_function, tmp_path):
    table = torch.linspace(-1, 1, 30) ** 3
    compile_function(lambda _, x: table[x + 5].sin(), SMALL, calibrate=True)
    done = wick("verify", tmp_path / "out", "--data", tmp_path / "x.npy", "--on", "host", "--json")
    assert max(layer.get("loss_db", 0) for layer in json.loads(done.stdout)["layers"]) < 20


@pytest.mark.parametrize(("factor", "status"), [(1, 0), (1000, 1), (2**40, 1)])
def test_tflite(wick, tmp_path, factor, status):
    model = Model(0, "int64")
    x = model.input([4], values=LARGE.numpy())
    model.end("MUL", [x, model.tensor([4], data=np.full(4, factor))], model.like(x), "Mul")
    (tmp_path / "m.tflite").write_bytes(model.serialize())
    np.save(tmp_path / "x.npy", LARGE)
    options = "-o", tmp_path / "out", "--target", "cortex-m4", "--calibrate", tmp_path / "x.npy"
    done = wick("compile", tmp_path / "m.tflite", *options, status=status)
    assert (REFUSAL in done.stderr) == bool(status)
