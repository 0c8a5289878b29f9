"""The .pt2 importer on committed files, and on damaged copies of them."""

import json
import random
import subprocess
import zipfile

import numpy as np
import pytest

GRAPH = "layers/models/model.json"
WEIGHTS = "layers/data/weights/model_weights_config.json"


@pytest.fixture
def run(tool, fixtures, tmp_path):
    def run(name, method, numbers):
        np.asarray(numbers, np.float64).tofile(tmp_path / "x")
        done = tool("run_pt2")(
            fixtures / "pt2" / name, "--text", method, tmp_path / "x", tmp_path / "y"
        )
        return np.fromfile(tmp_path / "y"), done

    return run


def read_entries(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def write_entries(path, entries):
    with zipfile.ZipFile(path, "w") as archive:
        for name, contents in entries.items():
            archive.writestr(name, contents)
    return path


@pytest.mark.parametrize("name", ["layers.pt2", "decomposed.pt2"])
def test_both_forms_equal_pytorch(name, run, fixtures):
    data = np.load(fixtures / "pt2/layers.npz")
    actual, done = run(name, "forward", np.append(data["image"], data["token"]))
    np.testing.assert_allclose(actual, np.append(data["scores"], data["best"]), atol=1e-5)
    assert '"features.0" "Layers,Sequential,Conv2d"' in done.stdout
    assert "pad_mode=reflect" in done.stdout
    assert 'output "scores"' in done.stdout
    assert ("has unrolled 'gru'" in done.stderr) == (name == "decomposed.pt2")


@pytest.mark.parametrize("release", ["2.9", "2.16"])
@pytest.mark.parametrize("method", ["layers", "encoder", "decomposed"])
def test_the_oldest_and_newest_pytorch(release, method, run, fixtures):
    data = np.load(fixtures / f"pt2/torch-{release}.npz")
    actual, _ = run(f"torch-{release}.pt2", method, data[f"{method}_in"])
    np.testing.assert_allclose(actual, data[f"{method}_out"], atol=1e-4)


@pytest.mark.parametrize(
    ("name", "remedy"),
    [("torch-2.8.pt2", "PyTorch 2.9 or later"), ("torch-2.9-lstm.pt2", "use a batch of 1")],
)
def test_what_an_old_pytorch_cannot_export_gets_the_remedy(name, remedy, wick, fixtures):
    message = wick("inspect", fixtures / "pt2" / name, status=1).stderr
    assert remedy in message and "run_decompositions" not in message


def test_a_buffer_that_one_method_writes_is_state_in_all(run):
    actual, done = run("methods.pt2", "add", [[1, 2], [3, 4]])
    assert actual.tolist() == [22, 44, 28, 52]
    assert done.stdout.count('input "total"') == 2
    assert run("methods.pt2", "scale", [[2, 3]])[0].tolist() == [20, 60]


def test_one_message_lists_what_is_unsupported(tool, fixtures):
    message = tool("run_pt2")(fixtures / "pt2/unsupported.pt2", status=1).stderr
    listed = [line.strip() for line in message.splitlines() if line.startswith(" ")]
    assert listed == [
        "conv3d in 0, 3",
        "zero_ (it writes to an overlapping or irregular view) in 1",
        "fft_fft (its result is complex; compute the spectrum before the model, or as a "
        "convolution) in 2",
    ]


def test_training_mode_is_refused(tool, fixtures):
    assert "call model.eval()" in tool("run_pt2")(fixtures / "pt2/training.pt2", status=1).stderr


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ({"model/data.pkl": b""}, "state_dict"),
        ({"model/data.pkl": b"", "model/constants.pkl": b""}, "TorchScript"),
        ({"serialized_exported_program.json": b""}, "older format"),
        ({"model/archive_format": b"pt2"}, "no exported program"),
        ({}, "not a .pt2 archive"),
    ],
)
def test_other_archives_get_the_remedy(entries, cause, tool, tmp_path):
    message = tool("run_pt2")(write_entries(tmp_path / "other.pt2", entries), status=1).stderr
    assert "other.pt2: " in message
    assert cause in message


@pytest.mark.parametrize(
    ("entry", "change", "cause"),
    [
        (
            WEIGHTS,
            lambda text: text.replace(b'"use_pickle": false', b'"use_pickle": true'),
            "unpickles",
        ),
        (GRAPH, lambda text: text.replace(b'"major": 8', b'"major": 9'), "schema version 9"),
        (GRAPH, lambda text: text[:-9], "not valid JSON"),
        (
            "layers/data/weights/weight_0",
            lambda data: data[:-4],
            "'features.0.weight' is cut short",
        ),
        ("layers/byteorder", lambda _: b"big", "big-endian"),
    ],
)
def test_bad_entries_are_named(entry, change, cause, tool, fixtures, tmp_path):
    entries = read_entries(fixtures / "pt2/layers.pt2")
    entries[entry] = change(entries[entry])
    assert cause in tool("run_pt2")(write_entries(tmp_path / "bad.pt2", entries), status=1).stderr


def places(tree):
    """Each container in a JSON tree, with each of its keys."""
    if isinstance(tree, dict | list):
        for key in tree if isinstance(tree, dict) else range(len(tree)):
            if key not in ("metadata", "device", "requires_grad", "kind"):
                yield tree, key
                yield from places(tree[key])


def damaged_graphs(text, count):
    """Each copy has one member changed: to a telling number, or to another member of its name."""
    generator = random.Random(0)
    graph = json.loads(text)
    everywhere = list(places(graph))
    for _ in range(count):
        parent, key = generator.choice(everywhere)
        original = parent[key]
        if isinstance(original, int):
            parent[key] = generator.choice([-(2**63), -2, -1, 0, 1, 2, 3, 7, 2**31, 2**63 - 1])
        else:
            peers = [
                other[key]
                for other, name in everywhere
                if name == key and type(other[key]) is type(original)
            ]
            parent[key] = json.loads(json.dumps(generator.choice([*peers, None])))
        yield json.dumps(graph)
        parent[key] = original


@pytest.mark.parametrize("name", ["layers", "decomposed"])
def test_damaged_graphs_never_crash(name, tool, fixtures, tmp_path):
    entries = read_entries(fixtures / f"pt2/{name}.pt2")
    entry = f"{name}/models/model.json"
    statuses = set()
    for graph in damaged_graphs(entries[entry], 100):
        entries[entry] = graph
        command = [tool("run_pt2").path, write_entries(tmp_path / "damaged.pt2", entries)]
        done = subprocess.run(command, capture_output=True, timeout=60)
        assert done.returncode in (0, 1), done.stderr
        statuses.add(done.returncode)
    assert statuses == {0, 1}
