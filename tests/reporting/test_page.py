from html.parser import HTMLParser

import pytest

from tests.reporting.record import check_run
from tests.reporting.test_report import KEY

ATTACK = '<script>alert(1)</script><img src="http://example.invalid/x">'


class Page(HTMLParser):
    def __init__(self, box):
        super().__init__()
        box.run("report", "--html", box.folder / "report.html")
        self.source = (box.folder / "report.html").read_text("utf-8")
        self.tags = set()
        self.text = ""
        self.feed(self.source)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


def test_it_has_each_steps_check_diff_and_cost(record):
    failure = check_run(False, "FAILED test_vat.py::test_rounding")
    record.hop(status="rejected", check="broken", check_after=failure, writes={"vat.py": "rate = 2\n"}, cost_usd=0.4)
    record.proved(writes={"vat.py": "rate = 21\n", '税 "率".txt': "二十一\n"}, commit="abc1234" + "0" * 33)
    text = Page(record.box).text
    for expected in ("FAILED test_vat.py::test_rounding", "-rate = 20+rate = 2\n", "-rate = 2+rate = 21", "$0.40"):
        assert expected in text
    assert '税 "率".txt +1 −0 new' in text
    assert "abc1234" in text


def test_users_text_stays_text(record):
    record.box.run("handoff", "billing", "--goal", ATTACK, "--new-goal")
    texts = {"step": ATTACK, "dropped_steps": (ATTACK,), "tried": (ATTACK,), "commit_refusal": ATTACK}
    record.proved(writes={"<img src=x>": ATTACK}, check_after=check_run(True, ATTACK, ATTACK), **texts)
    page = Page(record.box)
    assert not page.tags & {"script", "img", "link", "iframe"}
    assert f"+{ATTACK}" in page.text


@pytest.mark.parametrize(("path", "content"), [(".env", "PASSWORD=hunter2"), ("税/.env", "hunter2"), ("a.py", KEY)])
def test_credentials_are_named_and_not_shown(record, path, content):
    record.proved(writes={path: f"{content}\n", "vat.py": "rate = 21\n"}, check_after=check_run(False, KEY))
    text = Page(record.box).text
    assert f"{path} not shown: it looks like credentials" in text
    assert content not in text
    assert "+rate = 21" in text


def test_a_large_diff_is_cut_and_says_so(record):
    hop = record.proved(writes={"a.txt": "a line of text\n" * 50_000, "z.txt": "last\n"})
    page = Page(record.box)
    assert f"cut short; `continuity auto diff {hop.id}`" in page.text
    assert "z.txt" in page.text
    assert len(page.source) < 500_000


def test_checkpoints_that_are_gone_cost_only_the_diff(record):
    record.proved(spans=(["a" * 40, "b" * 40],), files=("vat.py",))
    assert "there is no diff" in Page(record.box).text


def test_the_page_replaces_no_other_kind_of_file(record):
    assert record.box.json("report", "--html", "vat.py", code=1)["reason"] == "not_a_page"
