"""Runs the real, pinned agent programs offline against a scripted model. tests/e2e/test_harness.py shows its use."""

from tests.harness.sandbox import wait_until
from tests.harness.script import HttpError, Parallel, Read, Say, Search, Shell, Tool, Write, conversations, turns

__all__ = [
    "HttpError",
    "Parallel",
    "Read",
    "Say",
    "Search",
    "Shell",
    "Tool",
    "Write",
    "conversations",
    "turns",
    "wait_until",
]
