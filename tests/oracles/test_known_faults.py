"""Models that other tools have got wrong, against PyTorch.

A .tflite with float input and int8 weights is in test_tflite.py.
"""

import json
import math

import numpy as np
import pytest
import torch
import torch.ao.quantization.fx._decomposed  # registers quantized_decomposed
import torch.nn.functional as F
from torch import nn

pytestmark = pytest.mark.filterwarnings("ignore")

SAMPLES = 16


@pytest.fixture
def compile_and_run(wick, tmp_path):
    """Inputs are stacked samples. Gives PyTorch's outputs, wick's, and wick's messages."""

    def run(model, inputs, *options, calibration=None, on="host"):
        path, out = tmp_path / "model.pt2", tmp_path / "out"
        samples = list(zip(*inputs, strict=True))
        example = tuple(x.clone() for x in samples[0])
        torch.export.save(torch.export.export(model.eval(), example), path)
        np.savez(tmp_path / "x.npz", *inputs)
        if calibration:
            np.savez(tmp_path / "calibration.npz", *calibration)
            options += "--calibrate", tmp_path / "calibration.npz"
        done = wick("compile", path, "-o", out, "--target", "cortex-m55", *options)
        files = "--input", tmp_path / "x.npz", "--output", tmp_path / "y.npy"
        paths = json.loads(wick("run", out, "--on", on, "--json", *files).stdout)["outputs"]
        with torch.no_grad():
            outputs = zip(*(model(*sample) for sample in samples), strict=True)
            expected = [torch.stack(output).numpy() for output in outputs]
        pairs = zip(paths.values(), expected, strict=True)
        return expected, [np.load(path).reshape(y.shape) for path, y in pairs], done.stderr

    torch.manual_seed(0)
    return run


def sqnr(expected, actual):
    return 10 * math.log10(np.square(expected).sum() / np.square(expected - actual).sum())


class Awkward(nn.Module):
    def __init__(self):
        super().__init__()
        self.transposed = nn.ConvTranspose2d(4, 3, 5, (3, 2), padding=(2, 1), output_padding=(1, 0))
        self.causal = nn.Conv1d(4, 5, 3, dilation=4)
        self.rank_4 = nn.Linear(6, 7)
        self.uneven = nn.Linear(120, 8)
        self.zero_conv, self.zero_linear = nn.Conv2d(4, 4, 3), nn.Linear(120, 5)
        with torch.no_grad():
            self.uneven.weight[::2] *= 100
            self.zero_conv.weight.zero_()
            self.zero_linear.weight.zero_()

    def forward(self, x):
        return (
            self.transposed(x),
            self.causal(F.pad(x.flatten(2), (8, 0))),
            self.rank_4(x),
            self.uneven(x.flatten(1)),
            self.zero_conv(x),
            self.zero_linear(x.flatten(1)),
            torch.cat([100 * x, x.tanh()], 1),
            x.tanh(),
        )


def test_awkward_layers_hold_in_int8_on_the_device(compile_and_run):
    inputs = [torch.randn(SAMPLES, 1, 4, 5, 6)]
    expected, actual, _ = compile_and_run(
        Awkward(), inputs, "--precision", "int8", calibration=inputs, on="qemu"
    )
    ratios = [sqnr(*pair) for pair in zip(expected, actual, strict=True)]
    assert min(ratios) > 30, ratios


def requantised(x, scale):
    arguments = scale, 0, -128, 127, torch.int8
    codes = torch.ops.quantized_decomposed.quantize_per_tensor(x, *arguments)
    return torch.ops.quantized_decomposed.dequantize_per_tensor(codes, *arguments)


class Halving(nn.Module):
    """Every odd accumulator lands on a tie."""

    def __init__(self):
        super().__init__()
        self.register_buffer("codes", torch.eye(16, dtype=torch.int8))

    def forward(self, x):
        dequantise = torch.ops.quantized_decomposed.dequantize_per_tensor
        weights = dequantise(self.codes, 1.0, 0, -127, 127, torch.int8)
        return (requantised(F.linear(requantised(x, 1.0), weights), 2.0),)


