"""Timing Weka and C5.0, each in its own process. Starting up and reading the table are not counted.

WEKA_JAR names weka.jar, and RSCRIPT an Rscript that has the package C50.
"""

import os
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import pandas as pd

# Each program fits until this many seconds are spent, at most five times, and reports its best.
BUDGET = 3

WEKA = """
import weka.classifiers.AbstractClassifier;

public class Timing {
    public static void main(String[] words) throws Exception {
        var table = new weka.core.Instances(new java.io.BufferedReader(new java.io.FileReader(words[0])));
        table.setClassIndex(table.numAttributes() - 1);
        double best = Double.MAX_VALUE, spent = 0, size = 0;
        for (int run = 0; run < 5 && spent < Double.parseDouble(words[1]); run++) {
            var model = AbstractClassifier.forName("weka.classifiers." + words[2], null);
            long started = System.nanoTime();
            model.buildClassifier(table);
            double taken = (System.nanoTime() - started) / 1e9;
            best = Math.min(best, taken);
            spent += taken;
            size = ((weka.core.AdditionalMeasureProducer) model).getMeasure("measureNumRules");
        }
        System.out.println(best + " " + size);
    }
}
"""

C50 = """
words <- commandArgs(TRUE)
table <- read.csv(words[1], stringsAsFactors = TRUE, na.strings = "?")
x <- table[-ncol(table)]
y <- table[[ncol(table)]]
times <- c()
while (length(times) < 5 && sum(times) < as.numeric(words[2])) {
    times <- c(times, system.time(model <- C50::C5.0(x, y, rules = words[3] == "rules"))[["elapsed"]])
}
cat(max(min(times), 0.001), model$size)
"""

WEKA_CLASSES = {"J48": "trees.J48", "JRip": "rules.JRip", "PART": "rules.PART", "M5P": "trees.M5P"}
C50_FORMS = {"C5.0": "tree", "C5.0 rules": "rules"}


class Fit(NamedTuple):
    """A peer's best fit time, and its own count of leaves or rules."""

    seconds: float
    size: int


def outside_seconds(names: list[str], X, y, limit: float | None = None) -> dict[str, float]:
    """Fit times for `harness.race`. A peer that is not installed, or passes the limit, only gets a note."""
    times = {}
    for name in names:
        variable = "WEKA_JAR" if name in WEKA_CLASSES else "RSCRIPT"
        if variable not in os.environ:
            print(f"Set {variable} to time {name}.")
            continue
        try:
            times[name] = outside_fit(name, X, y, limit).seconds
        except subprocess.TimeoutExpired:
            print(f"{name} was stopped after {limit} s, which includes starting and reading the table.")
    return times


def outside_fit(name: str, X, y, limit: float | None = None) -> Fit:
    """Fit one of `WEKA_CLASSES` or `C50_FORMS` at its default settings."""
    table = _plain_table(X, y, numeric_target=name == "M5P")
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder, "table")
        if name in WEKA_CLASSES:
            program, choice = Path(folder, "Timing.java"), WEKA_CLASSES[name]
            jars = Path(os.environ["WEKA_JAR"]).with_name("*")
            command = ["java", "--add-opens=java.base/java.lang=ALL-UNNAMED", "-cp", jars]
            program.write_text(WEKA)
            data.write_text(_arff_header(table) + table.to_csv(header=False, index=False, na_rep="?"))
        else:
            program, choice, command = Path(folder, "timing.R"), C50_FORMS[name], [os.environ["RSCRIPT"]]
            program.write_text(C50)
            table.to_csv(data, index=False, na_rep="?")
        output = subprocess.check_output(
            [*command, program, data, str(BUDGET), choice], text=True, timeout=limit
        )
    seconds, size = output.split()[-2:]
    return Fit(float(seconds), int(float(size)))


def _plain_table(X, y, numeric_target: bool) -> pd.DataFrame:
    """The table with its target last, and with names and levels that need no quotes."""
    inputs, target = pd.DataFrame(X).reset_index(drop=True), pd.Series(y).reset_index(drop=True)
    columns = [column for _, column in inputs.items()]
    columns.append(target if numeric_target else target.astype("category"))
    plain = {}
    for number, column in enumerate(columns):
        if column.dtype.kind not in "iuf":
            column = column.astype("category")
            column = column.cat.rename_categories([f"v{code}" for code in range(len(column.cat.categories))])
        plain[f"c{number}"] = column
    return pd.DataFrame(plain)


def _arff_header(table: pd.DataFrame) -> str:
    lines = ["@relation table"]
    for name, column in table.items():
        kind = "{" + ",".join(column.cat.categories) + "}" if column.dtype == "category" else "numeric"
        lines.append(f"@attribute {name} {kind}")
    return "\n".join([*lines, "@data\n"])
