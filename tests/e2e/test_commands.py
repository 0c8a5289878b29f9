"""The command line, on the digits example and the committed fixtures."""

import hashlib
import json
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest

DIGITS = Path(__file__).resolve().parents[2] / "examples" / "digits"
MODEL, DATA = DIGITS / "digits.pt2", DIGITS / "calibration.npy"
COMPILE = ["compile", MODEL, "--target", "cortex-m4", "--calibrate", DATA, "-o", "out"]


def compile_digits(wick, folder, *options, target="cortex-m4", **expected):
    return wick(
        "compile",
        MODEL,
        "--target",
        target,
        "--calibrate",
        DATA,
        "-o",
        folder,
        *options,
        **expected,
    )


def contents(folder):
    return {
        path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def metadata(folder):
    return json.loads((folder / "model.json").read_text())


def run(wick, path, inputs, scratch, *options):
    wick("run", path, "--input", inputs, "--output", scratch / "y.npy", *options)
    return np.load(scratch / "y.npy")


@pytest.fixture(scope="module")
def digits(wick, tmp_path_factory):
    folder = tmp_path_factory.mktemp("digits") / "dépôt de modèle"
    compile_digits(wick, folder)
    return folder


@pytest.fixture
def images(tmp_path):
    np.save(tmp_path / "x.npy", np.load(DIGITS / "images.npy")[:6])
    return tmp_path / "x.npy"


def test_metadata_keeps_the_contract(digits):
    facts = metadata(digits)
    assert facts["inputs"][0]["shape"] == [1, 1, 8, 8] and facts["outputs"][0]["shape"] == [1, 10]
    assert facts["inputs"][0]["scale"] == pytest.approx(1 / 255, rel=0.05)
    assert facts["precisions"] == ["int8"]
    assert (facts["layout_copies"], facts["npu_regions"], facts["cpu_operators"]) == (0, 0, 5)
    assert facts["source"]["sha256"] == hashlib.sha256(MODEL.read_bytes()).hexdigest()
    assert f"MODEL_ARENA_BYTES {facts['arena_bytes']}" in " ".join(
        (digits / "model.h").read_text().split()
    )


def test_the_same_input_gives_the_same_bytes(wick, digits, tmp_path):
    compile_digits(wick, tmp_path / "again")
    assert contents(tmp_path / "again") == contents(digits)


def test_host_generated_code_and_serialized_program_agree(wick, digits, images, tmp_path):
    host = run(wick, digits, images, tmp_path)
    assert host.dtype == np.float32 and host.shape == (6, 10)
    assert np.array_equal(host.argmax(1), np.load(DIGITS / "labels.npy")[:6])
    assert np.array_equal(run(wick, digits, images, tmp_path, "--on", "qemu"), host)
    assert np.array_equal(
        run(wick, digits / "model.wick", images, tmp_path, "--on", "qemu", "--checked"), host
    )
    assert "PASS" in wick("run", digits / "model.wick", "--input", images, "--self-test").stdout


def test_later_commands_normalise_pixels_as_the_compile_did(wick, tmp_path):
    pixels = (np.load(DATA)[:8] * 255).astype(np.uint8)
    np.save(tmp_path / "pixels.npy", pixels)
    np.save(tmp_path / "normalised.npy", (pixels / np.float32(255) - 0.25) / 0.5)
    options = ["--calibrate", tmp_path / "pixels.npy", "--mean", "0.25", "--std", "0.5"]
    wick("compile", MODEL, "--target", "cortex-m4", "-o", tmp_path / "out", *options)
    from_pixels = run(wick, tmp_path / "out", tmp_path / "pixels.npy", tmp_path)
    expected = run(wick, tmp_path / "out", tmp_path / "normalised.npy", tmp_path)
    assert np.abs(from_pixels - expected).max() < 0.05 * np.abs(expected).max()

    alone = shutil.copy(tmp_path / "out" / "model.wick", tmp_path / "alone.wick")
    wick("compile", alone, "--target", "cortex-m55", "-o", tmp_path / "moved")
    assert metadata(tmp_path / "moved")["images"] == {"mean": "0.25", "std": "0.5"}
    for path in (alone, tmp_path / "moved"):
        assert np.array_equal(run(wick, path, tmp_path / "pixels.npy", tmp_path), from_pixels)

    wick("compile", alone, "--target", "cortex-m4", "--io", "uint8", "-o", tmp_path / "camera")
    assert metadata(tmp_path / "camera")["inputs"][0]["scale"] == pytest.approx(1 / 255)


def test_one_sample_gives_the_models_own_shape(wick, digits, tmp_path):
    np.save(tmp_path / "x.npy", np.load(DATA)[0].reshape(1, 1, 8, 8))
    assert run(wick, digits, tmp_path / "x.npy", tmp_path).shape == (1, 10)


def test_a_wick_file_moves_to_another_target(wick, digits, images, tmp_path):
    wick("compile", digits / "model.wick", "--target", "cortex-m55", "-o", tmp_path / "moved")
    assert metadata(tmp_path / "moved")["source"] == metadata(digits)["source"]
    moved = run(wick, tmp_path / "moved", images, tmp_path, "--on", "qemu")
    assert np.array_equal(moved, run(wick, digits, images, tmp_path))


def test_a_wick_file_does_not_undo_its_ports(wick, tmp_path):
    compile_digits(wick, tmp_path / "a", "--io", "uint8", "--io-layout", "channels-last")
    again = ["compile", tmp_path / "a" / "model.wick", "--target", "m4", "-o", tmp_path]
    for option in (["--io", "int8"], ["--io-layout", "source"]):
        assert "compile the source model" in wick(*again, *option, status=2).stderr


def test_no_two_sources_make_the_same_object_file(digits):
    stems = [path.stem for path in digits.glob("*.[cS]")]
    assert list(digits.glob("*.S"))
    assert len(stems) == len(set(stems))


def test_verify_reports_accuracy_and_each_layer(wick, digits):
    done = wick(
        "verify",
        digits,
        "--data",
        DIGITS / "images.npy",
        "--labels",
        DIGITS / "labels.npy",
        "--json",
    )
    facts = json.loads(done.stdout)
    assert facts["passed"] and facts["accuracy"]["device"] == facts["accuracy"]["host"] > 0.97
    assert [layer["layer"] for layer in facts["layers"]][-1] == "classifier"
    assert facts["outputs"][0]["sqnr_db"] > 30


def test_labels_that_count_from_1_are_refused(wick, digits, tmp_path):
    np.save(tmp_path / "labels.npy", np.load(DIGITS / "labels.npy") + 1)
    files = "--data", DIGITS / "images.npy", "--labels", tmp_path / "labels.npy"
    assert "is 10; give whole class numbers" in wick("verify", digits, *files, status=1).stderr


def test_verify_names_the_first_layer_that_differs(wick, digits, tmp_path):
    folder = Path(shutil.copytree(digits, tmp_path / "edited"))
    index = [layer["layer"] for layer in metadata(folder)["layers"]].index("pointwise.0")
    source = (folder / "model.c").read_text()
    start = source.index("{", source.index(f"weights_{index}["))
    end = source.index("}", start)
    (folder / "model.c").write_text(
        source[:start] + source[start:end].replace("0x0", "0x1") + source[end:]
    )
    assert "first at pointwise.0" in wick("verify", folder, status=1).stdout


def test_profile_adds_up_and_inspect_lists_the_layers(wick, digits):
    facts = json.loads(wick("profile", digits, "--json", "--traffic").stdout)
    assert sum(layer["cycles"] for layer in facts["layers"]) == pytest.approx(
        facts["cycles"], rel=0.001
    )
    assert all(0 < layer["percent_of_peak"] < 100 for layer in facts["layers"] if layer.get("macs"))
    assert (
        facts["stack_bytes"] <= metadata(digits)["stack_bytes"] and facts["flash_bytes_read"] > 5000
    )
    assert "depthwise.0" in wick("inspect", digits).stdout
    operators = json.loads(wick("inspect", MODEL, "--json").stdout)["methods"][0]["operators"]
    assert [row["operator"] for row in operators].count("conv") == 3


@pytest.mark.parametrize(
    ("options", "types", "tolerance"),
    [
        (["--io", "float"], ("float32", "float32"), 0),
        (["--io", "uint8"], ("uint8", "uint8"), 0.7),
        (["--io", "uint8", "--mean", "0.25", "--std", "0.75"], ("uint8", "uint8"), 0.7),
        (["--io-layout", "channels-last"], ("int8", "int8"), 0),
    ],
)
def test_ports_change_type_but_not_meaning(
    wick, digits, images, tmp_path, options, types, tolerance
):
    compile_digits(wick, tmp_path / "out", *options)
    facts = metadata(tmp_path / "out")
    assert (facts["inputs"][0]["type"], facts["outputs"][0]["type"]) == types
    result = run(wick, tmp_path / "out", images, tmp_path, "--on", "qemu")
    assert np.abs(result - run(wick, digits, images, tmp_path)).max() <= tolerance


@pytest.mark.parametrize("precision", ["int8", "int16", "float32"])
def test_attention_norms_and_recurrence_run_in_each_precision(wick, fixtures, tmp_path, precision):
    random = np.random.default_rng(0)
    data = tmp_path / "data.npz"
    np.savez(data, image=random.normal(size=(32, 1, 2, 4, 4)), token=random.integers(0, 5, (32, 1)))
    model = fixtures / "pt2" / "layers.pt2"
    wick(
        "compile",
        model,
        "--target",
        "cortex-m55",
        "--calibrate",
        data,
        "--precision",
        precision,
        "-o",
        tmp_path / "out",
    )
    assert precision in metadata(tmp_path / "out")["precisions"]
    facts = json.loads(wick("verify", tmp_path / "out", "--data", data, "--json").stdout)
    assert facts["passed"] and facts["outputs"][0]["sqnr_db"] > 15


def test_tflite_operators_equal_tflite_micro_on_the_device(wick, fixtures, tmp_path):
    folder = fixtures / "tflite"
    wick("compile", folder / "operators.tflite", "--target", "cortex-m55", "-o", tmp_path / "out")
    done = wick(
        "run",
        tmp_path / "out",
        "--input",
        folder / "operators_in.npz",
        "-o",
        tmp_path / "y.npy",
        "--on",
        "qemu",
        "--json",
    )
    expected, files = np.load(folder / "operators_out.npz"), json.loads(done.stdout)["outputs"]
    assert set(files) == set(expected)
    for name, path in files.items():
        assert np.array_equal(np.load(path).ravel(), expected[name]), name


def test_methods_keep_state_from_call_to_call(wick, fixtures, tmp_path):
    np.save(tmp_path / "x.npy", np.ones((3, 2), np.float32))
    model = fixtures / "pt2" / "methods.pt2"
    wick(
        "compile", model, "--target", "cortex-m4", "--precision", "float32", "-o", tmp_path / "out"
    )
    for place in ("host", "qemu"):
        result = run(
            wick, tmp_path / "out", tmp_path / "x.npy", tmp_path, "--method", "add", "--on", place
        )
        assert result.tolist() == [[22, 42], [24, 44], [26, 46]]
    done = wick(
        "run",
        tmp_path / "out",
        "--input",
        tmp_path / "x.npy",
        "-o",
        tmp_path / "y.npy",
        "--method",
        "sum",
        status=1,
    )
    assert "no method 'sum'" in done.stderr and "add" in done.stderr


def test_the_runtime_builds_with_a_models_kernels(wick, digits, tmp_path):
    kernels = json.loads(wick("runtime", digits, "-o", tmp_path / "rt", "--json").stdout)["kernels"]
    assert set(kernels) == {layer["kernel"] for layer in metadata(digits)["layers"]}
    sources = sorted((tmp_path / "rt").glob("*.[cS]"))
    command = [
        "arm-none-eabi-gcc",
        "-mcpu=cortex-m4",
        "-nostartfiles",
        "-Wl,-e,0",
        "-o",
        tmp_path / "elf",
    ]
    subprocess.run([*command, *sources], check=True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "usage: wick"),
        (["complie"], "did you mean compile?"),
        (["compile"], "MODEL is missing"),
        (["compile", MODEL, "-o", "out"], "--target CPU is missing"),
        (["compile", MODEL, "--target", "cortex-m56", "-o", "out"], "did you mean cortex-m55?"),
        (["compile", MODEL, "--calbrate", DATA], "did you mean calibrate?"),
        (["compile", MODEL, "--target", "cortex-m4", "--isa", "helium"], "has no helium"),
        (["compile", MODEL, "--io", "int4"], "choose from: int8, uint8, float"),
        (["compile", MODEL, "--target", "cortex-m4", "-o", "out", "--ram", "lots"], "not a size"),
        ([*COMPILE, "--mean", "127.5", "--std", "127.5"], "divide them by 255"),
        ([*COMPILE, "--std", "255"], "divide them by 255"),
        ([*COMPILE, "--std", "0"], "must be positive"),
        ([*COMPILE, "--resize", "-8"], "whole number of pixels"),
        (["compile", MODEL, "--target"], "needs a value"),
        (["inspect", MODEL, "--ram", "1K"], "not an option of inspect"),
    ],
)
def test_wrong_usage_exits_with_2(wick, tmp_path, arguments, message):
    assert message in wick(*arguments, status=2, cwd=tmp_path).stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("empty.pt2", b"", "empty"),
        ("cut.pt2", MODEL.read_bytes()[:9000], "cut.pt2"),
        ("notes.tflite", b"not a model at all", "not a .pt2"),
        ("model.ONNX", b"\x08\x07\x12", "onnx2tf"),
        ("model.h5", b"\x89HDF\r\n", "TFLiteConverter"),
        ("saved_model.pb", b"\x08\x01\x12", "from_saved_model"),
        ("lfs.tflite", b"version https://git-lfs", "git lfs pull"),
        ("model_data.cc", b"const char model[] = {0x1c};", "xxd -r -p"),
        ("samples.npy", DATA.read_bytes(), "this is data"),
        ("model.pkl", b"\x80\x05\x95", "torch.export.save"),
        ("weights.pth", b"\x80\x02\x8a\n", "torch.export.save"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_file_leaves_the_folder_as_it_was(wick, digits, tmp_path, name, data, message):
    folder = Path(shutil.copytree(digits, tmp_path / "out"))
    (tmp_path / name).write_bytes(data)
    done = wick("compile", tmp_path / name, "--target", "cortex-m4", "-o", folder, status=1)
    assert message in done.stderr
    assert contents(folder) == contents(digits)


def test_refusals_name_the_remedy(wick, fixtures, tmp_path):
    options = ["--target", "cortex-m4", "-o", tmp_path / "out"]
    assert "--calibrate" in wick("compile", MODEL, *options, status=1).stderr
    for filling, cause in ((0.5, "constant"), (np.nan, "finite")):
        np.save(tmp_path / "x.npy", np.full((4, 1, 8, 8), filling, np.float32))
        assert (
            cause
            in wick("compile", MODEL, *options, "--calibrate", tmp_path / "x.npy", status=1).stderr
        )
    unsupported = wick("compile", fixtures / "pt2" / "unsupported.pt2", *options, status=1).stderr
    assert "conv3d" in unsupported and "fft_fft" in unsupported
    assert not (tmp_path / "out").exists()


def test_a_users_files_are_never_touched(wick, digits, tmp_path):
    folder = Path(shutil.copytree(digits, tmp_path / "out"))
    (folder / "main.c").write_text("mine")
    compile_digits(wick, folder, target="cortex-m0")
    assert (folder / "main.c").read_text() == "mine" and not list(folder.glob("*dsp*"))

    (tmp_path / "theirs").mkdir()
    (tmp_path / "theirs" / "model.h").write_text("mine")
    assert "did not write it" in compile_digits(wick, tmp_path / "theirs", status=1).stderr
    assert contents(tmp_path / "theirs") == {Path("model.h"): b"mine"}

    (tmp_path / "linked").mkdir()
    (tmp_path / "linked" / "model.h").symlink_to("absent")
    assert "did not write it" in compile_digits(wick, tmp_path / "linked", status=1).stderr


def test_a_full_disk_leaves_the_folder_as_it_was(wick, digits, tmp_path):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))

    folder = Path(shutil.copytree(digits, tmp_path / "out"))
    done = compile_digits(wick, folder, target="cortex-m55", status=1, preexec_fn=limit_file_size)
    assert "cannot write" in done.stderr
    assert contents(folder) == contents(digits) and not list(folder.glob(".wick*"))
