import json
import math

import pytest

from clearwood import SettingError, pac


def test_textbook_values():
    assert pac(attributes=6, epsilon=0.1, delta=0.05).rows == 474
    assert pac(hypotheses=2**64, epsilon=0.1).rows == 474
    lists = pac(attributes=10, k=2, epsilon=0.1)
    assert lists.rows == 11_567
    assert lists.log_hypotheses == pytest.approx(math.log(3**211 * math.factorial(211)))


def test_rows_buy_the_error_that_needs_them():
    assert pac(attributes=6, rows=474).epsilon <= 0.1 < pac(attributes=6, rows=473).epsilon


def test_vast_spaces_stay_in_log_space():
    assert pac(attributes=100, rows=10).log_hypotheses == pytest.approx(2**100 * math.log(2))
    assert pac(hypotheses=10**5000, epsilon=1).rows == 11_516


@pytest.mark.parametrize(
    "question",
    [
        {"attributes": 6},
        {"epsilon": 0.1},
        {"attributes": 6, "epsilon": 0},
        {"attributes": 6, "epsilon": 0.1, "rows": 5},
        {"hypotheses": 9, "k": 1, "rows": 5},
        {"attributes": 5000, "epsilon": 0.1},
        {"attributes": 5000, "k": 5000, "epsilon": 0.1},
    ],
)
def test_an_unclear_or_boundless_question_is_refused(question):
    with pytest.raises(SettingError):
        pac(**question)


@pytest.mark.parametrize(("count", "rows"), [("2^64", 474), ("1e400", 9241), ("973", 99), ("2.5e3", 109)])
def test_the_command_reads_large_counts(cli, count, rows):
    assert json.loads(cli("pac", "--hypotheses", count, "--epsilon", 0.1, "--json").out)["rows"] == rows
