"""Expressions for the operators that wick imports from PyTorch.

Exporting is what takes the time, so each case is one module with many outputs.
"""

import math

import torch
import torch.nn.functional as F
from torch import nn

CASES = {}


def case(function):
    """A case gives its example inputs, and its expressions, each a module or a function."""
    CASES[function.__name__] = function
    return function


class Bundle(nn.Module):
    def __init__(self, expressions):
        super().__init__()
        self.expressions = expressions
        self.layers = nn.ModuleList(e for e in expressions if isinstance(e, nn.Module))

    def forward(self, *inputs):
        return [expression(*inputs) for expression in self.expressions]


class Using(nn.Module):
    """A function of a layer and the inputs."""

    def __init__(self, layer, function):
        super().__init__()
        self.layer, self.function = layer, function

    def forward(self, *inputs):
        return self.function(self.layer, *inputs)


def randomised(model):
    """Norms start as the identity, which would hide a swapped or a missing argument."""
    for name, tensor in model.state_dict().items():
        if tensor.is_floating_point() and tensor.dim() == 1:
            tensor.uniform_(0.5 if "running_var" in name else -1.0, 1.5)
    return model.eval()


@case
def convolutions():
    return [torch.randn(2, 4, 7, 6)], [
        nn.Conv2d(4, 6, (3, 2), stride=(2, 1), padding=(1, 2), dilation=(1, 2), groups=2),
        nn.Conv2d(4, 8, 3, groups=4, bias=False).to(memory_format=torch.channels_last),
        nn.Conv2d(4, 3, (2, 4), padding="same", dilation=(3, 1)),
        nn.Conv2d(4, 3, 3, padding="valid"),
        nn.Conv2d(4, 3, 3, padding=(1, 2), padding_mode="reflect"),
        nn.Conv2d(4, 3, 3, padding=(2, 1), padding_mode="replicate"),
        nn.Conv2d(4, 3, 3, padding=1, padding_mode="circular"),
        nn.ConvTranspose2d(4, 6, 3, stride=(2, 3), padding=1, output_padding=(1, 2), groups=2),
        nn.ConvTranspose2d(4, 3, (2, 3), stride=2, dilation=2),
        nn.utils.parametrizations.weight_norm(nn.Conv2d(4, 2, 3)),
        Using(nn.Conv2d(4, 2, 3), lambda conv, x: conv(x[1])),
        Using(
            nn.Conv1d(4, 5, 3, stride=2, dilation=2),
            lambda conv, x: conv(F.pad(x.flatten(2), (4, 0))),
        ),
        Using(nn.Conv1d(7, 5, 4, padding="same"), lambda conv, x: conv(x[0, 0])),
        Using(nn.ConvTranspose1d(7, 2, 4, stride=3, padding=2), lambda conv, x: conv(x[0])),
        lambda x: F.unfold(x, (2, 3), dilation=(2, 1), padding=1, stride=(1, 2)),
    ]


@case
def pools():
    return [torch.randn(1, 3, 8, 7)], [
        nn.MaxPool2d(2),
        nn.MaxPool2d(3, 2, 1, ceil_mode=True),
        nn.MaxPool2d((2, 3), (3, 1), dilation=2, ceil_mode=True),
        nn.AvgPool2d(3, 2, 1),
        nn.AvgPool2d(3, 2, 1, ceil_mode=True),
        nn.AvgPool2d(3, 2, 1, ceil_mode=True, count_include_pad=False),
        nn.AvgPool2d(3, 2, 1, ceil_mode=True, divisor_override=2),
        nn.AdaptiveAvgPool2d(1),
        nn.AdaptiveAvgPool2d((4, 3)),
        nn.AdaptiveAvgPool2d((3, 5)),
        nn.AdaptiveAvgPool2d((None, 9)),
        nn.AdaptiveMaxPool2d((5, 2)),
        nn.AdaptiveMaxPool2d(1),
        nn.LPPool2d(2, 2),
        lambda x: F.max_pool1d(x[0], 3, 2, 1),
        lambda x: F.avg_pool1d(x[0, 0], 2, ceil_mode=True),
        lambda x: F.adaptive_avg_pool1d(x[0], 4),
        lambda x: F.adaptive_max_pool1d(x[0], 1),
    ]


