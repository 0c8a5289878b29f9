"""Small random models for the operators that wick imports, each filled into a Model."""

import numpy as np
from tflite_models import RESOURCE, SAME, VALID

CASES = {}
EVERY_TYPE = "int8 int16 float32"


def case(dtypes, names=None, steps=0):
    """Registers a model for each type and name. Codes may differ from TFLite Micro's by `steps`."""

    def register(build):
        for name in (names or build.__name__).split():
            for dtype in dtypes.split():
                CASES[f"{name}-{dtype}"] = (lambda m, name=name: build(m, name), dtype, steps)
        return build

    return register


def window(m, kernel, dilation=(1, 1)):
    """An image's size, the result's, and the options for a random stride and padding."""
    padding, stride = m.integer(SAME, VALID), [m.integer(1, 3), m.integer(1, 3)]
    span = [(k - 1) * d + 1 for k, d in zip(kernel, dilation, strict=True)]
    size = [n + m.integer(0, 6) for n in span]
    out = [
        (n - (1 if padding == SAME else k)) // s + 1
        for n, k, s in zip(size, span, stride, strict=True)
    ]
    options = {"padding": padding, "strideH": stride[0], "strideW": stride[1]}
    return size, out, {**options, "fusedActivationFunction": m.integer(0, 3)}


@case(EVERY_TYPE, "CONV_2D DEPTHWISE_CONV_2D")
def convolution(m, name):
    kernel, dilation = [m.integer(1, 4), m.integer(1, 4)], [m.integer(1, 2), m.integer(1, 2)]
    size, out, options = window(m, kernel, dilation)
    options |= {"dilationHFactor": dilation[0], "dilationWFactor": dilation[1]}
    groups, depth, filters = m.integer(1, 3), m.integer(1, 5), m.integer(1, 4)
    if name == "CONV_2D":
        w, table = m.weights([groups * filters, *kernel, depth], 0), "Conv2D"
    else:
        w, table, depth = m.weights([1, *kernel, groups * filters], 3), "DepthwiseConv2D", 1
        options["depthMultiplier"] = filters
    x = m.input([m.integer(1, 2), *size, groups * depth])
    narrow = "int32" if name == "CONV_2D" and m.integer(0, 1) else None
    inputs = [x, w, m.bias(groups * filters, x, w, narrow)]
    y = m.tensor([x.shape[0], *out, groups * filters])
    m.end(name, inputs[: m.integer(2, 3)], y, table, **options)


@case(EVERY_TYPE)
def transpose_conv(m, _):
    kernel = [m.integer(1, 4), m.integer(1, 4)]
    out, size, options = window(m, kernel)
    x, w, y = m.input([1, *size, 3]), m.weights([4, *kernel, 3], 0), m.tensor([1, *out, 4])
    inputs = [m.ints(y.shape), w, x, m.bias(4, x, w)]
    m.end("TRANSPOSE_CONV", inputs[: m.integer(3, 4)], y, "TransposeConv", **options)


@case(EVERY_TYPE)
def fully_connected(m, _):
    depth, units, keep = m.integer(1, 40), m.integer(2, 30), bool(m.integer(0, 1))
    x, w = m.input([2, 3, depth]), m.weights([units, depth], [0, None][m.integer(0, 1)])
    inputs = [x, w, m.bias(units, x, w) if m.integer(0, 3) else None]
    y = m.tensor([2, 3, units] if keep else [6, units])
    options = {"keepNumDims": keep, "fusedActivationFunction": m.integer(0, 3)}
    m.end("FULLY_CONNECTED", inputs, y, "FullyConnected", **options)


@case(EVERY_TYPE)
def batch_matmul(m, _):
    flip_a, flip_b = bool(m.integer(0, 1)), bool(m.integer(0, 1))
    a = m.input([2, 1, 7, 4] if flip_a else [2, 1, 4, 7])
    b = m.input([3, 5, 7] if flip_b else [3, 7, 5])
    y = m.tensor([2, 3, 4, 5], reach=40)
    m.end("BATCH_MATMUL", [a, b], y, "BatchMatMul", adjX=flip_a, adjY=flip_b)


