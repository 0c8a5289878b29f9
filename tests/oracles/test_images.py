"""Image preparation against torchvision's."""

import numpy as np
import pytest
from PIL import Image
from torchvision import transforms

GRAPH = 'input "x" %x : f32[1,3,28,28]\noutput "y" %x'


@pytest.mark.parametrize(
    ("name", "size"),
    [("a.png", (75, 120)), ("a.png", (21, 17)), ("a.png", (40, 48)), ("a.JPG", (99, 64))],
)
def test_resize_and_crop(tool, tmp_path, name, size):
    pixels = np.random.default_rng(0).integers(0, 256, (*size, 3), dtype=np.uint8)
    Image.fromarray(pixels).save(tmp_path / name, subsampling=0)
    tool("read_data")(GRAPH, tmp_path / name, tmp_path / "out", 32, 0.5, 0.25)
    steps = [
        transforms.Resize(32),
        transforms.CenterCrop(28),
        transforms.ToTensor(),
        transforms.Normalize(0.5, 0.25),
    ]
    expected = transforms.Compose(steps)(Image.open(tmp_path / name)).numpy()
    # Pillow rounds to bytes after each axis, and JPEG decoders differ by a level.
    np.testing.assert_allclose(np.load(tmp_path / "out0.npy")[0], expected, atol=2 / 255 / 0.25)
