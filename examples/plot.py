"""Plots the sweep in sweep/, and tabulates the cycles of the run in run.json."""

import json
from pathlib import Path

import pandas as pd

points: pd.DataFrame = pd.read_csv("sweep/results.csv")
curves = points.pivot(index="spes", columns="memory.bandwidth_gb_s", values="speed_up")
axes = curves.plot(marker="o", xlabel="SPEs", ylabel="speed-up")
axes.figure.savefig("speed-up.pdf")

run = json.loads(Path("run.json").read_text())
cycles = pd.DataFrame({core["name"]: core["breakdown"] for core in run["cores"]})
print(cycles.to_string())
