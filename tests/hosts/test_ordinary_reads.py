"""Reads that agents often type, each beside the nearest command that writes."""

import pytest

from continuity.shell.classify import effect_of


@pytest.mark.parametrize(
    ("read", "write"),
    [
        ('for f in *.py; do sed -n 1,5p "$f"; done', 'for f in a -i; do sed -n 1,5p "$f" b; done'),
        ("f=src/a.py; sed -n 1p ${f}", "f='a -i'; sed -n 1p ${f}"),
        ("f=a; sort $f", "f=a; read f; sort $f b"),
        ("f=a; sort $f $f", "f=a; printf -v f %s -o; sort $f b"),
        ("for f in a b; do sort $f; done", "for f in $(cat a); do sort $f; done"),
        ("f=a; sort $f", "f=; sort $f-o a b"),
        ("f=a; sort $f", "f=a; sort $f $other"),
        ("f=a; sort $f", "f=a; sort $f {-o,b}"),
        ("f=a; sed -n p $f", 'p=wa; sed -n "$p" b'),
        ('rg x "$HOME/notes"', 'rg --pre "$HOME/run" x'),
        ('find "$PWD" -type f', 'find "$PWD" -delete'),
        ("git -c color.ui=false -c core.pager=cat log", "git -c color.ui=false checkout ."),
        ("git -c core.quotePath=off status", "git -c core.fsmonitor=./run status"),
        ("date -Iseconds", "date -us now"),
        ("awk '/a|b/ {print $1}' a", "awk '{print | \"sh\"}' a"),
        ("awk '/a|b/' a", "awk 'BEGIN {\"rm a\" | getline}'"),
        ("continuity done --help", "continuity lock run billing -- make --help"),
        ("continuity install claude --dry-run", "continuity install claude"),
    ],
)
def test_a_read_and_its_neighbour(read, write):
    assert not effect_of(read).writes
    assert effect_of(write).writes
