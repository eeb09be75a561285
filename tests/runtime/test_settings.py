"""Declared settings, and the options that are made from them."""

import json
from dataclasses import asdict, dataclass

import click
import numpy as np
import pytest
from click.testing import CliRunner

from morphemb import MorphembError
from morphemb.cli.options import SectionedCommand, section, setting_options
from morphemb.runtime.settings import Validated, setting, sort_settings


@dataclass(frozen=True)
class Model(Validated):
    dim: int = setting(300, "Width.", 1, 1000)
    rate: float = setting(0.025, "Rate.", 0, 1)
    limit: int | None = setting(None, "Limit.", 1, 9, automatic="by size", flag="cap", metavar="N")
    loss: str = setting("hinge", "Loss.", "hinge", "NCE")
    centre: bool = setting(True, "Centre.")
    verbose: bool = setting(False, "Verbose.")
    undeclared: object = None


@dataclass(frozen=True)
class Search(Validated):
    beam: int = setting(5, "Beam.", 1, 100)


def test_numpy_values_become_plain_ones():
    model = Model(np.int32(8), np.float32(0.5), None, np.str_("NCE"), np.False_)
    assert json.dumps(list(asdict(model).values())) == '[8, 0.5, null, "NCE", false, false, null]'
    assert type(Model(rate=1).rate) is float and type(model.loss) is str


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"dim": 0}, "dim must be between 1 and 1,000, not 0"),
        ({"dim": 2.5}, "dim must be a whole number"),
        ({"dim": True}, "dim must be a whole number"),
        ({"dim": None}, "dim must be a whole number"),
        ({"rate": "0.1"}, "rate must be a number"),
        ({"rate": float("nan")}, "rate must be between"),
        ({"rate": 10**400}, "rate must be between"),
        ({"centre": "False"}, "centre must be true or false"),
        ({"centre": 0}, "centre must be true or false"),
        ({"loss": "l2"}, "loss must be one of hinge, NCE"),
        ({"loss": 1}, "loss must be text"),
    ],
)
def test_a_wrong_value_is_named(given, cause):
    with pytest.raises(MorphembError, match=cause):
        Model(**given)


def test_keywords_are_sorted_by_class_and_unknown_ones_are_named():
    given = {"beam": 2, "dim": 8, "rate": None, "centre": False}
    assert sort_settings(given, Model, Search) == [{"dim": 8, "centre": False}, {"beam": 2}]
    with pytest.raises(MorphembError, match="Did you mean dim"):
        sort_settings({"dims": 8}, Model, Search)
    with pytest.raises(MorphembError, match="The settings are dim, rate"):
        sort_settings({"undeclared": 1}, Model)


@click.command(cls=SectionedCommand)
@click.argument("text", nargs=-1)
@setting_options(Model, "rate", "dim", presets={"quick": {"dim": 50}, "paper": {}})
@section(
    "Rare", setting_options(Model, skip=("dim", "rate")), section("Search", setting_options(Search, prefix="dev_"))
)
def command(text, **options):
    click.echo(json.dumps({name: value for name, value in options.items() if value is not None}))


def test_only_the_options_that_were_typed_have_values():
    def typed(line):
        return json.loads(CliRunner().invoke(command, line).stdout)

    assert typed("") == {}
    expected = {"limit": 3, "loss": "NCE", "centre": False, "verbose": True, "dev_beam": 2, "rate": 0.5}
    assert typed("--cap 3 --loss nce --no-centre --verbose --dev-beam 2 --rate .5") == expected
    assert "--cap must be between 1 and 9" in str(CliRunner().invoke(command, "--cap 0").exception)


def test_help_gives_the_declared_defaults_in_sections():
    text = " ".join(CliRunner().invoke(command, "--help").stdout.split())
    in_order = [
        "Options: --rate FLOAT Rate. [default: 0.025] --dim INTEGER Width. [default: 50; paper: 300]",
        "Rare: --cap N Limit. [default: by size]",
        "--centre / --no-centre Centre. [default: on] --verbose Verbose. Search: --dev-beam",
    ]
    assert sorted(in_order, key=text.index) == in_order


def test_a_misspelt_setting_makes_no_silent_gap_in_the_options():
    with pytest.raises(KeyError):
        setting_options(Model, "dims")
