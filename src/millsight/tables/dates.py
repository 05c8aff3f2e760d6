"""Dates and times of day, in any order and punctuation."""

import numpy as np
import pandas as pd

from millsight.names import words
from millsight.tables.cells import Cells
from millsight.tables.numerals import extract, floats
from millsight.tables.source import Format
from millsight.tables.vocabulary import names_a_date

# English, German, French, Spanish, Italian, Portuguese, Dutch, Nordic and Slovene, by their first letters.
MONTH_NAMES = (
    "jan ene gen jän|feb fév fev|mar mär mrz maa mrt|apr avr abr|may mai maj mag mei|jun juin giu|jul juil lug|"
    "aug aoû aou ago avg|sep set|oct okt ott out|nov|dec dez déc dic des"
)
MONTHS = {name: str(k + 1) for k, names in enumerate(MONTH_NAMES.split("|")) for name in names.split()}
CLOCK = (
    r"(?P<hour>\d{1,2})(?:[:.,h_-]? ?(?P<minute>\d\d)(?:[:.m_-]?(?P<second>\d\d(?:[.,]\d+)?))?)?"
    r" ?(?:(?P<half>[ap])\.?m\.?|h|s|uhr)?"
)
ZONE = r" ?(?:z|utc|gmt|[a-z]{1,3}t)? ?(?:(?P<side>[+-])(?P<hours>\d\d):?(?P<minutes>\d\d)?)?"
DATE = (
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? |\pL{2,10}\.?, )?"
    r"(?P<a>\d{1,4}|\pL{3,10})(?:st|nd|rd|th)?(?P<mark>[-/. 年]+)"
    r"(?P<b>\d{1,4}|\pL{3,10})(?:st|nd|rd|th)?(?:[-/., 月]+(?P<c>\d{4}|\d{1,2})[日.]?"
    rf"(?:(?:[t_]|,? +(?:- )?){CLOCK}{ZONE})?)?月?$"
)
DAY = r"\d{1,4}[-/.](?:\d\d?|[a-z]{3})[-/.]\d{1,4}"
USUAL_FORM = r"\d+[-/.]\d+[-/.]\d+(?:[ t][\d:]{4,8})?"  # Needs no respelling, which is slow.
RESPELT = {  # Other orders and spacings, as `DATE` knows them.
    r"^(\d{4})(\d\d)(\d\d)([t _]\d\d:?\d\d)": r"\1-\2-\3\4",  # 20240131 0830
    r"^(\d\d?)([a-z]{3})(\d{4}|\d\d)(?::|$)": r"\1-\2-\3 ",  # 31JAN2024:08:30
    r"^(\d\d?:\d\d(?::\d\d)?),? (\d+[-/.]\d+[-/.]\d+)$": r"\2 \1",  # 08:30 31/01/2024
    r"^([a-z]{3} [a-z]{3}) +(\d\d?) (\d\d:\d\d:\d\d) (\d{4})$": r"\1 \2 \4 \3",  # Wed Jan 31 08:30:00 2024
    r"(?:上午|午前|오전) ?(.*)": r"\1 am",
    r"(?:下午|午後|오후) ?(.*)": r"\1 pm",
    r"^(\d+)년 ?(\d+)월 ?(\d+)일": r"\1-\2-\3",
    r" ?(\d\d?)[时時시] ?(\d\d)[分분](?: ?(\d\d)[秒초])?": r" \1:\2\3",  # 8时30分
    r"^(\d{4})[:_](\d\d)[:_](\d\d)": r"\1-\2-\3",  # 2024:01:31, 2024_01_31
    r"^(\d{4})(\d\d)(\d\d)[-:.]([0-2]\d(?::[0-5]\d|[0-5]\d[0-5]\d))": r"\1-\2-\3 \4",  # 20240131-083000
    # Any punctuation before the time. A lot such as 2024-01-31-02 has too few fields for one.
    rf"^(?:dt#)?({DAY})(?::| ?[-/.,;@|] ?)(\d\d?[:.h]\d\d|\d\d-\d\d-\d\d|[0-2]\d[0-5]\d[0-5]\d$)": r"\1 \2",
    r"(\d\d:\d\d:\d\d):(\d{3})": r"\1.\2",  # Milliseconds after a colon.
    r" (?:de|at|um|à) ": " ",
}
RATIO_WORDS = {"ratio", "blend", "dilution", "浴比"}
TIME_WORDS = {"time", "day", "at", "on", "start", "end", "logged"}