@case("float32", "L2_POOL_2D")
@case(EVERY_TYPE, "AVERAGE_POOL_2D MAX_POOL_2D")
def pool(m, name):
    kernel = [m.integer(1, 4), m.integer(1, 4)]
    size, out, options = window(m, kernel)
    options |= {"filterHeight": kernel[0], "filterWidth": kernel[1]}
    x = m.input([1, *size, 5])
    m.end(name, [x], m.like(x, [1, *out, 5]), "Pool2D", **options)


@case(EVERY_TYPE, "RESIZE_NEAREST_NEIGHBOR")
@case("int8 float32", "RESIZE_BILINEAR")
def resize(m, name):
    x = m.input([1, m.integer(1, 7), m.integer(1, 7), 2])
    size, grid = [m.integer(1, 14), x.shape[2] * m.integer(1, 3)], m.integer(0, 2)
    options = {"alignCorners": grid == 1, "halfPixelCenters": grid == 2}
    table = name.title().replace("_", "")
    m.end(name, [x, m.ints(size)], m.like(x, [1, *size, 2]), table, **options)


def broadcast_shape(m):
    return [[2, 5, 6, 7], [7], [2, 1, 1, 7], [1, 5, 6, 1], []][m.integer(0, 4)]


@case("int8 float32", "DIV")
@case(EVERY_TYPE, "ADD SUB MUL")
def arithmetic(m, name):
    a, b = m.input([2, 5, 6, 7]), m.input(broadcast_shape(m), reach=m.integer(1, 9))
    if name == "DIV" and m.dtype == "int8":
        # TFLite Micro shifts by 32 bits or more, which is undefined, for a quotient near zero.
        for values, zero, least in zip(m.inputs[-2:], (a.zero, b.zero), (60, 1), strict=True):
            values[abs(values.astype(float) - zero) < least] = zero + least
    options = {"fusedActivationFunction": m.integer(0, 3)}
    m.end(
        name, [a, b], m.tensor(a.shape, reach=4 if name == "DIV" else 12), name.title(), **options
    )


@case("int32", "DIV")
def integer_division(m, name):
    m.end(
        name,
        [m.input([40]), m.input([40], values=m.random.integers(-9, 9, 40) | 1)],
        m.tensor([40]),
    )


@case("float32", "FLOOR_DIV FLOOR_MOD")
@case("int8 float32", "PRELU")
@case(EVERY_TYPE, "SQUARED_DIFFERENCE")
def binary(m, name):
    a, b = m.input([2, 5, 6, 7]), m.input(broadcast_shape(m), reach=m.integer(1, 9))
    m.end(name, [a, b], m.tensor(a.shape, reach=30))


@case(EVERY_TYPE, "MINIMUM MAXIMUM")
def extreme(m, name):
    a = m.input([2, 5, 6, 7])
    m.end(name, [a, m.take(m.like(a, broadcast_shape(m)))], m.like(a))


@case("int8 float32", steps=1)
def add_n(m, _):
    a = m.input([4, 9], zero=0)  # TFLite Micro subtracts the zero point once too often
    m.end("ADD_N", [a, m.take(m.like(a)), m.take(m.like(a))], m.tensor(a.shape, reach=10))


@case("int8 float32", "EQUAL NOT_EQUAL LESS LESS_EQUAL GREATER GREATER_EQUAL")
def compare(m, name):
    a = m.input([40, 1], reach=[0.1, 4][m.integer(0, 1)])
    b = m.take(m.like(a, [50])) if m.integer(0, 1) else m.input([50], reach=0.3)
    m.end(name, [a, b], m.tensor([40, 50], "bool"))


@case(EVERY_TYPE)
def logic(m, _):
    p, q, x = m.input([4, 6], "bool"), m.input([6], "bool"), m.input([4, 6])
    both, either = m.add("LOGICAL_AND", [p, q], m.like(p)), m.add("LOGICAL_OR", [p, q], m.like(p))
    m.end("LOGICAL_NOT", [both], m.like(p))
    m.end("SELECT_V2", [either, x, m.take(m.like(x, [6]))], m.like(x))


