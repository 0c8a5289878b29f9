"""An interrupt or a crashing Vela leaves the output folder whole: the old one or the new."""

import os
import shutil
import signal
import subprocess

import pytest

# Signals the process as it first calls the function, and leaves any thread time to take that.
SHIM = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <unistd.h>
void *FUNCTION(void *a, void *b) {
    static int calls;
    if (++calls == CALL && !kill(getpid(), SIGNAL)) usleep(50000);
    return ((void *(*)(void *, void *))dlsym(RTLD_NEXT, __func__))(a, b);
}
"""


def contents(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}


def heed_interrupts():
    """A shell's background job ignores them, and its children inherit that."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@pytest.fixture(scope="module")
def folders(wick, fixtures, tmp_path_factory):
    root = tmp_path_factory.mktemp("folders")
    for target in ("m4", "m55"):
        wick("compile", fixtures / "tflite/cnn.tflite", "--target", target, "-o", root / target)
    return root


@pytest.fixture
def compile_over(wick, fixtures, folders, tmp_path):
    """Compiles for the M55 into a copy of the M4's folder."""

    def run(*options, status, **variables):
        folder = shutil.copytree(folders / "m4", tmp_path / "out")
        threaded = {key: value for key, value in os.environ.items() if "NUM_THREADS" not in key}
        arguments = fixtures / "tflite/cnn.tflite", "--target", "m55", "-o", folder, *options
        done = wick(
            "compile",
            *arguments,
            status=status,
            env=threaded | variables,
            preexec_fn=heed_interrupts,
        )
        return contents(folder), done.stderr

    return run


@pytest.mark.parametrize(
    ("function", "call", "number", "expected"),
    [
        ("fopen", 1, signal.SIGINT, "m4"),
        ("mkdtemp", 1, signal.SIGINT, "m55"),
        ("rename", 3, signal.SIGINT, "m55"),
        ("rename", 3, signal.SIGTERM, "m55"),
    ],
)
def test_an_interrupt(compile_over, folders, tmp_path, function, call, number, expected):
    macros = f"-DFUNCTION={function}", f"-DCALL={call}", f"-DSIGNAL={number:d}"
    command = ["cc", "-w", "-shared", "-fPIC", *macros, "-xc", "-", "-o", tmp_path / "shim.so"]
    subprocess.run(command, input=SHIM, text=True, check=True)
    files, _ = compile_over(
        status=-number,
        LD_PRELOAD=str(tmp_path / "shim.so"),
        ASAN_OPTIONS="verify_asan_link_order=0",
    )
    assert files == contents(folders / expected)


@pytest.mark.parametrize(
    ("ending", "cause"), [("kill -SEGV $$", "it crashed"), ("exit 0", "wrote no command stream")]
)
def test_a_crashing_vela(compile_over, folders, tmp_path, ending, cause):
    vela = tmp_path / "vela"
    vela.write_text(f'#!/bin/sh\n[ "$1" = --version ] && exec echo 5.2.0\nulimit -c 0\n{ending}\n')
    vela.chmod(0o755)
    files, message = compile_over("--npu", "ethos-u55-128", status=1, WICK_VELA=str(vela))
    assert cause in message
    assert files == contents(folders / "m4")
