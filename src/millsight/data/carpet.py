"""A simulated wool carpet mill: several component rows a batch, and three known causes of an off-colour grade.

Each cause is one bad component, however small. Small lots vary most, so a batch's weighted means show little of it.
"""

import numpy as np
import pandas as pd

from millsight.assembly.colour import delta_e
from millsight.data.arguments import check_arguments

KEY = "batch"
WEIGHT = "kg"
TREATMENT = "treatment"
PH = "dye bath pH"
GOOD = "pass"
DEFECT = "off-colour"
DEFECT_SHARE = 0.3
BASE_RISK = 0.05

# The assembled columns that cause the defect: the value at which each starts to, the width of that change (negative
# where low values do the harm), and the risk that it then brings in each of the products.
PRODUCTS = ("loop pile", "cut pile")
CAUSES = {
    "setting shift (dyed max)": (4.35, 0.12, (0.85, 0.85)),
    "dye bath pH (dyed min)": (3.91, -0.03, (0.85, 0.85)),
    "base yellowness (undyed max)": (11.45, 0.15, (0.7, 0.95)),
}

# How much one gram of dye per kilogram darkens X, Y and Z, and its usual dose.
DYES = {
    "yellow dye (g)": ((0.04, 0.04, 0.16), 3.0),
    "red dye (g)": ((0.08, 0.10, 0.10), 2.0),
    "blue dye (g)": ((0.12, 0.11, 0.06), 1.0),
    "black dye (g)": ((0.20, 0.20, 0.20), 1.5),
}
ADDITIVES = {"lubricant (mL)": 8.0, "antistat (mL)": 2.5, "insect resist (g)": 0.6}  # Usual doses per kilogram.

# Measurements with no effect, as mean, standard deviation and decimals. The blanks and outliers are in these.
USELESS = {
    "fibre diameter (µm)": (36, 2, 1),
    "fibre diameter CV (%)": (26, 2, 1),
    "fibre length (mm)": (95, 12, 0),
    "fibre length CV (%)": (48, 5, 1),
    "short fibre (%)": (14, 3, 1),
    "fibre curvature (°/mm)": (45, 6, 0),
    "staple strength (N/ktex)": (34, 5, 1),
    "bulk (cm³/g)": (23, 2, 1),
    "medullation (%)": (12, 2.5, 1),
    "dark fibres (per 100 g)": (30, 6, 0),
    "vegetable matter (%)": (0.3, 0.06, 2),
    "grease (%)": (0.35, 0.07, 2),
    "moisture (%)": (15, 1.2, 1),
    "ash (%)": (0.6, 0.1, 2),
    "extract pH": (8, 0.5, 1),
    "scouring yield (%)": (78, 3, 1),
    "days in store": (120, 25, 0),
    "blending time (min)": (45, 8, 0),
    "card speed (m/min)": (60, 6, 0),
    "card waste (%)": (3.5, 0.6, 1),
    "slubbing weight (g/m)": (0.42, 0.03, 3),
    "spindle speed (r/min)": (3800, 250, -1),
    "ends down (per hour)": (20, 4, 0),
    "yarn count (tex)": (420, 25, 0),
    "singles twist (turns/m)": (165, 12, 0),
    "folding twist (turns/m)": (130, 10, 0),
    "yarn strength (N)": (16, 2, 1),
    "yarn elongation (%)": (18, 2.5, 1),
    "setting temperature (°C)": (98, 2, 1),
    "setting time (min)": (25, 3, 0),
    "dryer temperature (°C)": (90, 5, 0),
    "yarn regain (%)": (14, 1.3, 1),
    "water hardness (mg/L)": (55, 9, 0),
}
SELDOM_MEASURED = ("ash (%)", "dark fibres (per 100 g)")
SELDOM_MEASURED_BLANK_SHARE = 0.85
BLANK_SHARE = 0.06
SLIPPED_POINT_SHARE = 0.003

SURPLUS_BATCHES = 100
UNDYED_LOT_CHANCES = (0.08, 0.12, 0.4, 0.4)  # That a batch has none, one, two or three.
MAIN_LOT_KG = (600, 1800)
SMALL_LOT_KG = (30, 150)
MAIN_LOT_SPREAD = 0.6  # As a share of a small lot's.
SETTING_SHIFT = 0.014  # The standard deviation of a small lot's change in X, Y and Z, as a share of each.


def true_causes(table: pd.DataFrame) -> pd.DataFrame:
    """Compute the three quantities that cause the defect.

    Parameters
    ----------
    table : DataFrame
        Component rows, as `simulate` gives them.

    Returns
    -------
    DataFrame
        The values of the `CAUSES`, one row a batch in order of first appearance.

    Examples
    --------
    >>> from millsight.data import carpet
    >>> carpet.true_causes(carpet.simulate(10)).shape
    (10, 3)
    """
    batch = table[KEY]
    dyed = table[TREATMENT] == "dyed"
    colours = [table[f"{stage}_{axis}"].to_numpy(float) for stage in ("blend", "yarn") for axis in "XYZ"]
    shift = pd.Series(delta_e(*colours), index=table.index)
    yellowness = table["base_Y"] - table["base_Z"]
    worst = [
        shift.where(dyed).groupby(batch, sort=False).max(),
        table[PH].where(dyed).groupby(batch, sort=False).min(),
        yellowness.where(~dyed).groupby(batch, sort=False).max(),
    ]
    return pd.DataFrame(dict(zip(CAUSES, worst, strict=True)))