@case("int8 int16")
def conversions(m, _):
    x = m.add("QUANTIZE", [m.input([500], "float32")], m.tensor([500]))
    m.end("DEQUANTIZE", [x], m.tensor([500], "float32"))
    for dtype in ("int8", "int16"):
        m.end("QUANTIZE", [x], m.tensor([500], dtype))


@case("int8")
def bytes_in_and_out(m, _):
    x = m.add("QUANTIZE", [m.input([300], "uint8")], m.tensor([300]))
    m.end("QUANTIZE", [x], m.tensor([300], "uint8"))


@case("float32")
def cast(m, _):
    whole = m.add("CAST", [m.input([50])], m.tensor([50], "int32"))
    m.end("CAST", [whole], m.tensor([50]))


def every_code(m, **options):
    codes = np.arange(-128, 128) if m.dtype == "int8" else None
    return m.input([256], values=codes, reach=2 ** m.random.uniform(-1, 5), **options)


@case("float32", "CEIL COS EXP FLOOR NEG ROUND SIN SQUARE")
@case("int8 float32", "ELU HARD_SWISH")
@case(EVERY_TYPE, "ABS RELU RELU6")
def function(m, name):
    x = every_code(m)
    rescaled = x.scale and name != "RELU6" and m.integer(0, 2)
    m.end(
        name,
        [x],
        m.tensor(x.shape, scale=x.scale * m.random.uniform(0.3, 2)) if rescaled else m.like(x),
    )


@case(EVERY_TYPE)
def leaky_relu(m, _):
    slope = m.random.uniform(-0.5, 1.5)
    m.end("LEAKY_RELU", [every_code(m)], m.tensor([256]), "LeakyRelu", alpha=slope)


@case("float32", "LOG SQRT")
@case("int8 float32", "RSQRT")
def positive_function(m, name):
    x = every_code(m, zero=-128)
    if m.dtype == "float32":
        m.inputs[-1] = abs(m.inputs[-1])
    m.end(name, [x], m.tensor([256], zero=-128, reach=2))


def unit_range(m, shape):
    """The result of a logistic or a softmax."""
    scale, zero = {"int8": (1 / 256, -128), "int16": (1 / 32768, 0)}.get(m.dtype, (None, 0))
    return m.tensor(shape, scale=scale, zero=zero)


@case("int16", "LOGISTIC TANH", steps=8)
@case("int8 float32", "LOGISTIC TANH")
def squashing(m, name):
    x = m.input([2000], reach=6) if m.dtype == "int16" else every_code(m)
    signed = name == "TANH" and m.dtype == "int8"
    m.end(name, [x], m.tensor([256], scale=1 / 128, zero=0) if signed else unit_range(m, x.shape))


@case(EVERY_TYPE)
def softmax(m, _):
    x = m.input([20, m.integer(1, 40)], reach=2 ** m.random.uniform(0, 5))
    m.end("SOFTMAX", [x], unit_range(m, x.shape), "Softmax", beta=[1, 0.7][m.integer(0, 1)])


@case("int8 float32", steps=1)
def normalisations(m, _):
    x, codes = m.input([5, 12]), m.dtype == "int8"
    m.end("LOG_SOFTMAX", [x], m.tensor(x.shape, scale=1 / 16 if codes else None, zero=127))
    y = m.tensor(x.shape, scale=1 / 128 if codes else None, zero=0)
    m.end("L2_NORMALIZATION", [x], y, "L2Norm")


@case("float32")
def cumsum(m, _):
    x, options = m.input([3, 4, 5]), {"exclusive": m.integer(0, 1), "reverse": m.integer(0, 1)}
    m.end("CUMSUM", [x, m.ints(m.integer(0, 2))], m.like(x), "Cumsum", **options)


