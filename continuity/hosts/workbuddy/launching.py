"""WorkBuddy's own scheduler starts its sessions. What its engine leaves behind is CodeBuddy's."""

from continuity.hosts.codebuddy import launching

arguments = launching.arguments
session_variables = launching.session_variables
progress = launching.progress
transcript_progress = launching.transcript_progress
outcome = launching.outcome
failure = launching.failure
how_to_allow = launching.how_to_allow
sandbox = launching.sandbox
