"""Data as people save it gives the samples of clean data, or a message with the cause."""

import struct
import zlib

import numpy as np
import pytest

IMAGE = 'input "x" %x : f32[1,3,4,5]\noutput "y" %x'
PAIR = 'input "a" %a : f32[1,2]\ninput "b" %b : i32[1,3]\noutput "y" %a'
CODES = 'input "x" %x : i8[1,4,5,3] scale=0.5 zero=-3\noutput "y" %x'
CLEAN = np.arange(-180, 180, dtype=np.float32).reshape(6, 1, 3, 4, 5)
PIXELS = np.random.default_rng(0).integers(0, 256, (4, 5, 3), dtype=np.uint8)


@pytest.fixture
def read(tool, tmp_path):
    def run(data, graph=IMAGE, options=(), refused=None, noted=""):
        if isinstance(data, np.ndarray):
            np.save(tmp_path / "données 1.npy", data)
            data = tmp_path / "données 1.npy"
        done = tool("read_data")(graph, data, tmp_path / "out", *options, status=int(bool(refused)))
        assert (refused or noted) in done.stderr
        return [np.load(path) for path in sorted(tmp_path.glob("out?.npy"))]

    return run


def write_png(path, pixels, colour, palette=None):
    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    height, width = pixels.shape[:2]
    rows = b"".join(b"\0" + row.astype(pixels.dtype.newbyteorder(">")).tobytes() for row in pixels)
    header = struct.pack(">IIBBBBB", width, height, 8 * pixels.itemsize, colour, 0, 0, 0)
    colours = b"" if palette is None else chunk(b"PLTE", palette.tobytes())
    body = (
        chunk(b"IHDR", header) + colours + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")
    )
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + body)
    return path


@pytest.mark.parametrize("dtype", ["<f2", "<f4", "<f8", ">f2", ">f4", ">f8", "<i2", ">i4", "<i8"])
@pytest.mark.parametrize("order", "CF")
def test_types_and_orders(read, dtype, order):
    np.testing.assert_array_equal(read(CLEAN.astype(dtype, order=order))[0], CLEAN, strict=True)


def test_batch_axis_is_optional(read):
    np.testing.assert_array_equal(read(CLEAN[:, 0])[0], CLEAN, strict=True)
    np.testing.assert_array_equal(read(CLEAN[:1])[0], CLEAN[:1], strict=True)
    np.testing.assert_array_equal(read(CLEAN[0])[0], CLEAN[0], strict=True)
    np.testing.assert_array_equal(read(CLEAN[0, 0])[0], CLEAN[0], strict=True)


def test_larger_batches_are_filled(read):
    graph = IMAGE.replace("[1,", "[2,")
    np.testing.assert_array_equal(read(CLEAN[:, 0], graph)[0], CLEAN.reshape(3, 2, 3, 4, 5))
    read(CLEAN[:5, 0], graph, refused="whole batches of 2")


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_archives_go_by_name(read, tmp_path, save):
    a, b, path = np.arange(8.0).reshape(4, 2), np.arange(12).reshape(4, 3), tmp_path / "x.npz"
    save(path, labels=b, b=b, a=a)
    first, second = read(path, PAIR)
    assert (first[:, 0] == a).all() and (second[:, 0] == b).all() and second.dtype == np.int32
    save(path, a, b)
    assert (read(path, PAIR)[1][:, 0] == b).all()
    save(path, a=a, c=b)
    read(path, PAIR, refused="no array for the input 'b' (it has: a, c)")
    save(path, a=a, b=b[:3])
    read(path, PAIR, refused="4 samples of 'a' but 3 of 'b'")
    save(path, a=a, b=b + 0.5)
    read(path, PAIR, refused="takes int32")
    read(a, PAIR, refused="give an .npz file")


def test_folder_skips_stray_files(read, tmp_path):
    folder = tmp_path / "my data"
    (folder / "more").mkdir(parents=True)
    read(folder, refused="holds no .npy")
    np.save(folder / "a.npy", CLEAN[0])
    np.save(folder / "b.npy", CLEAN[1:5])
    np.save(folder / "more" / "c.npy", CLEAN[5, 0])
    (folder / "b.npy").rename(folder / "b.NPY")
    (folder / "._a.npy").write_text("resource fork")
    (folder / "notes.txt").write_text("stray")
    np.testing.assert_array_equal(read(folder, noted="notes.txt")[0], CLEAN)


