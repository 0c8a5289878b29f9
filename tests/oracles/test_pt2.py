"""The importer and the float reference against live PyTorch, before and after decomposition."""

import itertools

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from pt2_cases import CASES, Bundle, Using, randomised
from torch import nn
from torchao.quantization.pt2e import MinMaxObserver, PerChannelMinMaxObserver
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e
from torchao.quantization.pt2e.quantizer import QuantizationAnnotation, QuantizationSpec, Quantizer

pytestmark = pytest.mark.filterwarnings("ignore")


def leaves(tree):
    return torch.utils._pytree.tree_leaves(tree)


@pytest.fixture
def check(tool, tmp_path):
    """Checks both forms of the export, as imported and after the passes. Gives the latter runs."""

    def run(model, samples, tolerance=1e-4, **options):
        exported = torch.export.export(model, tuple(samples[0]), **options)
        for form, program in enumerate([exported, exported.run_decompositions()]):
            torch.export.save(program, tmp_path / f"{form}.pt2")
        with torch.no_grad():
            expected = [y.double().numpy().ravel() for x in samples for y in leaves(model(*x))]
        torch.cat([x.double().flatten() for x in leaves(samples)]).numpy().tofile(tmp_path / "x")
        runs = []
        for form, flags in itertools.product("01", [[], ["--passes"]]):
            files = tmp_path / "x", tmp_path / "y"
            done = tool("run_pt2")(tmp_path / f"{form}.pt2", *flags, "--text", "forward", *files)
            actual = np.split(np.fromfile(tmp_path / "y"), np.cumsum([y.size for y in expected]))
            assert actual.pop().size == 0
            for index, (got, wanted) in enumerate(zip(actual, expected, strict=True)):
                label = f"form {form} {flags}, output {index}"
                np.testing.assert_allclose(got, wanted, rtol=1e-4, atol=tolerance, err_msg=label)
            runs += [done] if flags else []
        return runs

    torch.manual_seed(0)
    return run


@pytest.mark.parametrize("name", CASES)
def test_operators(name, check):
    inputs, expressions = CASES[name]()
    check(randomised(Bundle(expressions)), [inputs])


def operators(run):
    lines = [line.split() for line in run.stdout.splitlines() if line.startswith("%")]
    names = [words[words.index("=") + 1] for words in lines]
    return [name for name in names if name != "constant"]


def test_attention_loses_its_guard(check):
    model = Bundle([lambda x: F.scaled_dot_product_attention(x, x, x)])
    for run in check(model, [[torch.randn(2, 2, 3, 4)]]):
        assert operators(run) == ["matmul", "softmax", "matmul"]


class Stream(nn.Module):
    def __init__(self):
        super().__init__()
        self.gru = nn.GRU(2, 3)
        self.register_buffer("hidden", torch.randn(1, 1, 3))
        self.register_buffer("history", torch.zeros(4, 3), persistent=False)
        self.register_buffer("position", torch.tensor([0]))

    def forward(self, x):
        y, hidden = self.gru(x, self.hidden)
        self.hidden = hidden
        self.history[self.position] = y[0]
        self.position += 1
        return self.history * 2


def test_written_buffers_are_state(check):
    check(Stream().eval().requires_grad_(False), [[torch.randn(1, 1, 2)] for _ in range(4)])


def test_dynamic_sizes_are_fixed_with_a_note(check):
    model = Bundle([lambda x: x.view(x.shape[0] * 2, -1)[: x.shape[0]] / x.shape[0]])
    shapes = {"inputs": ({0: torch.export.Dim.AUTO},)}
    for run in check(model, [[torch.randn(3, 4)]], dynamic_shapes=shapes):
        assert "fixed at [3,4]" in run.stderr


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float64])
def test_weights_of_other_float_types(dtype, check):
    model = Using(nn.Linear(4, 3).to(dtype), lambda layer, x: x @ layer.weight.float().T)
    check(model, [[torch.randn(2, 4)]])


def quantised(model, sample):
    """PT2E with int8 activations, and int8 weights with a scale for each output channel."""
    activation = QuantizationSpec(torch.int8, MinMaxObserver, -127, 127, torch.per_tensor_affine)
    weight = QuantizationSpec(
        torch.int8, PerChannelMinMaxObserver, -127, 127, torch.per_channel_symmetric, ch_axis=0
    )
    aten = torch.ops.aten

    class Annotator(Quantizer):
        def annotate(self, graph_module):
            for node in graph_module.graph.nodes:
                if node.target in (aten.conv1d.default, aten.conv2d.default, aten.linear.default):
                    inputs = {node.args[0]: activation, node.args[1]: weight}
                    annotation = QuantizationAnnotation(inputs, activation, _annotated=True)
                    node.meta["quantization_annotation"] = annotation
            return graph_module

        def validate(self, graph_module):
            pass

    observed = prepare_pt2e(torch.export.export(model.eval(), (sample,)).module(), Annotator())
    observed(sample)
    return convert_pt2e(observed)


def test_quantised_graphs(check):
    layers = nn.Conv2d(3, 4, 3), nn.ReLU(), nn.Flatten(2), nn.Conv1d(4, 2, 2), nn.Linear(8, 3)
    x = torch.randn(1, 3, 5, 5)
    for run in check(quantised(nn.Sequential(*layers), x), [[x], [3 * x]]):
        assert run.stdout.count("along=0") == 3


def test_a_random_operator_gets_its_line_and_the_remedy(wick, tmp_path):
    model = Bundle([lambda x: x * torch.empty_like(x).bernoulli_(0.8)])
    torch.export.save(torch.export.export(model, (torch.ones(2),)), tmp_path / "m.pt2")
    message = wick("inspect", tmp_path / "m.pt2", status=1).stderr
    assert "call model.eval() first, or make the noise an input) in pt2_cases.py:" in message