@case
def resizing():
    return [torch.randn(1, 8, 4, 6)], [
        nn.Upsample(scale_factor=2),
        nn.Upsample((7, 4)),
        nn.Upsample(scale_factor=1.7),
        nn.Upsample((7, 9), mode="nearest-exact"),
        nn.Upsample(scale_factor=2, mode="bilinear"),
        nn.Upsample((3, 11), mode="bilinear", align_corners=True),
        nn.Upsample(scale_factor=(1.4, 0.6), mode="bilinear"),
        nn.Upsample((6, 5), mode="bicubic"),
        nn.PixelShuffle(2),
        nn.PixelUnshuffle(2),
        nn.ChannelShuffle(2),
        lambda x: F.interpolate(x[0], scale_factor=3),
        lambda x: F.interpolate(x[0], size=10, mode="linear"),
    ]


@case
def activations():
    plain = """ReLU ReLU6 Hardtanh Hardswish Hardsigmoid Sigmoid Tanh SiLU GELU Mish ELU SELU
        Softplus Softsign LogSigmoid Tanhshrink Hardshrink Softshrink LeakyReLU PReLU GLU"""
    functions = "abs neg exp expm1 exp2 sin cos sinh cosh erf floor ceil round trunc sign square"
    positive = "sqrt rsqrt reciprocal log log2 log10 log1p"
    return [3 * torch.randn(2, 3, 8)], [
        *(getattr(nn, name)() for name in plain.split()),
        *(getattr(torch, name) for name in functions.split()),
        *(lambda x, name=name: getattr(torch, name)(x.abs() + 1) for name in positive.split()),
        nn.GELU("tanh"),
        nn.CELU(0.7),
        nn.PReLU(3),
        nn.Softplus(2, 1),
        nn.Threshold(0.3, -2),
        lambda x: ((x / 10).tan(), x.erfc(), x.frac(), x.logit(0.1), x.log().nan_to_num(2)),
        lambda x: (x.clamp(min=-1), x.clamp(max=0.5), x.clamp(x[0], x[1]), x.clamp_min(0.2)),
        lambda x: (x**3, 2**x, x.abs() ** 0.3),
    ]


@case
def angles():
    axes = torch.tensor([[0.0, 0, 1, -1, 0, 1e-9, 9e9], [1, -1, 0, 0, 0, -1e-9, 1]])
    return list(torch.cat([3 * torch.randn(2, 30), axes], 1)), [
        lambda y, x: (torch.atan2(y, x), y.atan(), torch.hypot(x, y), x.rad2deg(), x.deg2rad()),
        lambda y, x: (y.clamp(-1, 1).asin(), y.clamp(-1, 1).acos()),
    ]


