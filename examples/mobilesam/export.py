"""The two forms of the model, exported with stock PyTorch, and their calibration data."""

import warnings
from pathlib import Path

import numpy as np
import torch
from torch.export.pt2_archive._package import package_pt2

from .photos import Array, Photo, Point, prompt_arrays, stack_images

PROMPTS_PER_CALIBRATION_PHOTO = 4


class Encode(torch.nn.Module):
    def __init__(self, sam: torch.nn.Module) -> None:
        super().__init__()
        self.image_encoder = sam.image_encoder

    def forward(self, image: torch.Tensor) -> dict[str, torch.Tensor]:
        return {"embedding": self.image_encoder(image)}


class PointTokens(torch.nn.Module):
    """SAM's prompt encoder for points. Its own indexes by label, which export cannot follow."""

    def __init__(self, prompts: torch.nn.Module) -> None:
        super().__init__()
        self.positions = prompts.pe_layer
        self.size = prompts.input_image_size[0]
        background, foreground = (prompts.point_embeddings[i].weight for i in (0, 1))
        self.register_buffer("background", background.clone())
        self.register_buffer("to_foreground", foreground - background)
        self.register_buffer("no_box", prompts.not_a_point_embed.weight.clone())

    def forward(self, points: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        places = self.positions._pe_encoding((points + 0.5) / self.size)
        tokens = places + self.background + labels * self.to_foreground
        return torch.cat([tokens, self.no_box])[None]


class Decode(torch.nn.Module):
    def __init__(self, sam: torch.nn.Module) -> None:
        super().__init__()
        self.point_tokens = PointTokens(sam.prompt_encoder)
        self.mask_decoder = sam.mask_decoder
        no_mask = sam.prompt_encoder.no_mask_embed.weight
        self.register_buffer("no_mask", no_mask.reshape(1, -1, 1, 1).clone())
        self.register_buffer("grid", sam.prompt_encoder.get_dense_pe())

    def mask(self, embedding: torch.Tensor, tokens: torch.Tensor) -> dict[str, torch.Tensor]:
        logits, _ = self.mask_decoder(embedding, self.grid, tokens, self.no_mask, False)
        return {"logits": logits}

    def forward(
        self, embedding: torch.Tensor, points: torch.Tensor, labels: torch.Tensor
    ) -> dict[str, torch.Tensor]:
        return self.mask(embedding, self.point_tokens(points, labels))


class FixedPrompt(torch.nn.Module):
    def __init__(self, sam: torch.nn.Module, prompt: list[Point]) -> None:
        super().__init__()
        self.image_encoder = sam.image_encoder
        self.decode = Decode(sam)
        points, labels = (torch.from_numpy(a[0]) for a in prompt_arrays([prompt]).values())
        self.register_buffer("tokens", self.decode.point_tokens(points, labels))

    def forward(self, image: torch.Tensor) -> dict[str, torch.Tensor]:
        return self.decode.mask(self.image_encoder(image), self.tokens)


def embed(sam: torch.nn.Module, photo: Photo) -> torch.Tensor:
    return sam.image_encoder(torch.from_numpy(photo.normalised()))


def float_logits(
    sam: torch.nn.Module, embedding: torch.Tensor, prompts: list[list[Point]]
) -> Array:
    """For each prompt, by SAM's own prompt encoder, so that the wrappers above are checked too."""
    points, labels = map(torch.from_numpy, prompt_arrays(prompts).values())
    sparse, dense = sam.prompt_encoder((points, labels[..., 0]), None, None)
    grid = sam.prompt_encoder.get_dense_pe()
    logits, _ = sam.mask_decoder(embedding, grid, sparse, dense, False)
    return np.asarray(logits[:, 0])


def calibration_prompts(photos: list[Photo], count: int) -> list[list[Point]]:
    random = np.random.default_rng(0)
    prompts = [
        [photo.place(random.random(), random.random(), int(i == 0)) for i in range(count)]
        for photo in photos
        for _ in range(PROMPTS_PER_CALIBRATION_PHOTO)
    ]
    for prompt in prompts[::2]:
        prompt[1:] = [(x, y, 1) for x, y, _ in prompt[1:]]
    # Two opposite corners and both labels, so that no prompt lies outside the calibrated ranges.
    last = len(photos[0].pixels) - 1
    prompts[0][0], prompts[1][0] = (0, 0, 0), (last, last, 1)
    return prompts


def export(module: torch.nn.Module, *samples: Array) -> torch.export.ExportedProgram:
    return torch.export.export(module.eval(), tuple(torch.tensor(s[0]) for s in samples))


def export_decoder(
    sam: torch.nn.Module, point_count: int, photos: list[Photo], folder: Path
) -> torch.export.ExportedProgram:
    """Also writes prompts.npz, to calibrate it."""
    embeddings = np.stack([embed(sam, photo) for photo in photos])
    embeddings = embeddings.repeat(PROMPTS_PER_CALIBRATION_PHOTO, axis=0)
    points, labels = prompt_arrays(calibration_prompts(photos, point_count)).values()
    np.savez(folder / "prompts.npz", embedding=embeddings, points=points, labels=labels)
    return export(Decode(sam), embeddings, points, labels)


def save(path: Path, **methods: torch.export.ExportedProgram) -> None:
    # PyTorch warns that it stores the whole of a tensor that it has only a view of.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        package_pt2(str(path), exported_programs=methods)


def export_forms(
    sam: torch.nn.Module, prompt: list[Point], photos: list[Photo], folder: Path
) -> None:
    """Writes fixed.pt2 and interactive.pt2, with images.npy and prompts.npz to calibrate them."""
    images = stack_images(photos)
    np.save(folder / "images.npy", images)
    save(folder / "fixed.pt2", model=export(FixedPrompt(sam, prompt), images))
    decode = export_decoder(sam, len(prompt), photos, folder)
    save(folder / "interactive.pt2", encode=export(Encode(sam), images), decode=decode)
