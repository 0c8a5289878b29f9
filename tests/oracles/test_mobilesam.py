"""examples/mobilesam as a user runs it: at a small size, with seeded weights and PyPI's source."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from collections import OrderedDict
from pathlib import Path

import numpy as np
import pytest
import skimage.data
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
PHOTOS = Path(skimage.data.data_dir)
sys.path.insert(0, str(ROOT))

from examples.mobilesam import builds, photos, prepare  # noqa: E402
from examples.mobilesam.commands import Failure  # noqa: E402


def example(*arguments, status=0):
    command = [sys.executable, "-m", "examples.mobilesam", *map(str, arguments)]
    # No checkpoint is to be had, even on a machine that has downloaded one.
    environment = {**os.environ, "HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": os.devnull}
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done.stdout + done.stderr


def folder_of(folder, *names):
    folder.mkdir()
    for name in names:
        shutil.copy(PHOTOS / name, folder)
    return folder


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def checkout(cache, tmp_path):
    """The source as it was before the patch."""
    (wheel,) = prepare.prepare_source(cache, "pypi").glob("*.whl")
    shutil.unpack_archive(wheel, tmp_path / "checkout", "zip")
    return tmp_path / "checkout"


@pytest.fixture
def small(wick, cache, tmp_path):
    return [
        *("--wick", wick.path, "--cache", cache, "--source", "pypi", "--output", tmp_path / "out"),
        *("--size", 64, "--min-sqnr", 0),
        *("--calibration", folder_of(tmp_path / "calibration", "rocket.jpg", "ihc.png")),
        *("--validation", folder_of(tmp_path / "validation", "astronaut.png")),
    ]


def check_logs(application, scratch):
    lines = (application / "qemu.log").read_text().splitlines()
    log = scratch / "serial.log"
    log.write_text("\r\n".join(["a banner", *lines, "stopped"]))
    assert example("--read-log", log, application).count("equals the host's; IoU") == 5
    assert Image.open(scratch / "serial_4.png").size == (64, 43)
    flipped = lines[0].translate(str.maketrans("#.", ".#"))
    for changed, complaint in [
        ([flipped, *lines[1:]], "damaged"),
        (lines[:-1], "4 of the 5 masks"),
        ([*lines[:-1], lines[-1].replace("logits_hash=", "logits_hash=1")], "DIFFER"),
    ]:
        log.write_text("\n".join(changed))
        assert complaint in example("--read-log", log, application, status=1)


def check_memories(firmware):
    symbols = subprocess.check_output(["arm-none-eabi-nm", firmware], text=True).splitlines()
    top_bytes = {line.split()[-1]: line[:2] for line in symbols}
    sram, ddr = "31", "70"
    assert (top_bytes["fast"], top_bytes["arena"]) == (sram, ddr)


def test_the_whole_example(small, tmp_path):
    reference = np.zeros((400, 600), np.uint8)
    reference[:, :300] = 1
    Image.fromarray(reference).save(tmp_path / "mask.png")
    printed = example(
        *small,
        *("--image", PHOTOS / "coffee.png", "--point", "290,140", "--point", "560,60,0"),
        *("--reference-mask", tmp_path / "mask.png", "--minimum-iou", 0.8),
        *("--driver", ROOT / "tests/support/npu_recorder"),
    )
    out = tmp_path / "out"
    metrics = json.loads((out / "metrics.json").read_text())
    assert "SEEDED" in printed and metrics["weights"] == "seeded"
    assert (metrics["npu_regions"], metrics["cpu_operators"]) == (1, 0)
    assert metrics["logits_sqnr_db"] > 15 and metrics["fixed"]["logits_sqnr_db"] > 15
    assert len(metrics["pairs"]) == len(metrics["all_int8"]["pairs"]) == 10
    assert metrics["pairs"][0]["prompt"] == [[30, 15, 1], [59, 6, 0]]
    assert all(0 < pair["float_pixels"] < 16 * 11 for pair in metrics["pairs"])
    assert metrics["tosa_equals_host"]
    assert metrics["cortex_m55"]["masks"] == metrics["fixed"]["simulated"]["masks"]
    clicks = metrics["interactive"]["simulated"]["masks"]
    assert [click["iou"] for click in clicks] == [pair["iou"] for pair in metrics["pairs"][:5]]
    assert len({click["mask_hash"] for click in clicks}) > 1

    exact = np.asarray(Image.open(out / "pictures" / "float_mask.png"))[::4, ::4]
    both = exact[:, :8].sum()
    assert metrics["reference"]["float_iou"] == both / (exact.sum() + 8 * 11 - both)
    assert len(list((out / "pictures").glob("*.png"))) == 7
    assert "npu" in (out / "fixed-delegation.txt").read_text()
    check_memories(out / "interactive-corstone-320" / "firmware.elf")
    check_logs(out / "interactive-app", tmp_path)


def test_the_gate_fails_the_run(small, tmp_path):
    coarse = "--size", 32, "--precision", "MaskDecoder=int8"
    assert "below --minimum-iou" in example(*small, *coarse, "--minimum-iou", 1, status=1)
    assert json.loads((tmp_path / "out" / "metrics.json").read_text())["mean_iou"] < 1


def test_a_ratio_out_of_reach_takes_int16_throughout(wick, tmp_path, capsys):
    import torch

    def named(**parts):
        return torch.nn.Sequential(OrderedDict(parts))

    class MaskDecoder(torch.nn.Conv2d):
        pass

    torch.manual_seed(0)
    block = named(stem=torch.nn.Conv2d(3, 8, 3), attn=torch.nn.Conv2d(8, 8, 3))
    model = named(image_encoder=named(block=block), decoder=MaskDecoder(8, 1, 1)).eval()
    images = torch.randn(4, 1, 3, 8, 8)
    np.save(tmp_path / "images.npy", images.numpy())
    torch.export.save(torch.export.export(model, (images[0].clone(),)), tmp_path / "fixed.pt2")
    for floor, image_type in (20, "int8"), (70, "int16"):
        build = builds.compile_for_npu(wick.path, tmp_path / "fixed.pt2", [], floor)
        assert build.metadata["inputs"][0]["type"] == image_type
        assert ("cannot reach" in capsys.readouterr().out) == (floor == 70)
    with pytest.raises(Failure, match="matches no layer"):
        builds.compile_for_npu(wick.path, tmp_path / "fixed.pt2", ["absent=int8"], 20)


def test_bad_data_is_explained(tmp_path):
    with pytest.raises(Failure, match="outside coffee, which is 600x400"):
        photos.validation_scenes(None, PHOTOS / "coffee.png", [(10, 400, 1)], 64)
    with pytest.raises(Failure, match="600x400"):
        photos.load_mask(PHOTOS / "camera.png", photos.load_photo(PHOTOS / "coffee.png", 64))
    with pytest.raises(Failure, match="no PNG or JPEG"):
        photos.calibration_photos(tmp_path, 64)
    assert "multiple of 16" in example("--size", 100, status=2)


def test_a_local_source_is_copied_and_never_changed(checkout, tmp_path):
    before = prepare.source_hash(checkout)
    patched = prepare.prepare_source(tmp_path / "cache", str(checkout))
    assert prepare.source_hash(checkout) == before != prepare.source_hash(patched)
    assert prepare.prepare_source(tmp_path / "cache", str(checkout)) == patched
    with pytest.raises(Failure, match="The patch is for"):
        prepare.prepare_source(tmp_path / "cache", str(patched))
    assert list((tmp_path / "cache").iterdir()) == [patched]

    edited = patched / "mobile_sam" / "build_sam.py"
    for change in (lambda: edited.write_text("mine"), (patched / prepare.MARKER).unlink):
        change()
        with pytest.raises(Failure, match="not as this example left it"):
            prepare.prepare_source(tmp_path / "cache", str(checkout))
        assert edited.read_text() == "mine"


def test_the_official_source_is_pinned_and_cached(checkout, cache, tmp_path, monkeypatch):
    """A local repository stands in for GitHub."""

    def git(*words):
        identity = ["-c", "user.name=test", "-c", "user.email=test@invalid"]
        return subprocess.check_output(["git", *identity, *words], cwd=checkout, text=True).strip()

    (checkout / "weights").mkdir()
    (checkout / "LICENSE").touch()
    git("init", "-q")
    for weights in ("pinned", "later"):
        (checkout / prepare.CHECKPOINT_IN_SOURCE).write_text(weights)
        git("add", ".")
        git("commit", "-qm", weights)
    monkeypatch.setattr(prepare, "REPOSITORY", checkout.as_uri())
    monkeypatch.setattr(prepare, "COMMIT", git("rev-parse", "HEAD^"))
    own_cache = checkout / "cache"  # inside a repository, where git apply could skip the patch
    source = prepare.prepare_source(own_cache, None)
    assert "img_size=image_size, in_chans" in (source / "mobile_sam" / "build_sam.py").read_text()
    with pytest.raises(Failure, match="SHA-256"):
        prepare.find_checkpoint(None, [source], required=False)
    monkeypatch.setattr(prepare, "CHECKPOINT_SHA256", hashlib.sha256(b"pinned").hexdigest())
    assert prepare.find_checkpoint(None, [source], required=True).read_text() == "pinned"

    monkeypatch.setattr(prepare, "REPOSITORY", (tmp_path / "unreachable").as_uri())
    assert prepare.prepare_source(own_cache, None) == source
    assert prepare.prepare_source(cache, None) == prepare.prepare_source(cache, "pypi")


def test_a_checkpoint_gives_the_model_that_was_saved(cache, tmp_path):
    import torch

    from examples.mobilesam import export, weights

    source = prepare.prepare_source(cache, "pypi")
    photo = photos.load_photo(PHOTOS / "coffee.png", 64)
    saved = weights.seeded(source, 64, [photo])
    torch.save(saved.state_dict(), tmp_path / "saved.pt")
    loaded = weights.pretrained(source, 64, tmp_path / "saved.pt")
    assert torch.equal(export.embed(loaded, photo), export.embed(saved, photo))
