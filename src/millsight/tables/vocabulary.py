"""What a column's name says that it holds."""

import re

from millsight.names import loose, words

LOT_WORDS = {"batch", "lot", "job", "lotto", "lote", "partie"}
NUMBERED_LOTS = {"heat", "melt", "cast", "coil", "order", "charge", "chargen", "los", "auftrag", "auftrags"}
LOT_ENDINGS = ("批号", "批次", "炉号", "缸号", "workorder", "productionorder")
CODE_WORDS = {"id", "code"}
NUMBER_WORDS = {"no", "nr", "num", "number", "nummer"}
LABEL_WORDS = NUMBER_WORDS | CODE_WORDS | {"name", "ref", "reference"}
ROW_WORDS = {"id", "serial", "index", "row", "sample", "run", "order", "unnamed", "序号", "编号"}
ROW_SIGNS = {"#", "sn", "n°"}
SUMMARY_TITLE = "Millsight summary"  # In the first cell of a sheet that sums results up, and is no table to read.
PRODUCT_WORDS = {"product", "article", "recipe", "sku", "style", "产品"}
EQUIPMENT_WORDS = set("machine line press loom operator shift team supplier material colour color".split())  # noqa: SIM905
SERIAL_WORDS = {"serial", "udi", "uid", "uuid", "sn", "seq", "sequence", "record", "ticket", "barcode", "idx"}
PERIOD_WORDS = {"year", "quarter", "month", "week", "day", "hour", "period", "campaign", "counter", "monat", "woche"}
METER_WORDS = {"cumulative", "cum", "elapsed", "runtime", "uptime", "odometer", "since", "lifetime", "betriebsstunden"}
METERED = (
    r"(operating|run|running|service|machine|engine|on stream) (hours?|h|time|days?)|(catalyst|tool|bath|die) age"
    r"|(shot|stroke|cycle|part) count|(time|hours|days) (on stream|in service)"
)
PIECE_WORDS = {"piece", "part", "unit", "specimen", "sample", "item", "coupon"}
MEASURE_WORDS = set(
    "speed rpm temp temperature pressure load force torque weight mass length width height thickness diameter depth "  # noqa: SIM905
    "size area volume flow rate feed power energy voltage current frequency density viscosity hardness strength dose "
    "time duration age cycles distance tension level amount cost price strokes shots hours".split()
)
DATE = r"date|datetime|timestamp|fecha|.*datum|.*日期"
DEADLINE_WORDS = {"due", "expiry", "expiration", "expires", "exp", "until", "before"}
RUN_TOGETHER = rf"^({'|'.join(sorted(LOT_WORDS | NUMBERED_LOTS))})({'|'.join(sorted(LABEL_WORDS))})$"


def _words(name: str) -> list[str]:
    """As `words`, but with `lotno` as two."""
    return [part for word in words(name) for part in re.sub(RUN_TOGETHER, r"\1 \2", word).split()]


def last_word(name: str) -> str:
    """The last word that says what a column counts.

    >>> [last_word(name) for name in ("Lot no.", "LOTNO", "job/lot", "kg per lot", "kg/lot", "date of lot")]
    ['lot', 'lot', 'lot', '', '', '']
    """
    spelt_out = re.sub(r"^\W*[Ss]/[Nn]\W*$", "serial", name).replace("/", " of ")
    parts = _words(spelt_out)
    while len(parts) > 1 and (parts[-1] in NUMBER_WORDS or parts[-1].isdigit()):
        parts.pop()
    if len(parts) > 2 and parts[-2] in ("of", "in") and parts[-3] not in LOT_WORDS | NUMBERED_LOTS | LABEL_WORDS:
        return ""
    return parts[-1] if parts and "per" not in parts else ""


def names_a_batch(name: str) -> bool:
    """A lot, and not just any code."""
    if last_word(name) in LOT_WORDS or loose(name).endswith(LOT_ENDINGS):
        return True
    parts = _words(name)
    if len(parts) < 2 or "per" in parts:
        return False
    thing, label = parts[-2:]
    lots = LOT_WORDS | NUMBERED_LOTS if label in NUMBER_WORDS | CODE_WORDS else LOT_WORDS
    return label in LABEL_WORDS and thing in lots


def names_a_lot(name: str) -> bool:
    """A lot, or any code."""
    return names_a_batch(name) or last_word(name) in CODE_WORDS


def names_a_row(name: str) -> bool:
    """A sample's or a run's number."""
    return last_word(name) in ROW_WORDS | NUMBER_WORDS or loose(name) in ROW_SIGNS


def names_a_serial(name: str) -> bool:
    """A serial number, which may skip."""
    return last_word(name) in SERIAL_WORDS


def names_a_period(name: str) -> bool:
    """A week's number or an hour meter: something that rises as production goes on."""
    parts = words(name)
    if METER_WORDS & set(parts) or re.search(rf"\b({METERED})\b", " ".join(parts)):
        return True
    return last_word(name) in PERIOD_WORDS and not names_a_measurement(name)


def names_a_measurement(name: str) -> bool:
    """A name with a quantity's word, or with a unit in brackets."""
    return bool(MEASURE_WORDS & set(words(name)) or re.search(r"[(\[（].+[)\]）]|[%°/]", name))


def names_equipment(name: str) -> bool:
    """A machine, a person, a material or a product."""
    return last_word(name) in EQUIPMENT_WORDS | PRODUCT_WORDS


def names_a_kind(name: str) -> bool:
    """A code for a product or a machine: a category that new rows will share."""
    parts = set(words(name))
    return names_a_lot(name) and not names_a_batch(name) and bool(parts & (PRODUCT_WORDS | EQUIPMENT_WORDS))


def names_a_date(name: str) -> bool:
    """A name with a word for a date anywhere in it."""
    return any(re.fullmatch(DATE, word) for word in words(name))


def names_only_a_date(name: str) -> bool:
    """`test date`, but not `days since date`."""
    parts = words(name)
    return 0 < len(parts) <= 2 and names_a_date(parts[-1])


def names_a_deadline(name: str) -> bool:
    """A date that is not when the row was made."""
    return bool(DEADLINE_WORDS & set(words(name)))
