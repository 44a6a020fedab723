from dataclasses import dataclass
from typing import Literal

import numpy as np
import pytest

from clearwood import SettingError
from clearwood.core.settings import check_settings, parse_list, parse_pairs, setting, settings_of


@dataclass(frozen=True, kw_only=True)
class Base:
    loud: bool = setting(False, "Be loud.")


@dataclass(frozen=True, kw_only=True)
class Sample(Base):
    depth: int | None = setting(None, "How deep.", at_least=1)
    share: Literal["sqrt"] | int | float | None = setting("sqrt", "How many.", above=0, at_most=10)
    prices: dict[str, str] | None = setting(None, "As NAME=PRICE.", parse=parse_pairs)


SETTINGS = {declared.name: declared for declared in settings_of(Sample)}


def test_a_classs_own_settings_come_first():
    assert list(SETTINGS) == ["depth", "share", "prices", "loud"]


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"depth": 0}, "depth must be at least 1, not 0"),
        ({"depth": 2.5}, "a whole number or None, not 2.5"),
        ({"depth": True}, "not True"),
        ({"share": 0}, "above 0"),
        ({"share": 10.5}, "at most 10"),
        ({"share": float("nan")}, "not nan"),
        ({"share": "log"}, "'sqrt' or a whole number or a number or None, not 'log'"),
        ({"share": np.ones(2)}, "share must be"),
        ({"loud": 1}, "True or False"),
    ],
)
def test_a_bad_value_is_named(given, words):
    with pytest.raises(SettingError, match=words):
        check_settings(Sample(**given))


def test_bounds_are_inclusive_and_numpy_values_count():
    for given in ({"depth": np.int8(1)}, {"share": np.float32(10)}, {"loud": np.True_}):
        assert check_settings(Sample(**given)) is None


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("depth", "3", 3),
        ("depth", "None", None),
        ("share", "sqrt", "sqrt"),
        ("share", "1", 1),
        ("share", "1.0", 1.0),
        ("prices", 'a=1, "b,c=d=2"', {"a": "1", "b,c=d": "2"}),
    ],
)
def test_an_option_is_read_as_its_type(name, text, value):
    assert repr(SETTINGS[name].from_text(text)) == repr(value)


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [("depth", "2.5", "--depth cannot be '2.5'"), ("share", "sqr", "'sqrt'"), ("prices", "a", "NAME=PRICE")],
)
def test_a_bad_option_is_named(name, text, words):
    with pytest.raises(SettingError, match=words):
        SETTINGS[name].from_text(text)


def test_an_empty_list_has_no_items():
    assert parse_list("") == []


@pytest.mark.parametrize(
    ("name", "shape"), [("depth", "N"), ("share", "sqrt|NUMBER|none"), ("prices", "VALUE")]
)
def test_help_shows_every_form_that_an_option_takes(name, shape):
    assert SETTINGS[name].shape == shape
