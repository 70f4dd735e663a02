"""WorkBuddy's own scheduler starts its sessions. Its engine's settings are CodeBuddy's."""

from continuity.hosts.codebuddy import terms

TERMS = terms.TERMS
