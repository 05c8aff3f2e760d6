"""A simulated wool carpet mill: several component rows a batch, and three known causes of an off-colour grade.

Each cause is one bad component, however small. Small lots vary most, so a batch's weighted means show little of it.
"""

import numpy as np
import pandas as pd

from millsight.assembly.colour import delta_e

KEY, WEIGHT, TREATMENT, PH = "batch", "kg", "treatment", "dye bath pH"
GOOD, DEFECT, DEFECT_SHARE = "pass", "off-colour", 0.3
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


def true_causes(table: pd.DataFrame) -> pd.DataFrame:
    """The values of the `CAUSES`, one row a batch in order of first appearance."""
    colours = (table[f"{stage}_{axis}"].to_numpy(float) for stage in ("blend", "yarn") for axis in "XYZ")
    dyed = table[TREATMENT] == "dyed"

    def by_batch(values: pd.Series) -> pd.api.typing.SeriesGroupBy:
        return values.groupby(table[KEY], sort=False)

    shift = by_batch(pd.Series(delta_e(*colours), table.index).where(dyed)).max()
    acidity = by_batch(table[PH].where(dyed)).min()
    yellowness = by_batch((table["base_Y"] - table["base_Z"]).where(~dyed)).max()
    return pd.DataFrame(dict(zip(CAUSES, (shift, acidity, yellowness), strict=True)))


def true_risk(table: pd.DataFrame) -> np.ndarray:
    """Each batch's chance of being graded off-colour, from its component rows."""
    causes = true_causes(table)
    product = table.drop_duplicates(KEY)["product"].map(PRODUCTS.index).to_numpy(int)
    sound = np.full(len(causes), 1 - BASE_RISK)
    for name, (threshold, width, risks) in CAUSES.items():
        onset = (1 + np.tanh((causes[name].to_numpy() - threshold) / (2 * width))) / 2
        sound *= 1 - np.array(risks)[product] * np.nan_to_num(onset)
    return 1 - sound


def simulate(rows: int = 300, seed: int = 0) -> pd.DataFrame:
    """The component rows of `rows` simulated batches, 30% of them graded off-colour."""
    rng = np.random.default_rng(seed)
    # Grades are drawn from the true risk for a surplus of batches, and the first of each grade are kept.
    table = _components(2 * rows + 100, rng)
    risk = true_risk(table)
    off = rng.random(len(risk)) < risk
    defects = round(DEFECT_SHARE * rows)
    kept = np.sort(np.r_[np.flatnonzero(off)[:defects], np.flatnonzero(~off)[: rows - defects]])
    table = table[table[KEY].isin(kept)].reset_index(drop=True)
    for name, (mean, spread, decimals) in USELESS.items():
        values = rng.normal(mean, spread, len(table))
        values[rng.random(len(table)) < 0.003] *= 10  # A slipped decimal point.
        values[rng.random(len(table)) < (0.85 if name in SELDOM_MEASURED else 0.06)] = np.nan
        table[name] = values.round(decimals)
    table["grade"] = np.where(off[table[KEY]], DEFECT, GOOD)
    table[KEY] = [f"B{number + 1:04}" for number in pd.factorize(table[KEY])[0]]
    return table


def _components(batches: int, rng: np.random.Generator) -> pd.DataFrame:
    lots = np.column_stack([rng.integers(2, 5, batches), rng.choice(4, batches, p=[0.08, 0.12, 0.4, 0.4])]).ravel()
    cell = np.repeat(np.arange(2 * batches), lots)
    batch, dyed, n = cell // 2, cell % 2 == 0, len(cell)
    main = np.diff(cell, prepend=-1) > 0
    kg = np.where(main, rng.uniform(600, 1800, n), rng.uniform(30, 150, n)).round()
    spread = np.where(main, 0.6, 1.0)
    columns = {
        KEY: batch,
        "product": rng.choice(PRODUCTS, batches)[batch],
        TREATMENT: np.where(dyed, "dyed", "undyed"),
        WEIGHT: kg,
        PH: np.where(dyed, rng.normal(4.5, 0.36 * spread), np.nan).round(2),
    }
    Y = rng.normal(64, 3.5, n)
    base = np.column_stack([Y * rng.normal(0.96, 0.004, n), Y, Y - rng.normal(9, 1.8 * spread)])
    scoured = base - rng.normal(2.5, 0.6, (n, 1)) - rng.normal(0, 0.2, (n, 3))
    blend = scoured * rng.normal(1, 0.003, (n, 3))
    for name, (absorption, usual) in DYES.items():
        dose = dyed * rng.gamma(3, usual / 3, n)
        blend *= np.exp(-np.outer(dose, absorption))
        columns[name] = (dose * kg).round()
    for name, usual in ADDITIVES.items():
        columns[name] = (usual * rng.normal(1, 0.12, n) * kg).round()
    yarn = blend * (1 + 0.014 * spread[:, None] * rng.standard_normal((n, 3)))
    for stage, colour in {"base": base, "scoured": scoured, "blend": blend, "yarn": yarn}.items():
        columns |= {f"{stage}_{axis}": values.round(2) for axis, values in zip("XYZ", colour.T, strict=True)}
    return pd.DataFrame(columns)
