"""`clearwood fit`."""

import argparse
from collections.abc import Sequence

from clearwood.cli import options as shared
from clearwood.cli.output import print_json, print_notes
from clearwood.cli.show import model_summary


def declare(parser: argparse.ArgumentParser, words: Sequence[str]) -> None:
    shared.add_target(parser)
    parser.add_argument("--out", metavar="MODEL.json", help="Save the model here.")
    shared.add_json(parser)
    shared.add_learner(parser, words)
    shared.add_data(parser)


def run(options: argparse.Namespace) -> None:
    data = shared.read_dataset(options, shared.read_table(options))
    learner = shared.build_learner(options, data.target.task)
    print_notes([f"The task is {data.target.task} of {data.target.name}; --task overrides that."])
    model = learner.fit(data)
    print_notes(model.notes)
    if options.json:
        print_json(model_summary(model))
    else:
        print(f"{model.working}\n\n{model}" if model.working else model, flush=True)
    if options.out:
        model.save(options.out)
