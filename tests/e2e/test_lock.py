"""The lock, on the real hosts."""

import psutil

from tests.e2e.relay import Relay
from tests.harness import Say, Shell, Write, conversations, wait_until


def test_a_holder_keeps_the_lock_while_it_lives_and_no_longer(world, model, host, repo):
    relay = Relay(world, host, repo)
    relay.open_line("billing", "STEP-a")
    relay.open_line("search", "STEP-b")
    model.script = conversations(
        [Shell("touch started; sleep 100"), Shell("sleep 100")],
        [Write(repo / "early.txt", "early\n"), Say("Refused.")],
        [Write(repo / "late.txt", "late\n"), Say("Written.")],
    )
    holder = host.start(relay.prompt("billing"), repo)
    wait_until((repo / "started").exists)
    host.run(relay.prompt("search"), repo)
    assert "held by billing" in model.conversations[1][1].new
    assert not (repo / "early.txt").exists()

    workers = psutil.Process(holder.pid).children()
    holder.kill()
    holder.wait()
    psutil.wait_procs(workers, timeout=1)
    host.run(relay.prompt("billing"), repo)
    assert "GOAL-billing" in model.conversations[2][0].text
    assert (repo / "late.txt").read_text() == "late\n"