@case("int8 float32", "REDUCE_MAX REDUCE_MIN")
@case(EVERY_TYPE, "MEAN SUM")
def reduce(m, name):
    x, keep = m.input([2, m.integer(1, 9), 7, 6]), bool(m.integer(0, 1))
    axes = [(1, 2), (-1,), (0, 3), (2,)][m.integer(0, 3)]
    shape = np.zeros(x.shape).sum(axes, keepdims=keep).shape
    rescaled = name in ("MEAN", "SUM") and m.integer(0, 2)
    y = m.tensor(shape, reach=20 if name == "SUM" else 2) if rescaled else m.like(x, shape)
    m.end(name, [x, m.ints(axes)], y, "Reducer", keepDims=keep)


@case("int8 float32", "ARG_MAX ARG_MIN")
def arg_extreme(m, name):
    table = name.title().replace("_", "")
    m.end(name, [m.input([4, 90, 3]), m.ints([1])], m.tensor([4, 3], "int32"), table, outputType=2)


@case(EVERY_TYPE)
def rearrange(m, _):
    x, perm = m.input([1, 4, 6, 8]), m.random.permutation(4)
    m.end("TRANSPOSE", [x, m.ints(perm)], m.like(x, np.take(x.shape, perm)))
    m.end("RESHAPE", [x, m.ints([-1, 8])], m.like(x, [24, 8]))
    m.end("SQUEEZE", [x], m.like(x, [4, 6, 8]), "Squeeze")
    m.end("BROADCAST_TO", [x, m.ints([3, 4, 6, 8])], m.like(x, [3, 4, 6, 8]))
    m.end(
        "CONCATENATION",
        [x, m.take(m.like(x, [1, 4, 3, 8]))],
        m.like(x, [1, 4, 9, 8]),
        "Concatenation",
        axis=-2,
    )
    m.end("REVERSE_V2", [x, m.ints([1, 2])], m.like(x))


@case("int8 float32")
def blocks(m, _):
    x = m.input([2, 4, 6, 8])
    m.end("DEPTH_TO_SPACE", [x], m.like(x, [2, 8, 12, 2]), "DepthToSpace", blockSize=2)
    m.end("SPACE_TO_DEPTH", [x], m.like(x, [2, 2, 3, 32]), "SpaceToDepth", blockSize=2)
    m.end("PACK", [x, m.take(m.like(x))], m.like(x, [2, 4, 2, 6, 8]), "Pack", valuesCount=2, axis=2)
    m.end("UNPACK", [x], [m.like(x, [2, 6, 8]) for _ in range(4)], "Unpack", num=4, axis=1)
    m.end("EXPAND_DIMS", [x, m.ints([1])], m.like(x, [2, 1, 4, 6, 8]))
    m.end("SHAPE", [x], m.tensor([4], "int32"), "Shape", outType=2)
    m.end("ZEROS_LIKE", [x], m.like(x))
    margins = [m.ints([2, 3]), m.ints([[1, 1], [2, 1]])]
    batched = m.add("SPACE_TO_BATCH_ND", [x, *margins], m.like(x, [12, 3, 3, 8]))
    crops = [m.ints([2, 3]), m.ints([[1, 2], [2, 1]])]
    m.end("BATCH_TO_SPACE_ND", [batched, *crops], m.like(x, [2, 3, 6, 8]))


@case("int8 float32", "MIRROR_PAD")
@case(EVERY_TYPE, "PAD PADV2")
def pad(m, name):
    x, margins = m.input([3, 4, 5, 3]), m.random.integers(0, 3, (4, 2))
    inputs, y = [x, m.ints(margins)], m.like(x, x.shape + margins.sum(1))
    if name == "PADV2":
        inputs.append(m.tensor([], None, x.scale, x.zero, data=m.numbers(1, x.dtype)))
    if name == "MIRROR_PAD":
        m.end(name, inputs, y, "MirrorPad", mode=m.integer(0, 1))
    else:
        m.end(name, inputs, y)


