"""The few Chinese characters that a page uses, as a font to embed, for readers whose machines have none."""

import base64
import io

from millsight.report.figures.labels import is_wide

MAX_CHARACTERS = 1000  # The rest fall to the reader's fonts.
UNUSED_TABLES = ["GSUB", "GPOS", "BASE", "vhea", "vmtx", "VORG"]  # For variant forms and for vertical text.


def embedded_font(text: str) -> str:
    """An OpenType font in base64, or nothing if the text has no wide character."""
    characters = sorted(filter(is_wide, set(text)))[:MAX_CHARACTERS]
    if not characters:
        return ""
    from fontTools import subset
    from pylopdf_fonts_zh_cn import sans_path

    options = subset.Options(hinting=False, desubroutinize=True, name_IDs=["*"])
    options.drop_tables += UNUSED_TABLES
    subsetter = subset.Subsetter(options)
    subsetter.populate(text="".join(characters))
    saved = io.BytesIO()
    with subset.load_font(sans_path(), options) as font:
        subsetter.subset(font)
        font.save(saved)
    return base64.b64encode(saved.getvalue()).decode()
