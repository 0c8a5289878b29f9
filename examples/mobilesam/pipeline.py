"""The whole example, from the source to checked firmware."""

import json
from argparse import Namespace
from pathlib import Path
from typing import Any

import torch

from . import builds, devices, export, photos, validate, weights
from .application import write_application
from .builds import Build
from .commands import Failure, run, say
from .photos import Array, Photo, Scene
from .validate import Pair

DEFAULT_MINIMUM_IOU = 0.9


def load_model(
    args: Namespace, source: Path, checkpoint: Path | None, calibration: list[Photo]
) -> tuple[str, torch.nn.Module]:
    if args.weights == "sam-vit-b":
        return args.weights, weights.original_sam(source, args.size, "base")
    if checkpoint:
        return "pretrained", weights.pretrained(source, args.size, checkpoint)
    return "seeded", weights.seeded(source, args.size, calibration)


class Example:
    def __init__(self, args: Namespace, source: Path, checkpoint: Path | None) -> None:
        self.args = args
        self.calibration = photos.calibration_photos(args.calibration, args.size)
        self.scenes = photos.validation_scenes(args.validation, args.image, args.point, args.size)
        seen = {photo.pixels.tobytes() for photo in self.calibration}
        for scene in self.scenes:
            if scene.photo.pixels.tobytes() in seen:
                raise Failure(f"{scene.photo.name} is a calibration image; validate on others")
        self.photo, self.prompt = self.scenes[0].photo, self.scenes[0].prompts[0]
        mask = args.reference_mask
        self.reference = photos.load_mask(mask, self.photo) if mask else None
        self.weights, self.sam = load_model(args, source, checkpoint, self.calibration)
        self.metrics: dict[str, Any] = {"weights": self.weights, "size": args.size}

    def record(self, **figures: Any) -> None:
        self.metrics |= figures
        (self.args.output / "metrics.json").write_text(json.dumps(self.metrics, indent=2) + "\n")

    def export(self) -> None:
        say(f"Exporting at {self.args.size}x{self.args.size}, with {self.weights} weights")
        export.export_forms(self.sam, self.prompt, self.calibration, self.args.output)
        self.fixed_scenes = [Scene(scene.photo, [self.prompt]) for scene in self.scenes]
        exact = [
            export.float_logits(
                self.sam, export.embed(self.sam, s.photo), [self.prompt, *s.prompts]
            )
            for s in self.scenes
        ]
        self.fixed_exact = [logits[:1] for logits in exact]
        self.exact = [logits[1:] for logits in exact]

    def validate(
        self, build: Build, scenes: list[Scene], exact: list[Array]
    ) -> tuple[list[Pair], dict[str, Any]]:
        pairs = validate.make_pairs(scenes, exact, build.logits(scenes))
        figures = validate.score(pairs)
        say(f"{build.folder.name}, {self.weights} weights: {validate.summary(figures)}")
        return pairs, figures

    def build_for_npu(self, form: str) -> Build:
        model = self.args.output / f"{form}.pt2"
        build = builds.compile_for_npu(
            self.args.wick, model, self.args.precision, self.args.min_sqnr
        )
        summary = run(self.args.wick, "inspect", build.folder).output
        (self.args.output / f"{form}-delegation.txt").write_text(summary)
        return build

    def interactive_form(self) -> tuple[Build, list[Pair]]:
        build = self.build_for_npu("interactive")
        pairs, figures = self.validate(build, self.scenes, self.exact)
        validate.save_pictures(self.args.output / "pictures", pairs)
        self.record(**figures, interactive=build.figures())
        if self.reference is not None:
            self.record(reference=validate.score_reference(pairs[0], self.reference))
            say(f"Against the reference mask: {self.metrics['reference']}")
        minimum = self.args.minimum_iou
        if minimum is None:
            minimum = 0 if self.weights == "seeded" else DEFAULT_MINIMUM_IOU
        if figures["mean_iou"] < minimum:
            raise Failure(
                f"the mean IoU is {figures['mean_iou']:.4f}, below --minimum-iou {minimum}; "
                "calibrate on images like yours, or try --precision '*=int16'"
            )
        return build, pairs[: len(self.scenes[0].prompts)]

    def fixed_form(self) -> tuple[Build, Pair]:
        build = self.build_for_npu("fixed")
        pairs, figures = self.validate(build, self.fixed_scenes, self.fixed_exact)
        facts = build.figures()
        on_cpu = facts["cpu_operators"] + self.metrics["interactive"]["cpu_operators"]
        self.record(npu_regions=facts["npu_regions"], cpu_operators=on_cpu, fixed=facts | figures)
        return build, pairs[0]

    def all_int8(self) -> None:
        model, options = self.args.output / "interactive.pt2", builds.FOR_CPU + builds.ALL_INT8
        build = builds.compile_form(self.args.wick, model, "all-int8", options)
        self.record(all_int8=self.validate(build, self.scenes, self.exact)[1])

    def on_cpu_alone(self, fixed: Build, pair: Pair) -> None:
        model, folder = fixed.folder / "model.wick", self.args.output / "cortex-m55"
        build = builds.compile_model(self.args.wick, model, folder, builds.FOR_CPU)
        say("Running the application under QEMU, on a Cortex-M55 alone")
        write_application(build.application, [pair], build.metadata, self.args.dump_masks)
        self.record(cortex_m55=devices.run_on_qemu(build))

    def on_npu(self, build: Build, pairs: list[Pair]) -> None:
        name = build.folder.name
        write_application(build.application, pairs, build.metadata, self.args.dump_masks)
        if self.args.driver:
            devices.build_for_corstone(build, self.args.driver)
        if "simulator" not in self.args.skip:
            say(f"Running the {name} application under QEMU, with the simulated {builds.NPU}")
            self.record(**{name: self.metrics[name] | {"simulated": devices.run_on_qemu(build)}})


def run_example(args: Namespace, source: Path, checkpoint: Path | None) -> None:
    example = Example(args, source, checkpoint)
    args.output.mkdir(parents=True, exist_ok=True)
    example.record()
    example.export()
    interactive, pairs = example.interactive_form()
    if "int8" not in args.skip:
        example.all_int8()
    if "fixed" not in args.skip:
        fixed, pair = example.fixed_form()
        if "tosa" not in args.skip:
            example.record(tosa_equals_host=devices.check_tosa(fixed, pair))
        if "cpu" not in args.skip:
            example.on_cpu_alone(fixed, pair)
        example.on_npu(fixed, [pair])
    if not args.driver:
        say("To link the applications for a Corstone-320 too, give Arm's driver with --driver")
    example.on_npu(interactive, pairs)
    say(f"Done, with {example.weights} weights. See {args.output}/metrics.json and pictures/")
