"""Rebuild the pictures from their repositories: `python -m benchmarks.real_outputs.download`.

They keep their owners' licences, most of which allow no redistribution.
"""

import argparse
import csv
import io
import sys
from pathlib import Path
from urllib.parse import quote

import httpx2
from PIL import Image

from editgauge.core.atomic import write_atomically
from editgauge.core.errors import InputError
from editgauge.images.files import Encoded, read_image

GITHUB = "https://raw.githubusercontent.com"
_MAX_SIDE = 1024
_IN_PDF = "#xref="  # After a PDF's path, and before the number of one of its objects.


def rebuilt(content: bytes, row: dict[str, str]) -> bytes:
    """Return a repository's file as the benchmark has it: cropped, reduced, and as JPEG."""
    if number := row["path"].partition(_IN_PDF)[2]:
        content = _picture_in_pdf(content, int(number))
    picture = Image.fromarray(read_image(Encoded(content, row["path"])))
    if row["crop"]:
        picture = picture.crop(tuple(map(int, row["crop"].split())))
    picture.thumbnail((_MAX_SIDE, _MAX_SIDE), Image.Resampling.LANCZOS)
    picture.save(saved := io.BytesIO(), "JPEG", quality=95)
    return saved.getvalue()


def _picture_in_pdf(content: bytes, number: int) -> bytes:
    from pypdf import PdfReader  # In the `bench` group.

    picture = PdfReader(io.BytesIO(content)).get_object(number).decode_as_image()
    picture.convert("RGB").save(saved := io.BytesIO(), "PNG")
    return saved.getvalue()


def download(folder: Path, rows: list[dict[str, str]], host: str = GITHUB) -> list[str]:
    """Fetch the files that the folder lacks, and return what went wrong."""
    failures = []
    with httpx2.Client(follow_redirects=True, timeout=60) as client:
        for row in rows:
            if (folder / row["file"]).is_file():
                continue
            path = quote(row["path"].partition(_IN_PDF)[0])
            address = f"{host}/{row['repository']}/{row['commit']}/{path}"
            try:
                content = client.get(address).raise_for_status().content
                write_atomically(folder / row["file"], rebuilt(content, row))
            except (httpx2.HTTPError, InputError) as error:
                failures.append(f"{address}: {str(error).splitlines()[0]}")
    return failures


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("protocol", choices=("material", "tryon"))
    parser.add_argument("data", type=Path)
    options = parser.parse_args()
    with (Path(__file__).parent / options.protocol / "pictures.csv").open(
        encoding="utf-8"
    ) as table:
        sys.exit("\n".join(download(options.data, list(csv.DictReader(table)))) or 0)
