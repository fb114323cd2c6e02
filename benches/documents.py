"""Times reading papers against pdfplumber, which the thesis uses, and times making decks.

python benches/documents.py FOLDER_OF_PDFS    # needs qpdf
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import ROOT, Measured, run

PEER = "import pdfplumber, sys; [it.extract_words() for it in pdfplumber.open(sys.argv[1]).pages]"


def measure(*command: object, repeats: int = 5) -> Measured:
    runs = [run(*command)[1] for _ in range(repeats)]
    return Measured(statistics.median(it.seconds for it in runs), max(it.gigabytes for it in runs))


def cell(measured: Measured) -> str:
    return f"{measured.seconds:.3f} s, {1e3 * measured.gigabytes:.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--binary", default=ROOT / "target/release/paperdeck")
    arguments = parser.parse_args()
    print("| Paper | Pages | `parse` | pdfplumber's time | Ten times the pages | To PPTX |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        long, deck = Path(scratch) / "long.pdf", Path(scratch) / "talk.pptx"
        for paper in sorted(arguments.folder.glob("*.pdf")):
            qpdf = ["qpdf", "--no-warn", "--warning-exit-0"]
            pages = int(subprocess.check_output([*qpdf, "--show-npages", paper]))
            subprocess.run([*qpdf, "--empty", "--pages", *[paper] * 10, "--", long], check=True)
            ours, tenfold = (measure(arguments.binary, "parse", it) for it in (paper, long))
            peer = measure(sys.executable, "-c", PEER, paper, repeats=1)
            print(
                f"| {paper.stem} | {pages} | {cell(ours)} | {peer.seconds / ours.seconds:.0f}× "
                f"| {tenfold.seconds / ours.seconds:.1f}×, {1e3 * tenfold.gigabytes:.0f} MB "
                f"| {cell(measure(arguments.binary, 'slides', paper, '-o', deck))} |"
            )


if __name__ == "__main__":
    main()
