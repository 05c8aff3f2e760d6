"""Run the named benchmarks, or all, each in a fresh process and folder, and write docs/benchmarks.md."""

import os
import platform
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs" / "benchmarks.md"
SECTIONS = {
    "headline": "A whole job against a plain script",
    "speed": "Speed against 0.1.0",
    "commands": "Commands",
    "app": "The app",
    "scale": "Small, usual, tall and wide tables",
    "accuracy": "Accuracy against AutoGluon and pretrained models",
    "uncertainty": "Intervals and out-of-range flags",
    "specs": "The chance of meeting a specification",
    "honesty": "Order, the gate and coverage on simulated tables",
    "advice": "Advice",
    "monitoring": "Monitoring, causes and retraining",
    "experiments": "Designed experiments",
    "next_runs": "Choosing the next runs",
    "runnable": "Advice that can be run",
    "window": "Operating windows",
    "reading": "Reading",
    "sweeps": "Sweeps",
    "shapley": "Shapley values",
    "recovery": "Finding what was planted",
    "networks": "Networks",
    "gpu": "Networks on a GPU",
    "samplers": "Samplers",
    "swarms": "The five algorithms on shifted functions",
    "sampler_cost": "The cost of a trial",
    "boruta": "Boruta",
    "rules": "Rules",
    "yarn": "The yarn study",
    "carpet": "The carpet study",
    "nozzle": "The nozzle study",
    "serving": "Serving and prediction",
    "one_batch": "One typed batch",
    "cluster": "Dask",
}


def markdown(table):
    if any(name is not None for name in table.index.names):
        table = table.reset_index()
    rows = [table.columns, ["---"] * table.shape[1], *table.astype(object).fillna("").to_numpy()]
    return "\n".join("| " + " | ".join(str(cell).replace("|", r"\|") for cell in row) + " |" for row in rows)


def write_section(name):
    import millsight  # noqa: F401 (turns telemetry off)

    module = import_module(f"benchmarks.{name}")
    body = "\n\n".join(markdown(table) for table in module.measure())
    print(f"\n## {SECTIONS[name]}\n\n{body}", flush=True)
    machine = f"{os.cpu_count()} cores, {platform.system()}, Python {platform.python_version()}"
    section = (
        f"## {SECTIONS[name]}\n\n{module.__doc__.strip()}\n\n{body}\n\n`python -m benchmarks {name}` ({machine})\n\n"
    )
    opening, *parts = re.split(r"(?m)^(?=## )", PAGE.read_text(encoding="utf-8"))
    known = {part.splitlines()[0][3:]: part.rstrip() + "\n\n" for part in parts} | {SECTIONS[name]: section}
    text = opening.rstrip() + "\n\n" + "".join(known.get(title, "") for title in SECTIONS.values())
    PAGE.write_text(text.rstrip() + "\n", encoding="utf-8")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--here"]:
        write_section(sys.argv[2])
    elif unknown := set(sys.argv[1:]) - SECTIONS.keys():
        sys.exit(f"There is no benchmark {', '.join(unknown)}. There are: {', '.join(SECTIONS)}.")
    else:
        environment = {key: value for key, value in os.environ.items() if key != "MLFLOW_TRACKING_URI"}
        codes = []
        for name in sys.argv[1:] or SECTIONS:
            with TemporaryDirectory() as folder:
                words = [sys.executable, "-m", "benchmarks", "--here", name]
                codes.append(subprocess.call(words, cwd=folder, env=environment | {"PYTHONPATH": str(ROOT)}))
        sys.exit(any(codes))