def read_dates(cells: Cells, day_first: bool | None, usual: bool | None = None) -> tuple[np.ndarray, Format] | None:
    """The dates and the order of their fields, or None if most cells are not dates.

    `usual` is the order to take where the cells allow both.
    """
    if not _respelt(cells.values[cells.values != ""].head(200)).str.match(DATE).mean() > 0.5:
        return None
    parts, filled = extract(_respelt(cells.values), DATE), cells.spread(cells.values != "")
    if year_first := day_first is None and _short_year_leads(parts):
        parts["a"] = ("20" + parts["a"]).mask(parts["a"] == "", "")
    readings = {first: cells.spread(_moments(parts, first)) for first in (True, False)}
    good = {first: (~np.isnat(moments)).sum() for first, moments in readings.items()}
    if max(good.values()) <= filled.sum() / 2:
        return None
    differ = readings[True].view("i8") != readings[False].view("i8")
    if day_first is None and good[True] != good[False]:
        day_first = bool(good[True] > good[False])
    elif day_first is None and differ.any():
        day_first = True if parts["mark"].str.startswith(".").any() else usual
        ranks = [np.unique(moments, return_inverse=True)[1] for moments in readings.values()]
        if day_first is None and not np.array_equal(ranks[0], ranks[1]):
            fix = "Say which: data.read.day_first=true or data.read.day_first=false."
            raise cells.refusal(differ, "could have the day or the month first", fix)
    moments = readings[day_first is not False]
    if (stray := filled & np.isnat(moments)).any():
        fix = "Correct or empty those cells. Use --ignore to leave the column out, or --category if it holds names."
        raise cells.refusal(stray, "holds dates, but some cells are not dates of the same form", fix)
    return moments, {"kind": "date", "day_first": day_first} | ({"year_first": True} if year_first else {})


def read_clock(cells: Cells) -> np.ndarray | None:
    """Times of day and durations, in hours, or None if most cells are something else."""
    text = cells.values.str.lower()
    if (RATIO_WORDS & set(words(cells.name)) and "time" not in cells.name.lower()) or text.str.fullmatch(r"1:\d").any():
        return None  # 1:15 is a ratio.
    pattern = (
        r"^(?P<hour>\d{1,3})[:h.-] ?(?P<minute>[0-5]\d)"
        r"(?:[:.m-](?P<second>[0-5]\d(?:[.,]\d+)?))? ?(?:(?P<half>[ap])\.?m\.?|h|s|uhr)?$"
    )
    if not text.str.contains(r"\d[:h] ?\d|^\d\d?[.-]\d\d[.-]\d\d$|\d ?[ap]\.?m").any():
        return None
    hours, filled = cells.spread(_seconds(extract(text, pattern)) / 3600), cells.spread(text != "")
    if np.isfinite(hours).sum() <= filled.sum() / 2:
        return None
    if (stray := filled & np.isnan(hours)).any():
        fix = "Correct or empty those cells, or leave the column out with --ignore."
        raise cells.refusal(stray, "holds times, but some cells are not times", fix)
    return hours


