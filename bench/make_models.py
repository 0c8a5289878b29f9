#!/usr/bin/env python3
"""Export models of many shapes, with seeded weights and calibration data, for models.py."""

import argparse
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import numpy as np
import timm
import torch
import torchvision
from torch import Tensor, nn


def conv(
    inputs: int, outputs: int, size: int, stride: int = 1, groups: int = 1, dilation: int = 1
) -> nn.Module:
    layer = nn.Conv2d(
        inputs, outputs, size, stride, size // 2 * dilation, dilation, groups, bias=False
    )
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.ReLU())


def head(channels: int) -> list[nn.Module]:
    return [nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(channels, 10)]


def separable(channels: list[int], size: int) -> nn.Module:
    layers = [conv(3, channels[0], 3, 2)]
    for index, (inputs, outputs) in enumerate(pairwise(channels)):
        layers += [conv(inputs, inputs, size, 1 + index % 2, inputs), conv(inputs, outputs, 1)]
    return nn.Sequential(*layers, *head(channels[-1]))


def plain(channels: list[int], dilation: int = 1) -> nn.Module:
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(channels):
        layers += [conv(inputs, outputs, 3, dilation=dilation), nn.MaxPool2d(2)]
    return nn.Sequential(*layers, *head(channels[-1]))


def temporal() -> nn.Module:
    layers: list[nn.Module] = [nn.Conv1d(6, 24, 7, 2, 3), nn.ReLU()]
    for dilation in (1, 2, 4):
        layers += [
            nn.ConstantPad1d((2 * dilation, 0), 0),
            nn.Conv1d(24, 24, 3, dilation=dilation),
            nn.ReLU(),
        ]
        layers += [nn.Conv1d(24, 24, 5, padding=2, groups=24), nn.ReLU()]
    return nn.Sequential(*layers, nn.AdaptiveAvgPool1d(1), nn.Flatten(), nn.Linear(24, 10))


class Recurrent(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.lstm = nn.LSTM(20, 64, batch_first=True)
        self.head = nn.Linear(64, 10)

    def forward(self, x: Tensor) -> Tensor:
        scores: Tensor = self.head(self.lstm(x)[0][:, -1])
        return scores


def vision(name: str, **options: object) -> nn.Module:
    model: nn.Module = torchvision.models.get_model(name, **options)
    return model


def deep(layers: int) -> nn.Module:
    return nn.Sequential(*(conv(8, 8, 3) for _ in range(layers)))


Recipes = dict[str, tuple[Callable[[], nn.Module], tuple[int, ...]]]

MODELS: Recipes = {
    "odd_channels": (lambda: plain([3, 13, 27, 51]), (3, 40, 36)),
    "odd_separable": (lambda: separable([11, 21, 37, 45, 70], 3), (3, 56, 56)),
    "depthwise_5x5": (lambda: separable([16, 32, 48, 64, 96], 5), (3, 64, 64)),
    "dilated": (lambda: plain([1, 16, 32, 32], dilation=2), (1, 48, 40)),
    "temporal": (temporal, (6, 256)),
    "lstm": (Recurrent, (32, 20)),
    "squeezenet": (lambda: vision("squeezenet1_1", num_classes=10), (3, 64, 64)),
    "shufflenet": (lambda: vision("shufflenet_v2_x0_5", num_classes=10), (3, 64, 64)),
    "mobilenet_v3_small": (lambda: vision("mobilenet_v3_small", num_classes=10), (3, 96, 96)),
    "mobilenet_v2": (lambda: vision("mobilenet_v2"), (3, 224, 224)),
    "vit_tiny_block": (
        lambda: timm.models.vision_transformer.Block(192, 3, qkv_bias=True),
        (197, 192),
    ),
}

# For commands.py, and made only when named. Each pair differs tenfold in one respect.
SIZES: Recipes = {
    "mobilenet_v2_035": (
        lambda: vision("mobilenet_v2", width_mult=0.35, num_classes=10),
        (3, 160, 160),
    ),
    "layers": (lambda: deep(100), (8, 16, 16)),
    "layers_x10": (lambda: deep(1000), (8, 16, 16)),
    "pixels": (lambda: plain([3, 8, 16]), (3, 200, 200)),
    "pixels_x10": (lambda: plain([3, 8, 16]), (3, 632, 632)),
    "weights": (lambda: nn.Linear(1000, 1000), (1000,)),
    "weights_x10": (lambda: nn.Linear(3162, 3162), (3162,)),
}


def export(name: str, folder: Path) -> None:
    make, shape = (MODELS | SIZES)[name]
    torch.manual_seed(0)
    model, samples = make(), torch.randn(16, *shape)
    # Without real statistics, an untrained network's activations fade to nothing.
    for module in model.modules():
        if isinstance(module, nn.BatchNorm2d):
            module.momentum = 1
    with torch.no_grad():
        model.train()(samples)
    folder.mkdir(parents=True, exist_ok=True)
    torch.export.save(torch.export.export(model.eval(), (samples[:1],)), folder / "model.pt2")
    np.save(folder / "calibration.npy", samples.numpy())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "names", nargs="*", help=f"by default {', '.join(MODELS)}; also {', '.join(SIZES)}"
    )
    arguments = parser.parse_args()
    for chosen in arguments.names or MODELS:
        export(chosen, arguments.folder / chosen)
