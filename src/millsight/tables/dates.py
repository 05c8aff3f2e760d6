"""Dates that are written as text, in any order and punctuation."""

import numpy as np
import pandas as pd

from millsight.findings import Remedy
from millsight.tables.cells import Cells
from millsight.tables.clock import SECONDS_A_MINUTE, SECONDS_AN_HOUR, seconds_of
from millsight.tables.formats import Format
from millsight.tables.patterns import extract, floats, matches

MOMENT = "datetime64[us]"
SAMPLE_TEXTS = 200
FIRST_YEAR = 1900
LAST_YEAR = 2100
EPOCH_YEAR = 1970  # NumPy counts from it, and a year of two digits is the first from it on that ends so.
YEAR_DIGITS = 4
YEARS_A_CENTURY = 100
YEARS_A_DECADE = 10
MONTHS_A_YEAR = 12
MAX_DAYS_A_MONTH = 31
SECONDS_A_DAY = 86_400
MICROSECONDS_A_SECOND = 1e6
MIN_SPAN_RATIO = 3  # Of the last field to the first, for the last to be days and the first years.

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
DATE = (  # Perhaps a weekday, then the fields a, b and c in whatever order, then perhaps a time.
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


def read_dates(
    cells: Cells, *, day_first: bool | None, usual_day_first: bool | None = None
) -> tuple[np.ndarray, Format] | None:
    """The dates and the order of their fields, or None if most cells are not dates.

    `day_first` is the order that the user states, and `usual_day_first` the one to take where the cells allow both.
    """
    sample = _respelt(cells.values[cells.values != ""].head(SAMPLE_TEXTS))
    if matches(sample, DATE).sum() <= len(sample) / 2:
        return None
    parts = extract(_respelt(cells.values), DATE)
    is_year_first = day_first is None and _short_year_leads(parts)
    if is_year_first:
        parts["a"] = ("20" + parts["a"]).mask(parts["a"] == "", "")
    by_day = cells.spread(_moments(parts, day_first=True))
    by_month = cells.spread(_moments(parts, day_first=False))
    if max(_count(by_day), _count(by_month)) <= cells.filled.sum() / 2:
        return None

    is_day_first = day_first
    if is_day_first is None:
        has_points = parts["mark"].str.startswith(".").any()  # Nobody writes the month first with points.
        is_day_first = _is_day_first(cells, by_day, by_month, usual=True if has_points else usual_day_first)
    moments = by_month if is_day_first is False else by_day
    unread = cells.filled & np.isnat(moments)
    if unread.any():
        raise cells.refusal(
            unread,
            "holds dates, but some cells are not dates of the same form",
            "Correct or empty those cells.",
            remedies=[cells.ignore_remedy, cells.category_remedy],
        )
    column_format = Format(kind="date", day_first=is_day_first)
    if is_year_first:
        column_format["year_first"] = True
    return moments, column_format


def calendar_dates(*, year: np.ndarray, month: np.ndarray, day: np.ndarray) -> np.ndarray:
    """The dates, with NaT where there is no such day."""
    is_valid = (year >= FIRST_YEAR) & (year <= LAST_YEAR) & (month >= 1) & (month <= MONTHS_A_YEAR) & (day >= 1)
    months_since_epoch = (year - EPOCH_YEAR) * MONTHS_A_YEAR + month - 1
    months = np.where(is_valid, months_since_epoch, 0).astype(int).astype("datetime64[M]")
    dates = months + np.where(is_valid, day - 1, 0).astype(int).astype("timedelta64[D]")
    is_valid &= dates.astype("datetime64[M]") == months  # February 30th has run into March.
    return np.where(is_valid, dates, np.datetime64("NaT", "D")).astype(MOMENT)


def _count(moments: np.ndarray) -> int:
    return int((~np.isnat(moments)).sum())


def _is_day_first(cells: Cells, by_day: np.ndarray, by_month: np.ndarray, *, usual: bool | None) -> bool | None:
    """The order that reads more cells, or else the usual one. None if both put the rows in the same order."""
    if _count(by_day) != _count(by_month):
        return _count(by_day) > _count(by_month)
    differ = by_day.view("i8") != by_month.view("i8")  # As whole numbers, so that NaT equals itself.
    if not differ.any():
        return None
    if usual is not None:
        return usual
    if np.array_equal(_ranks(by_day), _ranks(by_month)):
        return None
    remedies = [Remedy("Say which", "data.read.day_first", is_first) for is_first in (True, False)]
    raise cells.refusal(differ, "could have the day or the month first", remedies=remedies)


def _ranks(moments: np.ndarray) -> np.ndarray:
    return np.unique(moments, return_inverse=True)[1]


def _respelt(text: pd.Series) -> pd.Series:
    lower = text.str.lower()
    is_unusual = ~lower.str.fullmatch(USUAL_FORM)
    respelt = lower[is_unusual]
    for pattern, replacement in RESPELT.items():
        respelt = respelt.str.replace(pattern, replacement, regex=True)
    return lower.mask(is_unusual, respelt).str.strip()


def _short_year_leads(parts: pd.DataFrame) -> bool:
    """Whether 24-01-31 is in 2024: the last field, as a year, would cover over a decade and more than the first."""
    dates = parts[parts["a"] != ""]
    fields = dates["a"] + "-" + dates["b"] + "-" + dates["c"]
    if dates.empty or not fields.str.fullmatch(r"[1-4]\d-(0\d|1[0-2])-[0-3]\d").all():
        return False
    first = floats(dates["a"])
    last = floats(dates["c"])
    could_be_days = last.min() >= 1 and last.max() <= MAX_DAYS_A_MONTH
    return bool(could_be_days and np.ptp(last) > max(YEARS_A_DECADE, MIN_SPAN_RATIO * np.ptp(first)))


def _moments(parts: pd.DataFrame, *, day_first: bool) -> np.ndarray:
    """The dates with their times, in UTC where a zone is given."""
    dates = _dates(parts, day_first=day_first)
    if (parts["hour"] == "").all():
        return dates
    offset = np.nan_to_num(floats(parts["hours"])) * SECONDS_AN_HOUR
    offset += np.nan_to_num(floats(parts["minutes"])) * SECONDS_A_MINUTE
    offset = np.where(parts["side"] == "-", -offset, offset)
    seconds = np.nan_to_num(seconds_of(parts))
    seconds = np.where(seconds <= SECONDS_A_DAY, seconds - offset, np.nan)
    return dates + np.round(seconds * MICROSECONDS_A_SECOND).astype("timedelta64[us]")


def _dates(parts: pd.DataFrame, *, day_first: bool) -> np.ndarray:
    """The days that the fields a, b and c stand for. A year of four digits or a month's name overrules `day_first`."""
    a, a_is_named = _field(parts["a"])
    b, b_is_named = _field(parts["b"])
    c = floats(parts["c"])
    has_two_fields = np.isnan(c)
    year_leads = (_lengths(parts["a"]) == YEAR_DIGITS) & ~a_is_named
    day_leads = b_is_named | (day_first & ~a_is_named)
    year = np.select([year_leads, has_two_fields], [a, b], default=c)
    month = np.where(year_leads | (day_leads & ~has_two_fields), b, a)
    day = np.select([has_two_fields, year_leads, day_leads], [1, c, a], default=b)

    # Two fields are a month of a year only as 2024-01, 01/2024 or nov.18, and the last only if it is not Nov 18th.
    has_more_months_than_years = len(set(a[a_is_named])) > len(set(b[a_is_named]))
    has_year = year_leads | (year > FIRST_YEAR) | (a_is_named & has_more_months_than_years)
    is_month = has_year & (((parts["mark"] != ".").to_numpy() & ~b_is_named) | a_is_named)
    is_lot_number = year_leads & (_lengths(parts["b"]) > 2) & ~b_is_named  # 2024-0012
    is_version = ~year_leads & (_lengths(parts["c"]) == 1)  # 1.2.3
    is_no_date = (has_two_fields & ~is_month) | is_lot_number | is_version

    year = np.where(year < YEARS_A_CENTURY, EPOCH_YEAR + (year - EPOCH_YEAR) % YEARS_A_CENTURY, year)
    return calendar_dates(year=np.where(is_no_date, np.nan, year), month=month, day=day)


def _lengths(text: pd.Series) -> np.ndarray:
    return text.str.len().to_numpy()


def _field(text: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """A field's numbers, and where they were the names of months."""
    is_named = ~text.str.fullmatch(r"\d*")
    digits = text
    if is_named.any():
        months = text.str[:4].map(MONTHS).fillna(text.str[:3].map(MONTHS))  # Four letters tell juin from juillet.
        digits = text.mask(is_named, months.fillna("").astype("str"))
    return floats(digits), is_named.to_numpy()
