GOAL = "Invoices round VAT per item"
STEPS = ["Round in vat.total", "Migrate stored drafts", "Port the CSV exporter", "Update the manual"]
CONSTRAINTS = ["Never touch the ledger schema.", "Keep the public API stable."]
CHECK = "test -f vat.py"
FILE = ".continuity/lines/billing.md"


def bundle(steps=STEPS, *, goal=GOAL, constraints=CONSTRAINTS, check=CHECK, done=(), dropped=()):
    text = f"---\nverify: '{check}'\n---\n## Goal\n{goal}\n"
    for heading, items in {"Constraints": constraints, "Next": steps, "Done": done, "Dropped": dropped}.items():
        if items or heading in ("Constraints", "Next"):
            text += f"\n## {heading}\n" + "".join(f"- {item}\n" for item in items)
    return text


BUNDLE = bundle()


def in_force(box, name="billing", **options):
    [line] = box.json("state", "--line", name, **options)["lines"]
    return line


def notes(box, name="billing", **options):
    return [note["text"] for note in box.json("note", "list", name, **options)]


def run_chain(box, behaviour, script="", **options):
    """Returns the steps that its hops were given."""
    box.stub_host(behaviour)
    box.write(box.home / "script", script)
    box.run("auto", "add", "billing", "--until-done", **options)
    box.settled()
    return [entry["step"] for entry in box.journal("given")]