def dates_from_numbers(name: str, values: np.ndarray, expected: bool = False) -> np.ndarray | None:
    """Dates written as 20240131, or as a spreadsheet's or Unix's count in a column whose name suggests dates."""
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    if low >= 19500101 and high <= 21001231 and not (values % 1 > 0).any():
        moments = _calendar(values // 10000, values // 100 % 100, values % 100)
        return moments if (np.isnat(moments) == np.isnan(values)).all() else None
    if not low >= 20_000:
        return None
    named = set(words(name))
    if low >= 19500101e4 and high <= 21001232e4 and names_a_date(name):  # 202401310830, which lacks only seconds.
        return dates_from_numbers(name, values * 100)
    if low >= 19500101e6 and high <= 21001232e6 and (expected or names_a_date(name) or named & TIME_WORDS):
        digits = pd.Series(values).map("{:.0f}".format)
        moments = pd.to_datetime(digits, format="%Y%m%d%H%M%S", errors="coerce").to_numpy("datetime64[us]")
        return moments if (np.isnat(moments) == np.isnan(values)).all() else None
    if expected or names_a_date(name) or (named & TIME_WORDS and low > 36_525 and not (np.diff(values) < 0).any()):
        for first, last, unit, origin in (
            (2e4, 8e4, "D", "1899-12-30"),
            (3e8, 5e9, "s", "unix"),
            (3e11, 5e12, "ms", "unix"),
        ):
            if first <= low and high <= last:
                return pd.to_datetime(values, unit=unit, origin=origin).round("ms").to_numpy("datetime64[us]")
    return None


def _respelt(text: pd.Series) -> pd.Series:
    text = text.str.lower()
    unusual = ~text.str.fullmatch(USUAL_FORM)
    respelt = text[unusual]
    for pattern, replacement in RESPELT.items():
        respelt = respelt.str.replace(pattern, replacement, regex=True)
    return text.mask(unusual, respelt).str.strip()


def _short_year_leads(parts: pd.DataFrame) -> bool:
    """Whether 24-01-31 is in 2024: the last field, as a year, would cover over a decade and more than the first."""
    parts = parts[parts["a"] != ""]
    if not (parts["a"] + "-" + parts["b"] + "-" + parts["c"]).str.fullmatch(r"[1-4]\d-(0\d|1[0-2])-[0-3]\d").all():
        return False
    first, last = floats(parts["a"]), floats(parts["c"])
    return bool(len(parts) and np.ptp(last) > max(10, 3 * np.ptp(first)) and last.min() >= 1 and last.max() <= 31)


def _moments(parts: pd.DataFrame, day_first: bool) -> np.ndarray:
    (a, a_named), (b, b_named), c = _field(parts["a"]), _field(parts["b"]), floats(parts["c"])
    year_first, short = (parts["a"].str.len() == 4).to_numpy() & ~a_named, np.isnan(c)
    day_leads = b_named | (day_first & ~a_named)
    year = np.where(year_first, a, np.where(short, b, c))
    month = np.where(year_first | (day_leads & ~short), b, a)
    day = np.where(short, 1, np.where(year_first, c, np.where(day_leads, a, b)))
    # Two fields are a month of a year only as 2024-01, 01/2024 or nov.18, and the last only if it is not Nov 18th.
    months = year_first | (year > 1900) | (a_named & (len(set(a[a_named])) > len(set(b[a_named]))))
    months &= ((parts["mark"] != ".") & ~b_named).to_numpy() | a_named
    lengths = {field: parts[field].str.len().to_numpy() for field in "bc"}
    codes = np.where(year_first, (lengths["b"] > 2) & ~b_named, lengths["c"] == 1)  # 2024-0012 and 1.2.3.
    year = np.where(year < 100, year + np.where(year < 70, 2000, 1900), year)
    dates = _calendar(np.where((short & ~months) | codes, np.nan, year), month, day)
    if (parts["hour"] == "").all():
        return dates
    offset = np.nan_to_num(floats(parts["hours"])) * 3600 + np.nan_to_num(floats(parts["minutes"])) * 60
    seconds = np.nan_to_num(_seconds(parts))
    shift = np.where(seconds <= 86400, seconds - np.where(parts["side"] == "-", -offset, offset), np.nan)
    return dates + np.round(shift * 1e6).astype("timedelta64[us]")


def _field(text: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """A field's numbers, and where they were the names of months."""
    named = ~text.str.fullmatch(r"\d*")
    if named.any():
        text = text.mask(named, text.str[:4].map(MONTHS).fillna(text.str[:3].map(MONTHS)).fillna("").astype("str"))
    return floats(text), named.to_numpy()


def _seconds(parts: pd.DataFrame) -> np.ndarray:
    hour = floats(parts["hour"])
    hour = np.where(parts["half"] == "", hour, hour % 12 + 12 * (parts["half"] == "p"))
    minute, second = (np.nan_to_num(floats(parts[name].str.replace(",", "."))) for name in ("minute", "second"))
    return hour * 3600 + minute * 60 + second


def _calendar(year: np.ndarray, month: np.ndarray, day: np.ndarray) -> np.ndarray:
    """The dates, with NaT where there is no such day."""
    valid = (year >= 1900) & (year <= 2100) & (month >= 1) & (month <= 12) & (day >= 1)
    months = np.where(valid, (year - 1970) * 12 + month - 1, 0).astype(int).astype("datetime64[M]")
    dates = months + np.where(valid, day - 1, 0).astype(int).astype("timedelta64[D]")
    return np.where(valid & (dates.astype("datetime64[M]") == months), dates, np.datetime64("NaT", "D")).astype(
        "datetime64[us]"
    )