@case(EVERY_TYPE)
def slices(m, _):
    x = m.input([4, 6, 8])
    m.end("SLICE", [x, m.ints([1, 0, 2]), m.ints([2, -1, 3])], m.like(x, [2, 6, 3]))
    m.end("SPLIT", [m.ints(-1), x], [m.like(x, [4, 6, 4]) for _ in range(2)], "Split", numSplits=2)
    parts = [m.like(x, [4, size, 8]) for size in (1, 3, 2)]
    m.end("SPLIT_V", [x, m.ints([1, -1, 2]), m.ints(1)], parts, "SplitV", numSplits=3)
    bounds = [m.ints([-2, 5, 1]), m.ints([-1, 0, 99]), m.ints([1, -2, 3])]
    masks = {"shrinkAxisMask": 1, "endMask": 2, "beginMask": 4}
    m.end("STRIDED_SLICE", [x, *bounds], m.like(x, [3, 3]), "StridedSlice", **masks)
    update = m.take(m.like(x, [2, 6, 3]))
    m.end("DYNAMIC_UPDATE_SLICE", [x, update, m.ints([1, 0, 7])], m.like(x))


@case("int8 float32")
def lookups(m, _):
    x, rows = m.input([5, 6, 3]), m.input([4], "int32", values=m.random.integers(0, 5, (3, 4)))
    m.end("GATHER", [x, rows], m.like(x, [5, 4, 3]), "Gather", axis=1)
    m.end("GATHER_ND", [x, m.ints([[4, 1], [0, 5]])], m.like(x, [2, 3]))
    table = m.weights([5, 7])
    m.end("EMBEDDING_LOOKUP", [rows, table], m.like(table, [4, 7]))


@case(EVERY_TYPE)
def lstm(m, _):
    time_major, units, batch = bool(m.integer(0, 1)), m.integer(1, 9), m.integer(1, 2)
    x = m.input([5, batch, 6] if time_major else [batch, 5, 6])
    weights = [m.weights([units, depth]) for depth in (6, units) for _ in range(4)]
    biases = [m.bias(units, x, w) for w in weights[:4]]
    hidden = m.variable([batch, units], reach=1)
    cell = m.variable([batch, units], *(("int16", 2.0**-11) if x.scale else ()))
    inputs = [x, *weights, *[None] * 3, *biases, None, None, hidden, cell, *[None] * 4]
    options = {"fusedActivationFunction": 4, "timeMajor": time_major, "cellClip": m.integer(0, 2)}
    y = m.like(hidden, [*x.shape[:2], units])
    m.end("UNIDIRECTIONAL_SEQUENCE_LSTM", inputs, y, "UnidirectionalSequenceLSTM", **options)


@case("int8 float32")
def svdf(m, _):
    rank, memory = m.integer(1, 2), m.integer(1, 5)
    x, features = m.input([2, 9]), m.weights([4 * rank, 9])
    wide = m.dtype == "int8" and m.integer(0, 1)
    state = m.variable([2, 4 * rank * memory], "int16" if wide else None, zero=0, reach=8)
    shape = [4 * rank, memory]
    times = (
        m.tensor(shape, "int16", 2**-14, data=m.numbers(shape, "int16") // 8)
        if wide
        else m.weights(shape)
    )
    inputs = [x, features, times, m.bias(4, state, times), state]
    m.end("SVDF", inputs, m.tensor([2, 4]), "SVDF", rank=rank, fusedActivationFunction=1)


def variable_handle(m, name):
    return m.add(
        "VAR_HANDLE", [], m.tensor([], RESOURCE), "VarHandle", container="", sharedName=name
    )


@case("int8 float32")
def resource_variable(m, _):
    x = m.input([1, 3])
    m.add("CALL_ONCE", [], [], "CallOnce", initSubgraphIndex=1)
    handle = variable_handle(m, "history")
    before = m.add("READ_VARIABLE", [handle], m.like(x, [2, 3]))
    joined = m.add("CONCATENATION", [before, x], m.like(x, [3, 3]), "Concatenation")
    after = m.add("SLICE", [joined, m.ints([1, 0]), m.ints([2, 3])], m.like(before))
    m.add("ASSIGN_VARIABLE", [handle, after], [])
    m.give(joined)
    m.subgraph()
    first = m.tensor([2, 3], None, x.scale, x.zero, data=m.numbers(6, x.dtype))
    m.add("ASSIGN_VARIABLE", [variable_handle(m, "history"), first], [])
