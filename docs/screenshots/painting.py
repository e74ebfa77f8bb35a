"""Paints a terminal's cells as a PNG. An SVG would depend on the reader's fonts."""

from collections.abc import Iterable, Sequence
from functools import cache

from PIL import Image, ImageDraw, ImageFont
from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style

CELL_WIDTH, CELL_HEIGHT, BASELINE, MARGIN, FONT_SIZE = 11, 23, 17, 10, 18
FOREGROUND, BACKGROUND = (224, 226, 230), (22, 23, 27)
REGULAR, BOLD = "FiraCode-Regular.ttf", "FiraCode-Bold.ttf"
FALLBACKS = ("DejaVuSansMono.ttf", "wqy-microhei.ttc", "Symbola_hint.ttf")

# A font's blocks leave seams between cells. These are left, top, right and bottom, in eighths.
BLOCKS = {
    "▀": (0, 0, 8, 4),
    "▐": (4, 0, 8, 8),
    **{block: (0, 7 - step, 8, 8) for step, block in enumerate("▁▂▃▄▅▆▇█")},
    **{block: (0, 0, step + 1, 8) for step, block in enumerate("▏▎▍▌▋▊▉")},
}

Colour = tuple[int, ...]


def paint(lines: Sequence[Iterable[Segment]], columns: int) -> Image.Image:
    size = (columns * CELL_WIDTH + 2 * MARGIN, len(lines) * CELL_HEIGHT + 2 * MARGIN)
    image = Image.new("RGB", size, BACKGROUND)
    canvas = ImageDraw.Draw(image)
    for row, segments in enumerate(lines):
        left, top = MARGIN, MARGIN + row * CELL_HEIGHT
        for text, style, _ in segments:
            for character in text:
                if width := cell_len(character) * CELL_WIDTH:
                    _paint_cell(canvas, character, style or Style(), left, top, width)
                    left += width
    return image


def _paint_cell(
    canvas: ImageDraw.ImageDraw, character: str, style: Style, left: int, top: int, width: int
) -> None:
    ink, paper = _colours(style)
    canvas.rectangle((left, top, left + width - 1, top + CELL_HEIGHT - 1), paper)
    if character in BLOCKS:
        x0, y0, x1, y1 = (eighths / 8 for eighths in BLOCKS[character])
        corner = (left + x0 * width, top + y0 * CELL_HEIGHT)
        canvas.rectangle((corner, (left + x1 * width - 1, top + y1 * CELL_HEIGHT - 1)), ink)
    elif character != " ":
        font = _font_for(character, bool(style.bold))
        canvas.text((left + width / 2, top + BASELINE), character, ink, font, anchor="ms")
    if style.underline:
        canvas.line((left, top + BASELINE + 3, left + width, top + BASELINE + 3), ink)


def _colours(style: Style) -> tuple[Colour, Colour]:
    ink = tuple(style.color.get_truecolor()) if style.color else FOREGROUND
    paper = tuple(style.bgcolor.get_truecolor()) if style.bgcolor else BACKGROUND
    if style.dim:
        ink = tuple((2 * front + back) // 3 for front, back in zip(ink, paper, strict=True))
    return (paper, ink) if style.reverse else (ink, paper)


@cache
def _font_for(character: str, bold: bool) -> ImageFont.FreeTypeFont:
    for name in (BOLD if bold else REGULAR, *FALLBACKS):
        font = _font(name)
        # A font draws the same box for every character that it lacks.
        if bytes(font.getmask(character)) != bytes(font.getmask("\U0010ffff")):
            return font
    raise LookupError(f"None of the fonts has {character!r}.")


@cache
def _font(name: str) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(name, FONT_SIZE, layout_engine=ImageFont.Layout.BASIC)
