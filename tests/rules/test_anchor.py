import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from continuity.rules.anchor import anchor, anchored_names
from continuity.store.names import fault

names = (st.text("ab计 '`$;!.,。()-é", min_size=1, max_size=8) | st.text(min_size=1, max_size=8)).filter(
    lambda name: not fault(name)
)


@pytest.mark.posix
@given(names)
def test_a_shell_reads_the_name_back(name):
    assert shlex.split(anchor(name)) == ["continuity", "state", "--line", name]


@pytest.mark.posix
@given(names, st.sampled_from(["{}", "Run `{}`.", "Run {} first", "```\n{}\n```"]))
def test_an_anchor_is_found_in_a_prompt(name, frame):
    (spellings,) = anchored_names(frame.format(anchor(name)))
    assert spellings[0] == name


def test_a_sentence_may_end_right_after_the_name():
    found = anchored_names("Run continuity state --line billing. 再运行continuity state --line=计费线，然后停止")
    assert [spellings[-1] for spellings in found] == ["billing", "计费线"]
