"""The limits in docs/limits.md: each refusal names its cause, within 2 GB of address space."""

import json
import os
import resource
import struct
import zipfile
import zlib

import pytest

GRAPH = "/models/model.json"


@pytest.fixture
def capped(wick, sanitized, tmp_path):
    """Compiles under the cap, and with as many BLAS threads as a user would have."""
    environment = {key: value for key, value in os.environ.items() if "NUM_THREADS" not in key}

    def run(model, *options, megabytes=2048, status=1):
        def cap():
            if not sanitized:  # AddressSanitizer reserves terabytes
                resource.setrlimit(resource.RLIMIT_AS, (megabytes << 20, megabytes << 20))

        arguments = ["compile", model, "-o", tmp_path / "out", "--target", "cortex-m4", *options]
        return wick(*arguments, status=status, env=environment, preexec_fn=cap).stderr

    return run


@pytest.fixture
def changed(digits, tmp_path):
    """A model, with the entries that end in `ending` rewritten by `change`."""

    def write(ending, change, compression=zipfile.ZIP_STORED, model=digits / "digits.pt2"):
        path = tmp_path / "changed.pt2"
        with (
            zipfile.ZipFile(model) as source,
            zipfile.ZipFile(path, "w", compression) as archive,
        ):
            for name in source.namelist():
                data = source.read(name)
                archive.writestr(name, change(data) if name.endswith(ending) else data)
        return path

    return write


def with_input_sizes(sizes):
    def change(text):
        program = json.loads(text)
        graph = program["graph_module"]["graph"]
        name = graph["inputs"][-1]["as_tensor"]["name"]
        numbers = [{"as_int": size} for size in sizes]
        graph["tensor_values"][name] |= {"sizes": numbers, "strides": numbers}
        return json.dumps(program)

    return change


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda _: "[" * 1_000_000, "nests deeper than the limit of 2048"),
        (lambda _: "[" + "{}," * 5_000_000 + "{}]", "limit of 8388608 JSON values"),
        (with_input_sizes([1] * 9), "more than 8 axes"),
        (with_input_sizes([1, 1, 1 << 15, 1 << 14]), "limit of 2^28 elements"),
        (with_input_sizes([1 << 32] * 4), "limit of 2^28 elements"),
    ],
)
def test_graphs(capped, changed, change, cause):
    assert cause in capped(changed(GRAPH, change))


@pytest.mark.parametrize("entry", [GRAPH, "/archive_format", "/weight_0"])
def test_zip_bombs(capped, changed, entry):
    bomb = changed(entry, lambda data: data + bytes(80 << 20), zipfile.ZIP_DEFLATED)
    assert "limit of 100 times its size" in capped(bomb)


def test_file_size(capped, tmp_path):
    with (tmp_path / "large.tflite").open("wb") as file:
        file.truncate(1 << 31)
    assert "limit of 2 GB" in capped(tmp_path / "large.tflite")


def wick_file(text):
    """A .wick file with an empty device part and this graph."""

    def aligned(data):
        return data + bytes(-len(data) % 16)

    device = struct.pack("<I", 256) + bytes(240)
    device = b"WICK" + struct.pack("<II", 1, zlib.crc32(device)) + device
    record, text = b'{"cpu": "cortex-m4", "name": "model"}\0', text.encode() + b"\0"
    host = struct.pack("<III", len(record), len(text), 0) + bytes(8) + aligned(record) + text
    return device + b"GRPH" + struct.pack("<II", 1, zlib.crc32(host)) + host


INPUT = 'input "x" %x : i8[4] scale=1\n'


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (lambda: "".join(f'method "m{i}"\n{INPUT}' for i in range(257)), "limit of 256 methods"),
        (
            lambda: INPUT + "".join(f"%y{i} = clamp %x\n" for i in range((1 << 20) + 1)),
            "limit of 1048576 operators",
        ),
    ],
)
def test_counts(capped, tmp_path, text, cause):
    (tmp_path / "m.wick").write_bytes(wick_file(text()))
    assert cause in capped(tmp_path / "m.wick")


def constants(count, elements):
    return INPUT + "".join(f"%c{i} = constant : f32[{elements}]\n" for i in range(count))


def test_a_small_file_with_vast_constants(capped, wick, tmp_path):
    (tmp_path / "m.wick").write_bytes(wick_file(constants(100, 100_000_000)))
    assert "limit of 16 times its file" in capped(tmp_path / "m.wick")
    assert "limit of 16 times" in wick("verify", tmp_path / "m.wick", status=1).stderr


@pytest.mark.parametrize(("kind", "cause"), [("constants", "16 times"), ("inputs", "8 GB")])
def test_the_sum_of_a_pt2_files_tensors(capped, changed, fixtures, kind, cause):
    model = fixtures / f"pt2/sums_of_{kind}.pt2"
    vast = changed(GRAPH, lambda text: text.replace(b"777", b"%d" % 2**28), model=model)
    assert f"limit of {cause}" in capped(vast)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("tflite/sums_of_state.tflite", "16 times"),
        ("tflite/sums_of_inputs.tflite", "8 GB"),
        ("pte/sums_of_inputs.pte", "8 GB"),
    ],
)
def test_the_sum_of_a_flatbuffers_tensors(capped, fixtures, tmp_path, name, cause):
    data = (fixtures / name).read_bytes()
    (tmp_path / "model").write_bytes(data.replace(*(struct.pack("<i", n) for n in (777, 2**28))))
    assert f"limit of {cause}" in capped(tmp_path / "model")


@pytest.mark.parametrize(("step", "status"), [(0, 1), (1, 0)])
def test_only_what_is_needed_at_once_counts(wick, tmp_path, step, status):
    """Twenty results of 1 GB: all outputs, or in a chain."""
    text = 'input "x" %y0 : f32[268435456]\n'
    text += "".join(f"%y{i + 1} = clamp %y{i * step} min={i}\n" for i in range(20))
    text += "".join(f'output "y{i}" %y{i}\n' for i in range(1 + 19 * step, 21))
    (tmp_path / "m.wick").write_bytes(wick_file(text))
    done = wick("inspect", tmp_path / "m.wick", status=status)
    assert ("needs 21.0 GB" in done.stderr) == bool(status)


def test_memory_runs_out_cleanly(capped, sanitized, tmp_path):
    if sanitized:
        pytest.skip("there is no cap under AddressSanitizer")
    (tmp_path / "m.wick").write_bytes(wick_file(constants(2, 100_000_000)))
    assert "out of memory" in capped(tmp_path / "m.wick", megabytes=512)


def test_data(capped, digits, tmp_path):
    header = b"{'descr': '<f4', 'fortran_order': False, 'shape': (2000000000, 1, 8, 8)}"
    (tmp_path / "x.npy").write_bytes(b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header)
    assert "cut short" in capped(digits / "digits.pt2", "--calibrate", tmp_path / "x.npy")
    (tmp_path / "x.pgm").write_bytes(b"P5 16384 16384 255\n")
    assert "pixels" in capped(digits / "digits.pt2", "--calibrate", tmp_path / "x.pgm")


def test_a_small_cap_is_enough_or_is_named(capped, digits, sanitized):
    if sanitized:
        pytest.skip("there is no cap under AddressSanitizer")
    arguments = digits / "digits.pt2", "--calibrate", digits / "calibration.npy"
    capped(*arguments, megabytes=256, status=0)
    assert "ulimit -v" in capped(*arguments, megabytes=128)
