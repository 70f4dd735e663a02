# Python has these only where SQLite was built with them.
WITHOUT_SERIALIZE = """\
import _sqlite3, pathlib, sqlite3

class Connection(sqlite3.Connection):
    def __getattribute__(self, name):
        if name in ("serialize", "deserialize"):
            raise AttributeError(name)
        return super().__getattribute__(name)

    def __init__(self, *arguments, **options):
        pathlib.Path(__file__).with_name("used").touch()
        super().__init__(*arguments, **options)

_sqlite3.Connection = sqlite3.Connection = sqlite3.connect = Connection
"""


def test_a_first_handoff_needs_no_optional_part_of_sqlite(project):
    site = project.write(project.folder / "site" / "sitecustomize.py", WITHOUT_SERIALIZE).parent
    project.env["PYTHONPATH"] = str(site)
    assert not (project.root / ".git/continuity/state.db").exists()

    project.open_line("billing")

    assert (site / "used").exists()
    assert project.line("billing")["status"] == "open"
    assert len(project.rows("versions")) == 1
