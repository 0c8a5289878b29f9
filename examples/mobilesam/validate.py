"""Scores a build's masks against the float model's."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from . import pictures
from .photos import Array, Photo, Point, Scene


@dataclass(frozen=True)
class Pair:
    """An image and a prompt, with the logits of the float and of the quantised model."""

    photo: Photo
    prompt: list[Point]
    exact: Array
    found: Array

    @property
    def masks(self) -> tuple[Array, Array]:
        return self.photo.mask(self.exact), self.photo.mask(self.found)


def make_pairs(scenes: list[Scene], exact: list[Array], found: list[Array]) -> list[Pair]:
    return [
        Pair(scene.photo, *pair)
        for scene, *logits in zip(scenes, exact, found, strict=True)
        for pair in zip(scene.prompts, *logits, strict=True)
    ]


def score(pairs: list[Pair]) -> dict[str, Any]:
    ious = [pictures.iou(*pair.masks) for pair in pairs]
    signal = sum(np.square(pair.exact).sum() for pair in pairs)
    noise = sum(np.square(pair.exact - pair.found).sum() for pair in pairs)
    return {
        "mean_iou": float(np.mean(ious)),
        "min_iou": min(ious),
        "logits_sqnr_db": float(10 * np.log10(signal / noise)),
        "pairs": [
            {
                "image": pair.photo.name,
                "prompt": pair.prompt,
                "float_pixels": int(pair.masks[0].sum()),
                "iou": iou,
            }
            for pair, iou in zip(pairs, ious, strict=True)
        ],
    }


def summary(figures: dict[str, Any]) -> str:
    return (
        f"IoU with float over {len(figures['pairs'])} pairs: "
        f"mean {figures['mean_iou']:.4f}, least {figures['min_iou']:.4f}"
    )


def score_reference(pair: Pair, reference: Array) -> dict[str, float]:
    exact, found = (pictures.iou(mask, reference) for mask in pair.masks)
    return {"float_iou": exact, "quantised_iou": found}


def save_pictures(folder: Path, pairs: list[Pair]) -> None:
    folder.mkdir(exist_ok=True)
    pictures.save_pair(folder, pairs[0].photo, pairs[0].prompt, *pairs[0].masks)
    tiles = [pictures.mismatch(pair.photo, pair.prompt, *pair.masks) for pair in pairs]
    pictures.save_sheet(folder / "all_pairs.png", tiles, columns=5)