@case
def arithmetic():
    return [torch.randn(2, 3, 4), torch.randn(3, 1)], [
        lambda x, y: (x + y, y - x, x * y, x / y, 2 - x, 3 / x, torch.add(x, y, alpha=2)),
        lambda x, y: (x // y, x % y, x.fmod(0.3), torch.div(x, y, rounding_mode="trunc")),
        lambda x, y: (torch.max(x, y), torch.minimum(x, y), torch.lerp(x, y, 0.3)),
        lambda x, y: (torch.addcmul(x, x, y, value=2), torch.addcdiv(x, x, y)),
        lambda x, y: (x > y, x >= 0.2, x < y, x <= 0, x.round() == 1, x.round() != y.round()),
        lambda x, y: ((x > 0) & (y > 0), (x > 0) | ~(y > 0), (x > 0) ^ (y > 0), (x > 0) * y),
        lambda x, y: (
            torch.where(x > 0, x, y),
            torch.where(x > y, 1.0, -1.0),
            x.masked_fill(y < 0, 7),
        ),
        lambda x, y: (
            (3 * x).long(),
            (3 * x).int() // 2,
            (3 * x).long() % 3,
            x.bool(),
            x.double() + 1,
        ),
        lambda x, y: (x.isnan(), x.isinf(), x.isfinite()),
        lambda x, y: x + torch.arange(4) * torch.linspace(0, 1, 4) + torch.tensor([1.0, 2, 3, 4]),
        lambda x, y: (
            x.tril(),
            x.triu(1),
            x + torch.eye(3, 4),
            x.new_ones(4) + torch.full_like(x, 2),
        ),
    ]


@case
def reductions():
    return [torch.randn(2, 3, 5)], [
        lambda x: (x.mean(), x.mean((0, 2)), x.sum(-1, keepdim=True), x.sum(), (x > 0).sum(1)),
        lambda x: (x.max(), x.amax(1), x.amin((1, 2)), *x.max(1), *x.min(2, keepdim=True)),
        lambda x: (x.argmax(), x.argmax(1), x.argmin(-1), (x > 1).any(1), (x > -1).all(2)),
        lambda x: (x.var(1), x.std((1, 2), unbiased=False), *torch.var_mean(x, 2, keepdim=True)),
        lambda x: (x.norm(), x.norm(1, 1), x.norm(math.inf, 2), x.norm(3, 0), F.normalize(x)),
        lambda x: (x.softmax(1), x.softmax(-1), x.log_softmax(1), x.logsumexp(2), x.cumsum(1)),
        lambda x: (F.cosine_similarity(x[0], x[1]), F.pairwise_distance(x[0], x[1])),
        lambda x: (
            torch.cdist(x, x[0, :2] + 1),
            F.mse_loss(x, -x),
            F.l1_loss(x, -x, reduction="none"),
        ),
        lambda x: (*x.topk(1), *x.topk(1, 1, largest=False), x.diff(2)),
        lambda x: (*x.topk(3), *x.topk(2, 1, largest=False), *x.sort(0), x.argsort(-1, True)),
        lambda x: (*x.round().sort(dim=2, descending=True, stable=True), x.int().sort().values),
    ]


@case
def running_and_middle_values():
    return [torch.randn(2, 4, 5)], [
        lambda x: (x[0, 0].prod(), x.prod(1), x.prod(-1, keepdim=True), x.cumprod(2)),
        lambda x: (x.median(), *x.median(1), *x.median(2, keepdim=True), *x.kthvalue(2)),
        lambda x: (x.diff(prepend=x[..., :1] - 1), x.diff(2, 1, x[:, :2], -x[:, 3:])),
    ]


@case
def norms():
    return [torch.randn(2, 4, 3, 5)], [
        nn.BatchNorm2d(4, eps=0.1),
        nn.BatchNorm2d(4, affine=False),
        nn.BatchNorm2d(4, track_running_stats=False),
        Using(nn.BatchNorm1d(60), lambda norm, x: norm(x.flatten(1))),
        nn.LayerNorm(5, eps=0.1),
        nn.LayerNorm((3, 5), elementwise_affine=False),
        nn.RMSNorm(5),
        nn.GroupNorm(2, 4),
        nn.InstanceNorm2d(4, affine=True),
        nn.InstanceNorm2d(4, track_running_stats=True),
        nn.LocalResponseNorm(3, alpha=1),
        nn.Dropout(),
        nn.Dropout2d(),
    ]


@case
def rearrangements():
    return [torch.randn(2, 3, 4, 5)], [
        lambda x: (
            x.permute(3, 0, 2, 1),
            x.transpose(1, -1),
            x.mT,
            x[0, 0].T,
            x.movedim(1, 3),
            x.swapaxes(0, 2),
        ),
        lambda x: (
            x.view(6, -1),
            x.flatten(1, 2),
            x[:1].squeeze(),
            x.unflatten(2, (2, 2)),
            x[:, None],
        ),
        lambda x: (
            x[:, 1:],
            x[..., -3::2],
            x[1, :, -1],
            x.narrow(2, -3, 2),
            x[:, -9:9],
            x.flip(1, 3),
        ),
        lambda x: (*x.chunk(2, 3), *x.split([1, 2], 1), *x.unbind(1), *x.tensor_split(3, 2)),
        lambda x: (
            torch.cat([x, x[:, :0], 2 * x], 1),
            torch.stack([x, -x], -1),
            torch.hstack([x, x]),
        ),
        lambda x: (
            x[:, :1].expand(3, -1, 4, -1, -1),
            x.repeat(1, 2, 1, 3),
            x.repeat_interleave(2, 1),
        ),
        lambda x: (
            x.roll((1, -2), (2, 3)),
            x.roll(7),
            x.unfold(3, 2, 2),
            x.unfold(2, 3, 1),
            x.diagonal(0, 1, 2),
        ),
        lambda x: (
            F.pad(x, (1, 2, 0, 1, 1, 0), value=3),
            F.pad(x, (-1, 2, 1, -2)),
            F.pad(x[0], (2, 1), "reflect"),
        ),
        lambda x: torch.meshgrid(x[0, 0, 0], x[0, 0, :, 0], indexing="xy"),
    ]


@case
def indexing():
    return [torch.randn(3, 4, 5), torch.tensor([[2, 0], [1, 2]])], [
        Using(nn.Embedding(3, 4), lambda table, x, i: table(i)),
        Using(nn.EmbeddingBag(3, 4), lambda bag, x, i: (bag(i), bag(i[0], i[0, 1:]))),
        Using(nn.EmbeddingBag(3, 4, mode="max"), lambda bag, x, i: bag(i)),
        Using(nn.EmbeddingBag(3, 4, padding_idx=0), lambda bag, x, i: (bag(i), bag(i * 0))),
        Using(
            nn.EmbeddingBag(3, 4, mode="sum", padding_idx=1),
            lambda bag, x, i: bag(i, per_sample_weights=x[0, :2, :2]),
        ),
        lambda x, i: (
            x[i],
            x[:, i - 2],
            x[:, [3, 0, 1]],
            x[i, i],
            x[i, :, i[0]],
            x[:, i[:, :1], i[0]],
        ),
        lambda x, i: (
            x.index_select(2, i[0]),
            x[0].gather(1, i),
            x.gather(0, x.argmax(0, keepdim=True)),
        ),
        lambda x, i: (
            F.one_hot(i, 4),
            x[0, :2].scatter(1, i, 9.0),
            x[0, :2].scatter(1, i, x[1, :2, :2]),
        ),
        lambda x, i: (x.index_copy(1, i[0], x[:, :2]), x.index_fill(2, i[1], -1)),
    ]


def write_through_views(x):
    y = x.clone()
    row, flat = y[1], y.view(-1)
    y[:, 1:3].relu_()
    before = row + 1
    y.transpose(0, 2)[::2, 1] *= 3
    flat[5:9] = 7
    y.chunk(2, 1)[1].add_(x[:, :2])
    y[0, 0] = x[2, 3]
    return y, row, flat, before


def write_to_copies(x):
    y = x + 1
    y.transpose(0, 1).reshape(-1).zero_()
    y.permute(2, 0, 1).contiguous().fill_(5)
    y.to(torch.float64).neg_()
    y.reshape(12, 5)[3].mul_(2)
    y.contiguous()[0].sigmoid_()
    y.detach().float()[2].clamp_(0, 1)
    return y


def write_by_index(x):
    y = x * 2
    y[y < 0] = 0.5
    y[:, [0, 3]] = x[:, :2]
    y[[0, 1], :, [4, 2]] = 3.0
    y[x[0, 0, :3].argmax()[None]] = 1.0
    y.unsqueeze_(0)
    return y


def without_gradients(x):
    y = x + 1
    with torch.no_grad():
        y[0].mul_(3)
        z = y.exp()
    with torch.autocast("cpu", enabled=False):
        z = z + y
    return y, z


@case
def aliases():
    return [torch.randn(3, 4, 5)], [
        write_through_views,
        write_to_copies,
        write_by_index,
        without_gradients,
    ]


@case
def branches():
    return [torch.randn(3, 4)], [
        lambda x: torch.cond(x.sum() > 0, torch.sin, torch.cos, (x,)),
        lambda x: torch.cond(x.sum() < 0, torch.sin, torch.cos, (x,)),
    ]


@case
def matrices():
    return [torch.randn(2, 3, 4, 5), torch.randn(5, 4)], [
        Using(
            nn.Linear(5, 3),
            lambda layer, x, y: (layer(x), layer(y.T), layer(x[0, 0, 0]), layer(x.transpose(1, 2))),
        ),
        Using(
            nn.Linear(5, 3, bias=False),
            lambda layer, x, y: (layer(x), layer.weight @ y, x @ layer.weight.T),
        ),
        lambda x, y: (
            x @ y,
            x @ x.mT,
            x[:, :1] @ x[:1].mT,
            x @ y[:, 0],
            y[0] @ x,
            y[0] @ y[1],
            F.linear(x, y.T, y[0]),
        ),
        lambda x, y: (
            torch.baddbmm(y[0], x[0], x[1].mT, beta=2, alpha=3),
            torch.outer(y[0], y[:, 0]),
        ),
        lambda x, y: (torch.einsum("bhid,bhjd->bhij", x, x), torch.einsum("...d,de", x, y)),
        lambda x, y: (torch.einsum("abcd->db", x), torch.einsum("abcd,dc,de->ea", x, y, y)),
    ]


def by_hand(x, mask, filler):
    return (x @ x.mT / 2).masked_fill(~mask, filler).softmax(-1) @ x


@case
def attention():
    attend = F.scaled_dot_product_attention
    mask = torch.tensor([[1, 0, 1], [0, 0, 0], [1, 1, 0]], dtype=torch.bool)
    causal = torch.ones(3, 3, dtype=torch.bool).tril()
    bias = torch.randn(3, 3).masked_fill(~causal, -math.inf)
    return [torch.randn(1, 4, 3, 6), mask], [
        lambda x, mask: (attend(x, x, -x), attend(x, x, x, is_causal=True, scale=0.3)),
        lambda x, mask: (attend(x, x, x, mask), attend(x, x, x, bias), attend(x, x, x, x[..., :3])),
        lambda x, mask: attend(x, x[:, :2], x[:, 2:], enable_gqa=True),
        lambda x, mask: (
            by_hand(x, causal, -math.inf),
            by_hand(x, causal, -1e9),
            by_hand(x, mask, -1e9),
        ),
        lambda x, mask: (x @ x.mT + ~causal * -1e9).softmax(-1),
        lambda x, mask: (x @ x.mT + (1 - mask.float())[None] * -1e30).softmax(-1),
        lambda x, mask: ((x @ x.mT).round() + (-1e4 * ~mask)[None]).softmax(-1),
    ]


@case
def transformers():
    causal = nn.Transformer.generate_square_subsequent_mask(3)
    return [torch.randn(2, 3, 8), torch.tensor([[False, False, True], [False] * 3])], [
        Using(nn.MultiheadAttention(8, 2), lambda layer, x, _: layer(x, x[:1], x[1:])),
        Using(
            nn.MultiheadAttention(8, 2, batch_first=True),
            lambda layer, x, padding: layer(
                x, x, x, padding, need_weights=False, attn_mask=causal < 0
            )[0],
        ),
        Using(
            nn.TransformerEncoderLayer(8, 2, 16, batch_first=True),
            lambda layer, x, _: layer(x, causal),
        ),
    ]


@case
def recurrence():
    return [torch.randn(2, 2, 4), torch.randn(2, 3)], [
        Using(nn.LSTM(4, 3, 2, batch_first=True, bidirectional=True), lambda rnn, x, h: rnn(x)),
        Using(nn.GRU(4, 3, bias=False), lambda rnn, x, h: rnn(x, h[None])),
        Using(nn.GRU(4, 3, bidirectional=True), lambda rnn, x, h: rnn(x[0])),
        Using(nn.RNN(4, 3, bidirectional=True), lambda rnn, x, h: rnn(x)),
        Using(nn.LSTMCell(4, 3), lambda cell, x, h: cell(x[0], (h, -h))),
        Using(nn.GRUCell(4, 3), lambda cell, x, h: cell(x[0], h)),
    ]
