"""What a headless session is doing, and what it has used."""

from __future__ import annotations

from dataclasses import dataclass, field

from continuity.hosts.values import target
from continuity.structs import Json
from continuity.untrusted import mapping, mappings, text, within

_LONGEST_ACTIVITY = 8192  # far beyond what is shown, so that a credential in it can still be recognised


@dataclass
class Progress:
    """A figure is None until the host has given it. Folding a record in twice changes none."""

    activity: str = ""  # its latest call or words, as the model wrote them: mask and shorten it for showing
    tokens: int | None = None  # input, cached or not, and output
    cost_usd: float | None = None
    credits: float | None = None
    scanned: int = 0  # bytes of the transcript
    _tokens: dict[str, int] = field(default_factory=dict, repr=False)
    _credits: dict[str, float] = field(default_factory=dict, repr=False)
    _sum: int = field(default=0, repr=False)

    def said(self, words: str) -> None:
        if words.strip():
            self.activity = words.strip()[:_LONGEST_ACTIVITY]

    def called(self, tool: str, arguments: Json) -> None:
        self.said(f"{tool} {target(arguments)}")

    def replied(self, record: Json) -> None:
        """An `assistant` record of Claude Code's stream, or of one like it."""
        for block in mappings(within(record, "message").get("content")):
            if block.get("type") == "tool_use":
                self.called(text(block.get("name")), mapping(block.get("input")))
            else:
                self.said(text(block.get("text")))

    def count_tokens(self, key: str, tokens: int) -> None:
        """Hosts report a request, or a turn, several times as it grows."""
        before = self._tokens.get(key, 0)
        if tokens > before:
            self._tokens[key] = tokens
            self._sum += tokens - before
            self.total_tokens(self._sum)

    def total_tokens(self, tokens: int) -> None:
        """A total of the host's own may include requests that it never showed."""
        if tokens > (self.tokens or 0):
            self.tokens = tokens

    def count_credits(self, key: str, credits: float) -> None:
        self._credits[key] = max(credits, self._credits.get(key, 0))
        self.credits = sum(self._credits.values())
