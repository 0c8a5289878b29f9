"""Compiles the exported forms with wick, and runs the results on the host."""

import json
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from .commands import Failure, Finished, run, say
from .photos import Array, Scene, prompt_arrays, stack_images

NPU = "ethos-u85-256"
SYSTEM_CONFIG = "Ethos_U85_SYS_DRAM_Mid"
MEMORY_MODE = "Dedicated_Sram_384KB"
FOR_CPU = ["--target=cortex-m55"]
FOR_NPU = [
    "--target=cortex-m85",
    f"--npu={NPU}",
    f"--system-config={SYSTEM_CONFIG}",
    f"--memory-mode={MEMORY_MODE}",
    "--require-npu",
    "--keep-intermediates",
]
# The decoder attends to every place in the image, and int8 rounds most of those weights to zero.
WIDE_DECODER = ["--precision=MaskDecoder=int16"]
RECIPE = ["--precision=image_encoder.*.attn=int16", *WIDE_DECODER]
# Eight bits can hold neither a coordinate nor the phase of its sines.
WIDE_POINTS = ["--precision=point_tokens=int16"]
MIN_SQNR = 25  # noise in the embedding starts to move the masks at about this ratio
# With no floor on accuracy, wick widens no layer by itself.
ALL_INT8 = ["--min-sqnr=-100"]
ALL_INT16 = ["--precision=int16", "--min-sqnr=-100"]


@dataclass(frozen=True)
class Build:
    wick: Path
    folder: Path
    compilation: Finished

    @property
    def metadata(self) -> Any:
        return json.loads((self.folder / "model.json").read_text())

    @property
    def application(self) -> Path:
        return self.folder.with_name(f"{self.folder.name}-app")

    @property
    def is_interactive(self) -> bool:
        return len(self.metadata["methods"]) > 1

    def figures(self) -> dict[str, Any]:
        facts = self.metadata
        regions = facts["delegation"]["regions"]
        keys = (
            "precisions",
            "npu_regions",
            "cpu_operators",
            "arena_bytes",
            "memories",
            "flash_bytes",
        )
        return {key: facts[key] for key in keys} | {
            "vela": facts["delegation"]["vela"],
            "estimated_cycles": {
                region["method"]: region["estimated_cycles"] for region in regions
            },
            "compilation": self.compilation.costs(),
        }

    def call(self, method: str, **samples: Array) -> Array:
        with tempfile.TemporaryDirectory() as temporary:
            inputs, outputs = Path(temporary) / "inputs.npz", Path(temporary) / "outputs.npy"
            np.savez(inputs, allow_pickle=False, **samples)
            run(self.wick, "run", self.folder, "--method", method, "--input", inputs, "-o", outputs)
            return np.asarray(np.load(outputs))

    def logits(self, scenes: list[Scene]) -> list[Array]:
        """For each scene, [prompt, row, column]."""
        images = stack_images([scene.photo for scene in scenes])
        if self.is_interactive:
            return self.decode(self.call("encode", image=images), scenes)
        return list(self.call("forward", image=images)[:, 0])

    def decode(self, embeddings: Array, scenes: list[Scene]) -> list[Array]:
        counts = [len(scene.prompts) for scene in scenes]
        prompts = prompt_arrays([prompt for scene in scenes for prompt in scene.prompts])
        logits = self.call("decode", embedding=embeddings.repeat(counts, axis=0), **prompts)
        return np.split(logits[:, 0, 0], np.cumsum(counts)[:-1])


def compile_model(wick: Path, model: Path, folder: Path, options: list[str]) -> Build:
    say(f"Compiling {folder}")
    done = run(wick, "compile", model, "-o", folder, *options)
    print(done.output, flush=True)
    return Build(wick, folder, done)


def compile_form(wick: Path, model: Path, name: str, options: list[str]) -> Build:
    images, prompts = model.with_name("images.npy"), model.with_name("prompts.npz")
    data = [f"--calibrate={images}"]
    if model.stem == "interactive":
        data = [f"--calibrate=encode={images}", f"--calibrate=decode={prompts}"]
        options = options + WIDE_POINTS
    options = [*options, *data, "--io-layout=channels-last"]
    return compile_model(wick, model, model.with_name(name), options)


def compile_for_npu(wick: Path, model: Path, precisions: list[str], min_sqnr: float) -> Build:
    rules = [f"--precision={rule}" for rule in precisions]
    floor = f"--min-sqnr={min_sqnr:g}"
    try:
        return compile_form(wick, model, model.stem, [*FOR_NPU, *RECIPE, *rules, floor])
    except Failure as error:
        if "below --min-sqnr" not in str(error).splitlines()[-1]:
            raise
    # The NPU has nothing wider, and it is the masks that decide whether this will do.
    say(f"The {model.stem} form cannot reach {floor}, so all of its activations take int16")
    return compile_form(wick, model, model.stem, [*FOR_NPU, *ALL_INT16, *rules])
