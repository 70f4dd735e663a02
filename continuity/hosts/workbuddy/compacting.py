"""When WorkBuddy compacts: as its engine does, with the app's own folder."""

from __future__ import annotations

from continuity.hosts import workbuddy
from continuity.hosts.codebuddy import compacting as engine
from continuity.hosts.compacting import Situation


def live_files(situation: Situation) -> list[str]:
    return engine.files_of(situation, workbuddy.user_folder())


def compacts_at(situation: Situation) -> int:
    return engine.size_for(situation, workbuddy.user_folder(), takes_budgets=False)
