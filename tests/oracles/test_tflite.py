"""The .tflite importer and wick's reference, against TensorFlow Lite Micro's reference kernels."""

import numpy as np
import pytest
from tflite_cases import CASES
from tflite_models import Model, run_micro, schema

SEEDS = 40


@pytest.fixture
def run_wick(tool, tmp_path):
    """Gives each model's flat outputs, or the message that refuses it."""

    def results(model, folder):
        if (folder / "error.txt").exists():
            return (folder / "error.txt").read_text()
        return [
            np.fromfile(folder / f"output{i}.bin", y.dtype) for i, y in enumerate(model.outputs)
        ]

    def run(*models):
        folders = [tmp_path / str(i) for i in range(len(models))]
        for model, folder in zip(models, folders, strict=True):
            folder.mkdir()
            (folder / "model.tflite").write_bytes(model.serialize())
            for index, values in enumerate(model.inputs):
                values.tofile(folder / f"input{index}.bin")
        tool("run_tflite")(*folders)
        return list(map(results, models, folders))

    return run


def assert_agree(actual, expected, steps=0, label=""):
    assert not isinstance(actual, str), actual
    for index, (ours, theirs) in enumerate(zip(actual, expected, strict=True)):
        floating = theirs.dtype == np.float32
        limits = {"rtol": 2e-5, "atol": 2e-5} if floating else {"rtol": 0, "atol": steps}
        np.testing.assert_allclose(
            ours.astype(float), theirs.astype(float), **limits, err_msg=f"{label} output {index}"
        )


@pytest.mark.parametrize("name", CASES)
def test_operator(run_wick, name):
    build, dtype, steps = CASES[name]
    models = [Model(seed, dtype) for seed in range(SEEDS)]
    for model in models:
        build(model)
    for seed, (model, outputs) in enumerate(zip(models, run_wick(*models), strict=True)):
        assert_agree(outputs, run_micro(model), steps, f"seed {seed}")


def small_network(dtype):
    model = Model(0, dtype)
    x, weights = model.input([1, 6, 6, 3]), model.weights([4, 3, 3, 3])
    inputs = [x, weights, model.bias(4, x, weights)]
    y = model.add("CONV_2D", inputs, model.tensor([1, 6, 6, 4]), "Conv2D", strideH=1, strideW=1)
    model.end(
        "MAX_POOL_2D",
        [y],
        model.like(y, [1, 3, 3, 4]),
        "Pool2D",
        strideH=2,
        strideW=2,
        filterHeight=2,
        filterWidth=2,
    )
    return model, weights


def store(model, tensor, stored_type, data):
    model.graph.tensors[tensor.index].type = getattr(schema.TensorType, stored_type)
    model.root.buffers[model.graph.tensors[tensor.index].buffer].data = np.frombuffer(
        data.tobytes(), np.uint8
    )


def data_of(model, tensor):
    return model.root.buffers[model.graph.tensors[tensor.index].buffer].data.view(tensor.dtype)


def test_uint8_equals_its_int8_twin(run_wick):
    model, weights = small_network("int8")
    (expected,) = run_micro(model)
    store(model, weights, "INT8", data_of(model, weights).view(np.uint8) ^ 128)
    for tensor in model.graph.tensors:
        if tensor.type == schema.TensorType.INT8:
            tensor.type = schema.TensorType.UINT8
            tensor.quantization.zeroPoint[0] += 128
    model.inputs[0] = model.inputs[0].view(np.uint8) ^ 128
    model.outputs[0].dtype = "uint8"
    assert_agree(run_wick(model)[0], [expected.view(np.uint8) ^ 128])


def test_int4_weights(run_wick):
    model, weights = small_network("int8")
    nibbles = data_of(model, weights).view(np.uint8) & 15
    store(model, weights, "INT4", nibbles[::2] | nibbles[1::2] << 4)
    assert_agree(run_wick(model)[0], run_micro(model))


def test_float_input_with_int8_weights(run_wick):
    model, weights = small_network("float32")
    codes = model.numbers(weights.shape, "int8")
    scales = np.float32([0.001, 0.002, 0.003, 0.004])
    store(model, weights, "FLOAT32", codes * scales[:, None, None, None])
    expected = run_micro(model)
    model.graph.operators[0].inputs[1] = model.tensor(
        codes.shape, "int8", scales, 0, data=codes
    ).index
    assert_agree(run_wick(model)[0], expected)


def test_float16_weights(run_wick):
    model, weights = small_network("float32")
    halves = data_of(model, weights).astype(np.float16)
    store(model, weights, "FLOAT32", halves.astype(np.float32))
    expected = run_micro(model)
    stored = model.tensor(weights.shape, "float16", data=halves)
    model.graph.operators[0].inputs[1] = model.add(
        "DEQUANTIZE", [stored], model.like(weights)
    ).index
    model.graph.operators.insert(0, model.graph.operators.pop())
    assert_agree(run_wick(model)[0], expected)


def test_operators_that_micro_lacks(run_wick):
    model = Model(0, "float32")
    x = model.input([2, 1, 3])
    values = model.inputs[0]
    model.end("TILE", [x, model.ints([2, 3, 2])], model.like(x, [4, 3, 6]))
    model.end("RELU_0_TO_1", [x], model.like(x))
    model.end("POW", [x, model.tensor([], data=np.float32(3))], model.like(x))
    bounds = [model.ints([0, 0, 1]), model.ints([0, 0, 3]), model.ints([1, 1, 1])]
    model.end(
        "STRIDED_SLICE",
        [x, *bounds],
        model.like(x, [2, 1, 1, 2]),
        "StridedSlice",
        ellipsisMask=1,
        newAxisMask=2,
    )
    expected = [np.tile(values, (1, 2, 3, 2)), values.clip(0, 1), values**3, values[..., None, 1:3]]
    assert_agree(run_wick(model)[0], [result.ravel() for result in expected])


def test_integers_divide_as_in_numpy(run_wick):
    model = Model(0, "int32")
    x, y = model.input([40]), model.input([40], values=model.random.integers(-9, 9, 40) | 1)
    for name in ("FLOOR_DIV", "FLOOR_MOD"):
        model.end(name, [x, y], model.like(x))
    assert_agree(run_wick(model)[0], [result.ravel() for result in np.divmod(*model.inputs)])


def test_every_unsupported_operator_is_listed(run_wick):
    model = Model()
    x = model.input([1, 4])
    y = model.add("Mfcc", [model.add("UNIQUE", [x], model.like(x))], model.like(x))
    model.end("ADD", [x, y], model.like(x), "Add", fusedActivationFunction=4)
    (message,) = run_wick(model)
    for part in ("UNIQUE", "tensor1", "'Mfcc'", "tensor2", "ADD", "must be a ReLU", "tensor3"):
        assert part in message


@pytest.mark.parametrize(("constant", "cause"), [(True, "1024 steps"), (False, "on the data")])
def test_a_loop_must_end_after_a_known_number_of_steps(run_wick, constant, cause):
    model = Model(0, "bool")
    start = model.tensor([], data=np.array(True)) if constant else model.input([])
    model.end("WHILE", [start], model.tensor([]), "While", condSubgraphIndex=1, bodySubgraphIndex=1)
    model.subgraph()
    model.graph.inputs = model.graph.outputs = [model.tensor([]).index]
    assert cause in run_wick(model)[0]
