"""Builds the float model, with trained, seeded or stand-in weights."""

import importlib
import re
import sys
import warnings
from pathlib import Path
from types import ModuleType

import torch
from safetensors.torch import load_file

from .photos import Photo, stack_images
from .prepare import PACKAGE, from_hub

PATCH_SIDE = 16
# From the names that Hugging Face gives SAM's weights to those of its source.
SOURCE_NAMES = [
    (r"^vision_encoder\.layers", "image_encoder.blocks"),
    (r"^vision_encoder", "image_encoder"),
    (r"patch_embed\.projection", "patch_embed.proj"),
    (r"neck\.conv1", "neck.0"),
    (r"neck\.layer_norm1", "neck.1"),
    (r"neck\.conv2", "neck.2"),
    (r"neck\.layer_norm2", "neck.3"),
    (r"upscale_conv1", "output_upscaling.0"),
    (r"upscale_layer_norm", "output_upscaling.1"),
    (r"upscale_conv2", "output_upscaling.3"),
    (r"mask_embed\.conv1", "mask_downscaling.0"),
    (r"mask_embed\.layer_norm1", "mask_downscaling.1"),
    (r"mask_embed\.conv2", "mask_downscaling.3"),
    (r"mask_embed\.layer_norm2", "mask_downscaling.4"),
    (r"mask_embed\.conv3", "mask_downscaling.6"),
    (r"layer_norm", "norm"),
    (r"\.point_embed\.", ".point_embeddings."),
    (r"^shared_image_embedding.*", "prompt_encoder.pe_layer.positional_encoding_gaussian_matrix"),
    (r"(mlps\.\d|head)\.layers\.0", r"\1.layers.1"),
    (r"proj_in", "layers.0"),
    (r"proj_out", "layers.2"),
]


def import_source(source: Path) -> ModuleType:
    sys.path.insert(0, str(source))
    with warnings.catch_warnings(action="ignore"):  # it uses timm's old names, and replaces some
        return importlib.import_module(PACKAGE)


def pretrained(source: Path, size: int, checkpoint: Path) -> torch.nn.Module:
    sam = import_source(source).build_sam_vit_t(image_size=size)
    sam.load_state_dict(torch.load(checkpoint, map_location="cpu", weights_only=True))
    # eval() caches the attention biases, so it must follow the loading.
    return sam.eval().requires_grad_(False)


def fit_scale(norm: torch.nn.BatchNorm2d, inputs: tuple[torch.Tensor]) -> None:
    # Removing the mean too would make an untrained network amplify noise at every layer.
    norm.running_var.fill_(inputs[0].square().mean())


def seeded(source: Path, size: int, photos: list[Photo]) -> torch.nn.Module:
    """Untrained, but with every layer contributing, and with batch norms scaled to photographs."""
    package = import_source(source)
    torch.manual_seed(0)
    sam = package.build_sam_vit_t(image_size=size).requires_grad_(False)
    for name, parameter in sam.named_parameters():
        if name.endswith(("attention_biases", "bn.bias")):
            torch.nn.init.normal_(parameter, std=0.5)
        elif name.endswith("bn.weight") and not parameter.any():
            torch.nn.init.constant_(parameter, 0.5)
    norms = [module for module in sam.modules() if isinstance(module, torch.nn.BatchNorm2d)]
    hooks = [norm.register_forward_pre_hook(fit_scale) for norm in norms]
    sam.eval().image_encoder(torch.from_numpy(stack_images(photos[:2])[:, 0]))
    for hook in hooks:
        hook.remove()
    return sam


def original_sam(source: Path, size: int, variant: str) -> torch.nn.Module:
    """The "base" or the "huge": the same design of decoder, after a far larger encoder."""
    state = {}
    checkpoint = from_hub(f"facebook/sam-vit-{variant}", "model.safetensors")
    for name, tensor in load_file(checkpoint).items():
        for pattern, replacement in SOURCE_NAMES:
            name = re.sub(pattern, replacement, name)
        state[name] = tensor
    sam = import_source(source).sam_model_registry[f"vit_{variant[0]}"]()
    sam.load_state_dict(state)
    grid = (size // PATCH_SIDE,) * 2
    positions = sam.image_encoder.pos_embed.data.permute(0, 3, 1, 2)
    positions = torch.nn.functional.interpolate(positions, grid, mode="bilinear")
    sam.image_encoder.pos_embed.data = positions.permute(0, 2, 3, 1).contiguous()
    sam.prompt_encoder.image_embedding_size = grid
    sam.prompt_encoder.input_image_size = (size, size)
    return sam.eval().requires_grad_(False)
