"""WorkBuddy's own scheduler starts its sessions, by default with full access. Its engine's settings are CodeBuddy's."""

from continuity.hosts.codebuddy.terms import CodeBuddy


class _WorkBuddy(CodeBuddy):
    SCHEDULER_MODES = ("bypassPermissions", "fullAccess")


TERMS = _WorkBuddy()
