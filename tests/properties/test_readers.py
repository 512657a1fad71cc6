"""However a file is saved, it gives the clean file's result."""

import csv
import io
import unicodedata

import numpy as np
import PIL.Image
import PIL.ImageOps
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from editgauge.images.files import Encoded, encode_png, read_image
from editgauge.study.analysis.vote_tables import read_votes
from editgauge.suites.layouts.mapping_file import decode_runs
from editgauge.suites.manifest import read_manifest
from editgauge.suites.tables.names import respell
from editgauge.suites.tables.numbers import read_number
from tests.images.test_images import encode
from tests.properties.seeded import seeded

WORDS = st.sampled_from(["NA", "null", "José", "Küche", 'say "oak"', "a, b; c", "1,5", "007"])
PICTURES = arrays(np.uint8, st.tuples(st.integers(1, 6), st.integers(1, 6), st.just(3)))


@st.composite
def resaved(draw, rows):
    """The rows' bytes, with any mix of the habits of people and spreadsheets."""
    encoding = draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"]))
    case = draw(st.sampled_from([str, str.upper, str.title]))
    space = draw(st.sampled_from(["", " ", "\u00a0"]))
    title = draw(st.sampled_from([[], [["Spring study"], []]]))
    body = [[cell + space for cell in row] for row in rows[1:]]
    body.insert(draw(st.integers(0, len(body))), [""] * len(rows[0]))
    text = io.StringIO()
    csv.writer(
        text,
        delimiter=draw(st.sampled_from(",;\t")),
        lineterminator=draw(st.sampled_from(["\n", "\r\n", "\r"])),
        quoting=draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
    ).writerows([*title, map(case, rows[0]), *body])
    form = "NFC" if encoding == "cp1252" else draw(st.sampled_from(["NFC", "NFD"]))
    return unicodedata.normalize(form, text.getvalue()).encode(encoding)


@seeded
@given(st.lists(st.tuples(WORDS, WORDS), min_size=1, max_size=4), st.data())
def test_a_manifest(tmp_path_factory, cells, data):
    rows = [[f"{n:03}", f"img\\{n}.png", *pair] for n, pair in enumerate(cells)]
    path = tmp_path_factory.getbasetemp() / "resaved.csv"
    shuffled = data.draw(st.permutations(rows))
    path.write_bytes(data.draw(resaved([["id", "person", "prompt", "room"], *shuffled])))
    suite, faults = read_manifest(path)
    assert not faults
    assert [(t.id, t.source, t.instruction, t.tags["room"]) for t in suite.tasks] == [
        (f"{n:03}", path.parent / "img" / f"{n}.png", *pair) for n, pair in enumerate(cells)
    ]
    assert "resaved.csv: read 'person' as source, 'prompt' as instruction." in suite.warnings


@seeded
@given(st.lists(st.tuples(WORDS, st.sampled_from(["a", "b", "tie"])), min_size=1), st.data())
def test_votes(tmp_path_factory, votes, data):
    rows = [[rater, f"{n:03}", "flux", "sd xl", won] for n, (rater, won) in enumerate(votes)]
    header = ["rater", "task", "a", "b", "winner"]
    path = tmp_path_factory.getbasetemp() / "resaved.csv"
    path.write_bytes(data.draw(resaved([header, *rows])))
    assert read_votes(path).table[header].to_numpy().tolist() == rows


@seeded
@given(st.integers(-(10**9), 10**9), st.sampled_from([",.", ".,", " ,", "'.", "\u202f,"]))
def test_a_number_in_any_locale(cents, marks):
    written = f"{cents / 100:,.2f}".translate(str.maketrans(",.", marks))
    assert read_number(written) == cents / 100


@seeded
@given(st.sets(st.integers(0, 10**17), max_size=8), st.integers(1, 18))
def test_ids_get_their_zeros_back(numbers, width):
    ids = {str(number): f"{number:0{width}}" for number in numbers}
    assert respell(ids, ids.values(), "t.csv")[0] == ids


@seeded
@given(PICTURES, st.sampled_from(["PNG", "TIFF", "BMP", "WEBP"]))
def test_a_lossless_file_keeps_every_pixel(picture, kind):
    content = encode(picture, kind, **{"lossless": True} if kind == "WEBP" else {})
    assert np.array_equal(read_image(Encoded(content, "image")), picture)
    assert np.array_equal(read_image(Encoded(encode_png(picture), "image")), picture)


@seeded
@given(PICTURES, st.integers(1, 8))
def test_every_orientation_agrees_with_pillows(picture, orientation):
    exif = PIL.Image.Exif()
    exif[0x0112] = orientation
    content = encode(picture, exif=exif)
    upright = PIL.ImageOps.exif_transpose(PIL.Image.open(io.BytesIO(content)))
    assert np.array_equal(read_image(Encoded(content, "image")), upright)


@seeded
@given(st.lists(st.tuples(st.integers(0, 512**2), st.integers(0, 600))), st.integers(0, 1))
def test_runs_mark_exactly_their_pixels(runs, first):
    mask = decode_runs([n for start, length in runs for n in (start + first, length)], first)
    marked = {at for start, length in runs for at in range(start, min(start + length, 512**2))}
    assert set(np.flatnonzero(mask).tolist()) == marked