def true_risk(table: pd.DataFrame) -> np.ndarray:
    """Compute each batch's chance of being graded off-colour.

    Parameters
    ----------
    table : DataFrame
        Component rows, as `simulate` gives them.

    Returns
    -------
    ndarray
        One probability a batch, in order of first appearance.

    Examples
    --------
    >>> from millsight.data import carpet
    >>> carpet.true_risk(carpet.simulate(10)).shape
    (10,)
    """
    causes = true_causes(table)
    product = table.drop_duplicates(KEY)["product"].map(PRODUCTS.index).to_numpy(int)
    chance_of_pass = np.full(len(causes), 1 - BASE_RISK)
    for name, (threshold, width, risks) in CAUSES.items():
        onset = (1 + np.tanh((causes[name].to_numpy() - threshold) / (2 * width))) / 2
        chance_of_pass *= 1 - np.array(risks)[product] * np.nan_to_num(onset)
    return 1 - chance_of_pass


def simulate(rows: int = 300, seed: int = 0) -> pd.DataFrame:
    """Simulate the batches of a carpet mill, 30% of them graded off-colour.

    Parameters
    ----------
    rows : int, default=300
        The number of batches. Each has two to seven component rows.
    seed : int, default=0
        Seeds the components and the grades.

    Returns
    -------
    DataFrame
        One component a row, with its `batch` first and that batch's `grade` last.

    Examples
    --------
    >>> from millsight.data import carpet
    >>> carpet.simulate(10).groupby("grade")["batch"].nunique().to_dict()
    {'off-colour': 3, 'pass': 7}
    """
    check_arguments(rows, seed)
    rng = np.random.default_rng(seed)
    # Grades are drawn from the true risk for a surplus of batches, and the first of each grade are kept.
    table = _components(2 * rows + SURPLUS_BATCHES, rng)
    risk = true_risk(table)
    is_defect = rng.random(len(risk)) < risk
    n_defects = round(DEFECT_SHARE * rows)
    defects = np.flatnonzero(is_defect)[:n_defects]
    passes = np.flatnonzero(~is_defect)[: rows - n_defects]
    table = table[table[KEY].isin(np.r_[defects, passes])].reset_index(drop=True)
    for name in USELESS:
        table[name] = _useless_column(name, len(table), rng)
    table["grade"] = np.where(is_defect[table[KEY]], DEFECT, GOOD)
    table[KEY] = [f"B{number + 1:04}" for number in pd.factorize(table[KEY])[0]]
    return table


def _useless_column(name: str, rows: int, rng: np.random.Generator) -> np.ndarray:
    mean, spread, decimals = USELESS[name]
    blank_share = SELDOM_MEASURED_BLANK_SHARE if name in SELDOM_MEASURED else BLANK_SHARE
    values = rng.normal(mean, spread, rows)
    values[rng.random(rows) < SLIPPED_POINT_SHARE] *= 10
    values[rng.random(rows) < blank_share] = np.nan
    return values.round(decimals)


def _components(batches: int, rng: np.random.Generator) -> pd.DataFrame:
    """Each batch's dyed lots and then its undyed ones. The first of each kind is the main one."""
    dyed_lots = rng.integers(2, 5, batches)
    undyed_lots = rng.choice(len(UNDYED_LOT_CHANCES), batches, p=UNDYED_LOT_CHANCES)
    block = np.repeat(np.arange(2 * batches), np.column_stack([dyed_lots, undyed_lots]).ravel())
    rows = len(block)
    batch = block // 2
    is_dyed = block % 2 == 0
    is_main = np.diff(block, prepend=-1) > 0
    kg = np.where(is_main, rng.uniform(*MAIN_LOT_KG, rows), rng.uniform(*SMALL_LOT_KG, rows)).round()
    spread = np.where(is_main, MAIN_LOT_SPREAD, 1.0)
    columns = {
        KEY: batch,
        "product": rng.choice(PRODUCTS, batches)[batch],
        TREATMENT: np.where(is_dyed, "dyed", "undyed"),
        WEIGHT: kg,
        PH: np.where(is_dyed, rng.normal(loc=4.5, scale=0.36 * spread), np.nan).round(2),
    }
    base, scoured = _wool_colours(spread, rng)
    blend = scoured * rng.normal(loc=1, scale=0.003, size=(rows, 3))
    for name, (absorption, usual) in DYES.items():
        dose = np.where(is_dyed, rng.gamma(shape=3, scale=usual / 3, size=rows), 0.0)
        blend *= np.exp(-np.outer(dose, absorption))
        columns[name] = (dose * kg).round()
    for name, usual in ADDITIVES.items():
        dose = usual * rng.normal(loc=1, scale=0.12, size=rows)
        columns[name] = (dose * kg).round()
    yarn = blend * (1 + SETTING_SHIFT * spread[:, None] * rng.standard_normal((rows, 3)))
    for stage, colour in {"base": base, "scoured": scoured, "blend": blend, "yarn": yarn}.items():
        columns |= {f"{stage}_{axis}": values.round(2) for axis, values in zip("XYZ", colour.T, strict=True)}
    return pd.DataFrame(columns)


def _wool_colours(spread: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The X, Y and Z of each lot's base wool, and of the same wool once it is scoured."""
    rows = len(spread)
    Y = rng.normal(loc=64, scale=3.5, size=rows)
    X = Y * rng.normal(loc=0.96, scale=0.004, size=rows)
    yellowness = rng.normal(loc=9, scale=1.8 * spread)
    base = np.column_stack([X, Y, Y - yellowness])
    darkening = rng.normal(loc=2.5, scale=0.6, size=(rows, 1))
    noise = rng.normal(loc=0, scale=0.2, size=(rows, 3))
    return base, base - darkening - noise