def test_ties_round_upward_on_the_device(compile_and_run):
    """PyTorch rounds them to even, so half of them are a step apart."""
    x = torch.arange(-128.0, 128).reshape(SAMPLES, 1, 16)
    (expected,), (actual,), _ = compile_and_run(Halving(), [x], on="qemu")
    assert np.array_equal(actual, 2 * np.floor(x.numpy() / 2 + 0.5))
    assert np.abs(actual - expected).max() == 2


class UnevenScales(nn.Module):
    """Coarse channels have small codes, so that every channel shows in the output."""

    def __init__(self):
        super().__init__()
        codes = torch.randint(-127, 128, (8, 16), dtype=torch.int8)
        codes[::2] = codes[::2].sign()
        self.register_buffer("codes", codes)
        self.register_buffer("scales", torch.tensor([0.137, 0.00137] * 4))

    def forward(self, x):
        dequantise = torch.ops.quantized_decomposed.dequantize_per_channel
        weights = dequantise(self.codes, self.scales, None, 0, -127, 127, torch.int8)
        return (requantised(F.linear(requantised(x, 0.03), weights), 0.0171),)


def test_channel_scales_a_hundredfold_apart_are_exact_on_the_device(compile_and_run):
    inputs = [torch.randn(SAMPLES, 1, 16)]
    (expected,), (actual,), _ = compile_and_run(UnevenScales(), inputs, on="qemu")
    assert np.array_equal(actual, expected)


class Integers(nn.Module):
    def forward(self, x, n, divisor):
        return (
            x.relu(),
            *(n // 7, n // divisor, n % divisor, n.fmod(divisor), n.sign(), (n % 1000) ** 3),
            *((n // 8).cumsum(1), (n > 0).cumsum(1), n.div(divisor, rounding_mode="trunc")),
        )


def test_integer_arithmetic_is_not_quantised(compile_and_run):
    n = torch.randint(-(2**30), 2**30, (SAMPLES, 1, 11)) >> torch.randint(0, 30, (11,))
    divisor = torch.randint(1, 50, n.shape) * (torch.randint(0, 2, n.shape) * 2 - 1)
    inputs = [torch.randn(SAMPLES, 1, 4), n, divisor]
    expected, actual, _ = compile_and_run(Integers(), inputs, calibration=inputs, on="qemu")
    for wanted, got in zip(expected[1:], actual[1:], strict=True):
        np.testing.assert_array_equal(got, wanted)


class Masked(nn.Module):
    def forward(self, x, padding, added, offset):
        scores = x @ x.mT / 4
        return (
            F.scaled_dot_product_attention(x, x, x, ~padding),
            scores.masked_fill(padding, -1e9).softmax(-1) @ x,
            (scores + padding * torch.finfo(torch.float32).min).softmax(-1) @ x,
            F.scaled_dot_product_attention(x, x, x, added),
            (scores + added).softmax(-1) @ x + offset,
        )


@pytest.mark.parametrize("calibrated_on_padding", [True, False])
def test_masks_hold_whatever_the_calibration_masked(calibrated_on_padding, compile_and_run):
    x, offset = torch.randn(SAMPLES, 1, 6, 8), torch.zeros(SAMPLES, 1, 1, 8)

    def inputs(padding):
        return [x, padding, torch.zeros(padding.shape).masked_fill(padding, -math.inf), offset]

    padding = torch.arange(6) >= torch.randint(1, 6, (SAMPLES, 1, 1, 1))
    expected, actual, messages = compile_and_run(
        Masked(), inputs(padding), calibration=inputs(padding & calibrated_on_padding)
    )
    ratios = [sqnr(*pair) for pair in zip(expected, actual, strict=True)]
    assert min(ratios) > 27, ratios
    assert "'offset' is 0 throughout" in messages
    assert "'added'" not in messages