@pytest.mark.parametrize(
    ("data", "graph", "message"),
    [
        (np.moveaxis(CLEAN[:, 0], 1, -1), IMAGE, "numpy.moveaxis(data, -1, -3)"),
        (CLEAN[:, 0].astype(np.int8), CODES, "numpy.moveaxis(data, -3, -1)"),
        (CLEAN[..., :4], IMAGE, "(6, 1, 3, 4, 4), but the input 'x' has (1, 3, 4, 5)"),
        (CLEAN[:0], IMAGE, "empty"),
        (CLEAN.astype(object), IMAGE, "pickled"),
        (CLEAN.astype(complex), IMAGE, "not one of real numbers"),
        (np.zeros(3, "f4,f4"), IMAGE, "records"),
        (PIXELS, CODES, "is uint8, but the input 'x' takes int8"),
        (PIXELS / 255, CODES, "x / 0.5 + -3"),
    ],
)
def test_wrong_arrays_name_the_cause(read, data, graph, message):
    read(data, graph, refused=message)


def test_damaged_files_are_refused(read, tmp_path):
    np.save(tmp_path / "x.npy", CLEAN)
    np.savez(tmp_path / "x.npz", x=CLEAN)
    write_png(tmp_path / "x.png", PIXELS, 2)
    for path in sorted(tmp_path.glob("x.*")):
        whole = path.read_bytes()
        for size in (0, 5, 9, 40, len(whole) - 30):
            path.write_bytes(whole[:size])
            read(path, refused=path.name)
    read(tmp_path / "absent.npy", refused="cannot find")


def test_image_kinds(read, tmp_path):
    grey, planes = PIXELS[..., 0], np.moveaxis(PIXELS, -1, 0)[None] / np.float32(255)
    indices = np.arange(20, dtype=np.uint8).reshape(4, 5)
    kinds = [
        (PIXELS, 2, None, planes),
        (np.dstack([PIXELS, grey]), 6, None, planes),
        (PIXELS.astype(np.uint16) * 257, 2, None, planes),
        (indices, 3, PIXELS, planes),
        (grey, 0, None, planes[:, [0, 0, 0]]),
    ]
    for pixels, colour, palette, expected in kinds:
        np.testing.assert_array_equal(
            read(write_png(tmp_path / "a.PNG", pixels, colour, palette))[0], expected
        )


def test_images_are_fitted_and_normalised(read, tmp_path):
    path = write_png(tmp_path / "a.png", PIXELS, 2)
    np.testing.assert_array_equal(read(path, CODES)[0][0], PIXELS.astype(int) - 128)
    expected = np.round((PIXELS / 255 - 0.25) / 0.125 / 0.5) - 3
    np.testing.assert_array_equal(read(path, CODES, (0, 0.25, 0.125))[0][0], expected)
    read(path, options=(3, 0, 1), refused="smaller than the model's 5x4")

    ramp = np.broadcast_to(np.arange(0, 180, 10, dtype=np.uint8), (8, 18))
    halved = read(write_png(path, ramp, 0))[0] * 255
    np.testing.assert_allclose(halved[0, 1, 2], [45, 65, 85, 105, 125], atol=1e-3)


def test_images_of_any_proportions_keep_their_level(read, tmp_path):
    (tmp_path / "photos").mkdir()
    for height in range(1, 41):
        for width in range(1, 41):
            grey = np.full((height, width), 51, np.uint8)
            write_png(tmp_path / f"photos/{height}x{width}.png", grey, 0)
    (samples,) = read(tmp_path / "photos", IMAGE.replace("3,4,5", "1,16,16"))
    np.testing.assert_allclose(samples, np.full((1600, 1, 1, 16, 16), 0.2), atol=1e-6)


def test_pgm_files_must_have_byte_levels(read, tmp_path):
    path, grey = tmp_path / "a.pgm", PIXELS[..., 0]
    path.write_bytes(b"P5\n# 1023\n5 4\n255\n" + grey.tobytes())
    np.testing.assert_array_equal(read(path)[0][0, 0], grey / np.float32(255))
    for brightest in (15, 1023, 65535):
        path.write_bytes(b"P5 5 4 %d\n" % brightest + bytes(40))
        read(path, refused="levels up to 255")


@pytest.mark.parametrize(
    ("name", "whole"),
    [
        ("a.ppm", b"P6 1 1 255\nabc"),
        ("a.bmp", b"BM" + struct.pack("<I4xIIiiHH24x", 58, 54, 40, 1, 1, 1, 24) + b"cba\0"),
        ("a.gif", b"GIF89a\1\0\1\0\x80\0\0abcxyz,\0\0\0\0\1\0\1\0\0\2\2D\1\0;"),
    ],
)
def test_images_without_a_checksum_must_be_whole(read, tmp_path, name, whole):
    (tmp_path / name).write_bytes(whole)
    assert (read(tmp_path / name)[0][0, :, 0, 0] * 255).round().tolist() == list(b"abc")
    (tmp_path / name).write_bytes(whole[:-2])
    read(tmp_path / name, refused="cut short")


def test_arrays_of_bytes_are_normalised_as_images_are(read):
    planes = np.moveaxis(PIXELS, -1, 0)
    (sample,) = read(planes, options=(0, 0.25, 0.125))
    np.testing.assert_allclose(sample[0], (planes / 255 - 0.25) / 0.125, atol=1e-5)
