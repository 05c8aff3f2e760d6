"""The few Chinese characters that a page uses, as a font to embed, for readers whose machines have none."""

import base64
import io
from unicodedata import east_asian_width

MOST = 1000  # Characters. The rest fall to the reader's fonts.


def embedded_font(text: str) -> str:
    """An OpenType font in base64, or nothing if the text has no wide character."""
    wide = sorted(letter for letter in set(text) if east_asian_width(letter) in "WF")[:MOST]
    if not wide:
        return ""
    from fontTools import subset
    from pylopdf_fonts_zh_cn import sans_path

    options = subset.Options(hinting=False, desubroutinize=True, name_IDs=["*"])
    options.drop_tables += ["GSUB", "GPOS", "BASE", "vhea", "vmtx", "VORG"]
    cutter, saved = subset.Subsetter(options), io.BytesIO()
    cutter.populate(text="".join(wide))
    with subset.load_font(sans_path(), options) as font:
        cutter.subset(font)
        font.save(saved)
    return base64.b64encode(saved.getvalue()).decode()
