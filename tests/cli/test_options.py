"""An option is declared once, so its flag and its keyword cannot drift apart."""

import inspect
import re

import pytest

import svmsym as library
from svmsym.files import read_data

READING = """--label --drop --bind --one-hot --header --no-header --delimiter --decimal --encoding
    --data-format --index-base --precomputed --missing --unseen --skip-lines --word-labels"""
RELEASED = {
    "derive": "--format --kernel -o --output --level --notation --rename --fragment --partial",
    "solve": f"""--problem -C --set --kernel --gamma --degree --coef0 --scale --cv --grid --seed
        --json --save --certificate --plot --report --tolerance --method --time-limit --cache-size
        {READING}""",
    "predict": f"--json -o --output --scores --set {READING}",
    "check": f"--json --set {READING}",
    "audit": f"-C --nu --epsilon --class-weight --tolerance --json --set {READING}",
}


def flags(help_text):
    return set(re.findall(r"(?<!\S)--?[A-Za-z][\w-]*", help_text))


@pytest.mark.parametrize("command", RELEASED)
def test_the_released_flags_are_offered(svmsym, command):
    assert flags(svmsym(command, "--help").out) >= set(RELEASED[command].split())


def test_each_keyword_is_a_flag_with_the_same_default(svmsym):
    shown, keywords = svmsym("solve --help").out, {}
    for function in (library.solve, read_data):
        parameters = inspect.signature(function).parameters.values()
        keywords |= {p.name: p.default for p in parameters if p.kind is p.KEYWORD_ONLY}
    absent = {name for name in keywords if f"--{name.replace('_', '-')}" not in flags(shown)}
    assert absent == {"layout", "progress"} and len(keywords) > 20
    assert f"The kernel cache. Default: {keywords['cache_size']}." in shown


def test_a_misspelt_keyword_is_not_ignored():
    with pytest.raises(TypeError, match="delimeter"):
        read_data("any.csv", delimeter=";")
