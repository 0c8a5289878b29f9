"""Scores the decoder alone, at three precisions, with the weights of SAM ViT-H.

MobileSAM keeps that model's decoder, and its encoder learnt to give that model's embeddings.
"""

import argparse
from pathlib import Path

import numpy as np

from . import builds, export, photos, validate, weights
from .commands import PROJECT, say
from .prepare import default_cache, prepare_source

SIZE = 448
PRECISIONS = {
    "int8": builds.ALL_INT8,
    "widened": [f"--min-sqnr={builds.MIN_SQNR}"],
    "int16": builds.WIDE_DECODER,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wick", type=Path, default=PROJECT / "build/wick")
    parser.add_argument("--output", type=Path, default=PROJECT / "build/trained-decoder")
    args = parser.parse_args()
    folder = args.output
    folder.mkdir(parents=True, exist_ok=True)
    sam = weights.original_sam(prepare_source(default_cache(), None), SIZE, "huge")
    decode = export.export_decoder(sam, 1, photos.calibration_photos(None, SIZE), folder)
    export.save(folder / "decode.pt2", decode=decode)
    scenes = photos.validation_scenes(None, None, [], SIZE)
    embeddings = [export.embed(sam, scene.photo) for scene in scenes]
    exact = [
        export.float_logits(sam, e, s.prompts) for e, s in zip(embeddings, scenes, strict=True)
    ]
    common = [*builds.FOR_NPU, *builds.WIDE_POINTS, f"--calibrate={folder / 'prompts.npz'}"]
    for name, own in PRECISIONS.items():
        build = builds.compile_model(args.wick, folder / "decode.pt2", folder / name, common + own)
        pairs = validate.make_pairs(scenes, exact, build.decode(np.stack(embeddings), scenes))
        validate.save_pictures(folder / f"{name}-pictures", pairs)
        say(f"{name}: {validate.summary(validate.score(pairs))}")


if __name__ == "__main__":
    main()
