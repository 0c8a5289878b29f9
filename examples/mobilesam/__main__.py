"""MobileSAM on an Ethos-U85: prepare, export, compile, validate and run."""

import argparse
import shutil
import sys
from pathlib import Path

from .application import check_log
from .builds import MIN_SQNR
from .commands import PROJECT, Failure, say
from .photos import Point
from .prepare import default_cache, find_checkpoint, prepare_source

STEPS = ["int8", "fixed", "tosa", "cpu", "simulator"]


def size(text: str) -> int:
    if int(text) % 16 or not 32 <= int(text) <= 1024:
        raise argparse.ArgumentTypeError("give a multiple of 16, from 32 to 1024")
    return int(text)


def point(text: str) -> Point:
    x, y, *label = map(int, text.split(","))
    if label not in ([], [0], [1]):
        raise argparse.ArgumentTypeError("give X,Y for the object, or X,Y,0 for the background")
    return x, y, label[0] if label else 1


def fraction(text: str) -> float:
    if not 0 <= float(text) <= 1:
        raise argparse.ArgumentTypeError("give a number from 0 to 1")
    return float(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev mobilesam", description=__doc__)
    add = parser.add_argument_group("the model").add_argument
    add("--source", metavar="DIR|official|pypi", help="its code (official, or else pypi)")
    add("--checkpoint", type=Path, metavar="FILE", help="a local copy of mobile_sam.pt")
    add(
        "--weights",
        choices=["pretrained", "seeded", "sam-vit-b"],
        help="(pretrained, or else seeded)",
    )
    add("--cache", type=Path, metavar="DIR", default=default_cache(), help="(%(default)s)")
    add("--size", type=size, default=448, help="the side of the input (%(default)s)")
    add(
        "--precision",
        action="append",
        default=[],
        metavar="GLOB=TYPE",
        help="a further rule for wick",
    )
    add(
        "--min-sqnr",
        type=float,
        default=MIN_SQNR,
        metavar="DB",
        help="below this, wick widens layers by itself (%(default)s)",
    )
    add = parser.add_argument_group("the data").add_argument
    add("--image", type=Path, metavar="FILE", help="what the application segments")
    add(
        "--point",
        type=point,
        action="append",
        default=[],
        metavar="X,Y[,0]",
        help="in that image's pixels; repeat it for a prompt of several, with 0 for the background",
    )
    add("--reference-mask", type=Path, metavar="FILE", help="the true mask, black outside it")
    add("--calibration", type=Path, metavar="DIR", help="images to calibrate on")
    add("--validation", type=Path, metavar="DIR", help="images to validate on")
    add("--minimum-iou", type=fraction, metavar="IOU", help="for the mean (0.9; 0 if seeded)")
    add = parser.add_argument_group("the run").add_argument
    add(
        "--output",
        type=Path,
        metavar="DIR",
        default=PROJECT / "build/mobilesam",
        help="(%(default)s)",
    )
    add("--wick", type=Path, metavar="FILE", default=PROJECT / "build/wick", help="(%(default)s)")
    add(
        "--driver",
        type=Path,
        action="append",
        metavar="PATH",
        help="to link for a Corstone-320: Arm's driver, as a project or a library and headers",
    )
    add("--skip", choices=STEPS, nargs="+", action="extend", default=[], help="steps to leave out")
    add(
        "--no-mask-dump",
        dest="dump_masks",
        action="store_false",
        help="print only hashes and counts",
    )
    add("--prepare-only", action="store_true", help="stop once the source and weights are cached")
    add(
        "--read-log",
        type=Path,
        nargs=2,
        metavar=("LOG", "APP"),
        help="only check and draw what the application in the folder APP printed",
    )
    args = parser.parse_args()
    if args.checkpoint and args.weights not in (None, "pretrained"):
        parser.error(f"--checkpoint does not go with --weights {args.weights}")
    return args


def main(args: argparse.Namespace) -> None:
    if args.read_log:
        check_log(*args.read_log)
        return
    source = prepare_source(args.cache, args.source)
    checkpoint = None
    if args.weights in (None, "pretrained"):
        checkouts = [source, *([Path(args.source)] if args.source else [])]
        checkpoint = find_checkpoint(args.checkpoint, checkouts, required=bool(args.weights))
    say(f"The source is in {source}" + (f", and the weights in {checkpoint}" if checkpoint else ""))
    if args.prepare_only:
        return
    if not shutil.which(args.wick):
        raise Failure(f"{args.wick} is not a program; build wick, or give its path with --wick")
    from .pipeline import run_example  # PyTorch takes seconds to import

    run_example(args, source, checkpoint)


if __name__ == "__main__":
    try:
        main(parse_arguments())
    except (Failure, OSError) as error:
        sys.exit(f"mobilesam: {error}")
