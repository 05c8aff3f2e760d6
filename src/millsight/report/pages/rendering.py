"""Fill a template, with its figures and font inside the page. Every value is escaped."""

import base64
import io
import struct
from dataclasses import dataclass
from functools import cache, partial
from typing import Self

from jinja2 import Environment, PackageLoader, StrictUndefined

from millsight.report.figures.style import COLUMN_WIDTH, DPI
from millsight.report.pages.font import embedded_font
from millsight.report.pages.grid import grid
from millsight.wording import cell, number

MAX_IMAGE_BYTES = 1_900_000  # As text they grow by a third, which keeps a page under 3 MB.
PNG_SIZE_OFFSET = 16  # Where a PNG's header gives its width and height.
FOOT_PIXELS = 8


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


def columns_of(png: bytes) -> list[Picture]:
    """A figure of two columns is cut in two, so that a narrow screen can set one under the other."""
    width, height = struct.unpack_from(">II", png, PNG_SIZE_OFFSET)
    if width <= COLUMN_WIDTH * DPI + 1:
        return [Picture.of(png)]
    from PIL import Image, ImageChops

    image = Image.open(io.BytesIO(png))
    columns = []
    for left in (0, width // 2):
        column = image.crop((left, 0, left + width // 2, height))
        *_, bottom = ImageChops.invert(column.convert("L")).getbbox() or (height,)  # It may have a panel fewer.
        saved = io.BytesIO()
        column.crop((0, 0, column.width, min(height, bottom + FOOT_PIXELS))).save(saved, "png", compress_level=2)
        columns.append(Picture.of(saved.getvalue()))
    return columns


def render_page(template: str, images: dict[str, bytes], **context: object) -> str:
    """`images` are PNGs, by the paths that the template knows them by."""
    pictures = _pictures(images)
    left_out = [path for path in images if path not in pictures]
    fill = partial(environment().get_template(template).render, pictures=pictures, left_out=left_out, **context)
    page = fill(font="")
    font = embedded_font(page)  # Only the filled page shows which characters it needs.
    return fill(font=font) if font else page


def _pictures(images: dict[str, bytes]) -> dict[str, list[Picture]]:
    """As many as a page has room for: the leaderboards, then the others from the lightest up."""
    pictures = {}
    total_bytes = 0
    for path in sorted(images, key=lambda path: (not path.endswith("leaderboard.png"), len(images[path]))):
        total_bytes += len(images[path])
        if total_bytes > MAX_IMAGE_BYTES:
            break
        pictures[path] = columns_of(images[path])
    return pictures


@cache
def environment() -> Environment:
    """The pages' templates, which escape every value."""
    made = Environment(
        loader=PackageLoader("millsight.report.pages"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    made.filters |= {"grid": grid, "number": number, "cell": cell}
    return made
