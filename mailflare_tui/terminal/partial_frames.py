"""Draws a frame from only the widgets and lines that it can show.

Textual asks for all lines of every widget whose container reaches into the changed area. Moving
the list's cursor by one row would thus go through the whole screen.
"""

from collections.abc import Iterator

from textual._compositor import Compositor
from textual.geometry import Region
from textual.strip import Strip


def _renders(
    self: Compositor, crop: Region | None = None
) -> Iterator[tuple[Region, Region, list[Strip]]]:
    crop = crop or self.size.region
    # Lines keep their whole width, since the compositor cuts them only at the edges of widgets.
    rows = Region(0, crop.y, self.size.width, crop.height)
    for widget, (region, clip) in list(self.visible_widgets.items()):
        shown = region.intersection(clip).intersection(rows)
        if shown.intersection(crop):
            yield region, shown, widget.render_lines(shown.translate(-region.offset))


def install() -> None:
    Compositor._get_renders = _renders  # type: ignore[method-assign]
