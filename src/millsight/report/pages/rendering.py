"""Fill a template, with its figures and font inside the page. Every value is escaped."""

import base64
import struct
from dataclasses import dataclass
from functools import cache, partial
from typing import Self

from jinja2 import Environment, PackageLoader, StrictUndefined

from millsight.report.figures.style import DPI, HALF_WIDTH
from millsight.report.pages.font import embedded_font
from millsight.report.pages.grid import grid
from millsight.wording import cell, number

MAX_IMAGE_BYTES = 1_900_000  # As text they grow by a third, which keeps a page under 3 MB.
PNG_SIZE_OFFSET = 16  # Where a PNG's header gives its width and height.


@dataclass(frozen=True, kw_only=True)
class Picture:
    """An image as a page embeds it. Its size is in pixels."""

    data: str
    width: int
    height: int

    @classmethod
    def of(cls, png: bytes) -> Self:
        """From a PNG file's bytes."""
        width, height = struct.unpack_from(">II", png, PNG_SIZE_OFFSET)
        return cls(data=base64.b64encode(png).decode(), width=width, height=height)

    @property
    def is_half_width(self) -> bool:
        """Whether two such fit side by side."""
        return self.width <= HALF_WIDTH * DPI + 1


def render_page(template: str, images: dict[str, bytes], **context: object) -> str:
    """`images` are PNGs, by the paths that the template knows them by."""
    pictures = _pictures(images)
    left_out = [path for path in images if path not in pictures]
    fill = partial(_environment().get_template(template).render, pictures=pictures, left_out=left_out, **context)
    page = fill(font="")
    font = embedded_font(page)  # Only the filled page shows which characters it needs.
    return fill(font=font) if font else page


def _pictures(images: dict[str, bytes]) -> dict[str, Picture]:
    """As many as a page has room for: the leaderboards, then the others from the lightest up."""
    pictures = {}
    total_bytes = 0
    for path in sorted(images, key=lambda path: (not path.endswith("leaderboard.png"), len(images[path]))):
        total_bytes += len(images[path])
        if total_bytes > MAX_IMAGE_BYTES:
            break
        pictures[path] = Picture.of(images[path])
    return pictures


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("millsight.report.pages"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"grid": grid, "number": number, "cell": cell}
    return environment
