"""`clearwood pac`."""

import argparse
from collections.abc import Sequence

from clearwood.cli import options as shared
from clearwood.cli.output import print_json
from clearwood.evaluation.pac import Question, pac


def declare(parser: argparse.ArgumentParser, words: Sequence[str]) -> None:
    shared.add_settings(parser, "the question", [Question])
    shared.add_json(parser)


def run(options: argparse.Namespace) -> None:
    bound = pac(**shared.chosen_settings(options, Question))
    if options.json:
        print_json(bound.to_json())
    else:
        print(bound)
