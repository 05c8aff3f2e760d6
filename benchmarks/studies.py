"""Run one of the papers' studies as a user would."""

import json

import pandas as pd

from benchmarks.harness import command


def study(name, columns):
    """Its cost, its runs, and its leaderboard with these columns."""
    cost = command("train", "-m", f"experiment={name}", "--json")
    arenas = json.loads(command("compare", "--json", fresh=False).output)["comparisons"]
    board = pd.DataFrame([{"target": arena["target"], **row} for arena in arenas for row in arena["leaderboard"]])
    board["ties_for_first"] = board.ties_for_first.map({True: "yes", False: ""})
    return cost, json.loads(cost.output), board[[*columns, "ties_for_first"]].round(3)
