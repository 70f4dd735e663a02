"""What the pinned hosts print when their provider refuses. `tests/e2e/test_host_errors.py` holds each text to its host.

A provider's own words, which a host passes on, are made up. `…` stands for what differs from run to run.
"""

import json
import time
from typing import NamedTuple


class Failure(NamedTuple):
    host: str
    trouble: str
    status: int
    error: dict  # that the provider sends
    text: str  # that the host prints
    headers: tuple = ()
    subscriber: bool = False

    @property
    def records(self):
        """The end of the host's output, less the fields that we do not read."""
        if self.host == "claude":
            return claude_records(self.text, self.status, self.trouble)
        if self.host == "codex":
            return [{"type": "turn.failed", "error": {"message": self.text}}]
        if self.host == "gemini":
            return [{"type": "result", "status": "error", "error": {"message": self.text}}]
        details = {"code": self.error.get("code", self.status)}
        return [{"type": "result", "is_error": True, "errors": [self.text], "errors_info": [details]}]

    @property
    def output(self):
        return "\n".join(map(json.dumps, self.records))


def claude_records(text, status, trouble):
    kinds = {"billing": "billing_error", "login": "authentication_failed"}
    kind = kinds.get(trouble, "server_error" if status >= 500 else "rate_limit")
    return [
        {"type": "assistant", "error": kind, "message": {"content": [{"type": "text", "text": text}]}},
        {"type": "result", "subtype": "success", "is_error": True, "api_error_status": status, "result": text},
    ]


def claude_limit(ends):
    """A subscriber's limit, which ends at that second."""
    clock = time.strftime("%-I:%M%p", time.gmtime(ends)).lower().replace(":00", "")
    reply, result = claude_records(FIVE_HOURS.text.replace("…", f"{clock} (UTC)"), 429, "limit")
    return [reply | {"api_error_params": {"rate_limit_info": {"status": "rejected", "resetsAt": ends}}}, result]


def unified(claim, hours):
    fields = {"status": "rejected", "reset": str(int(time.time()) + hours * 3600), "representative-claim": claim}
    return tuple((f"anthropic-ratelimit-unified-{key}", value) for key, value in fields.items())


def reached(kind):
    return (("x-codex-rate-limit-reached-type", kind),)


RATE = {"type": "rate_limit_error", "message": "Slow down"}
USED_UP = {"type": "usage_limit_reached", "code": None}
FIVE_HOURS = Failure(
    "claude", "limit", 429, RATE, "You've hit your 5-hour limit · resets …", unified("five_hour", 4), True
)
API_LIMIT = Failure(
    "claude",
    "limit",
    429,
    RATE | {"message": "You have reached your usage limit."},
    "API Error: Request rejected (429) · You have reached your usage limit.",
)
OVERLOADED = Failure(
    "claude",
    "overload",
    529,
    {"type": "overloaded_error", "message": "Overloaded"},
    "API Error: 529 Overloaded. This is a server-side issue, usually temporary — try again in a moment. …",
)
NO_CREDIT = Failure(
    "claude",
    "billing",
    400,
    {"type": "invalid_request_error", "message": "Your credit balance is too low"},
    "Credit balance is too low",
)
BAD_KEY = Failure(
    "claude",
    "login",
    401,
    {"type": "authentication_error", "message": "invalid x-api-key"},
    "Invalid API key · Fix external API key",
)
FAILURES = [
    FIVE_HOURS,
    API_LIMIT,
    OVERLOADED,
    NO_CREDIT,
    BAD_KEY,
    Failure("claude", "limit", 429, RATE, "You've hit your weekly limit · resets …", unified("seven_day", 76), True),
    Failure("claude", "overload", 429, RATE, "API Error: Request rejected (429) · Slow down"),
    Failure(
        "claude",
        "overload",
        429,
        RATE,
        "API Error: Server is temporarily limiting requests (not your usage limit) · Slow down",
        subscriber=True,
    ),
    Failure("codex", "limit", 429, USED_UP, "You’ve hit your usage limit. Try again later."),
    Failure(
        "codex",
        "limit",
        429,
        USED_UP | {"plan_type": "free"},
        "You’ve hit your usage limit. Upgrade to Plus to continue using Codex (…), or try again later.",
    ),
    Failure(
        "codex", "overload", 429, {"message": "Slow down"}, "exceeded retry limit, last status: 429 Too Many Requests"
    ),
    Failure(
        "codex",
        "overload",
        500,
        {"message": "No"},
        "We’re currently experiencing high demand, which may cause temporary errors.",
    ),
    Failure("codex", "overload", 502, {"message": "No"}, "unexpected status 502 Bad Gateway: No, url: …"),
    Failure(
        "codex",
        "overload",
        503,
        {"code": "server_is_overloaded"},
        "Selected model is at capacity. Please try a different model.",
    ),
    Failure(
        "codex",
        "overload",
        200,
        {"message": "No"},
        "stream disconnected before completion: stream closed before response.completed",
    ),
    Failure(
        "codex", "", 404, {"message": "line 503 is wrong"}, "unexpected status 404 Not Found: line 503 is wrong, url: …"
    ),
    Failure(
        "codex",
        "billing",
        429,
        {"type": "insufficient_quota", "code": "insufficient_quota"},
        "Quota exceeded. Check your plan and billing details.",
    ),
    Failure(
        "codex",
        "billing",
        429,
        USED_UP,
        "Your workspace is out of credits. Add credits to continue.",
        reached("workspace_owner_credits_depleted"),
    ),
    Failure(
        "codex",
        "billing",
        429,
        USED_UP,
        "You hit your spend cap set in your workspace. Increase your spend cap to continue.",
        reached("workspace_owner_usage_limit_reached"),
    ),
    Failure(
        "codex",
        "billing",
        429,
        {"type": "usage_not_included", "code": None},
        "To use Codex with your ChatGPT plan, upgrade to Plus: https://chatgpt.com/explore/plus.",
    ),
    Failure("codex", "login", 401, {"message": "Wrong key"}, "unexpected status 401 Unauthorized: Wrong key, url: …"),
    Failure(
        "gemini",
        "overload",
        503,
        {"status": "UNAVAILABLE", "message": "This model is experiencing high demand."},
        "[API Error: This model is experiencing high demand.]",
    ),
    Failure(
        "codebuddy",
        "billing",
        429,
        {"message": "You exceeded your current quota."},
        "429 You exceeded your current quota. (…)",
    ),
    Failure("codebuddy", "overload", 429, {"message": "Rate limit reached"}, "429 Rate limit reached (…)"),
    Failure("codebuddy", "limit", 429, {"code": 14003, "message": "Too many requests."}, "429 Too many requests. (…)"),
    Failure("codebuddy", "", 400, {"message": "no such quota field"}, "400 no such quota field (…)"),
]
