"""One event, the project that it happened in, and the reply as it builds up."""

from __future__ import annotations

from contextlib import contextmanager

from continuity import hosts
from continuity.hosts.values import SIGNATURE, Event, Reply
from continuity.ops.lock import leases
from continuity.ops.project import Project
from continuity.rules.tiers import MOST_BLOCKS
from continuity.store.rows import Automation, Session
from continuity.system import clock, process

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    # Slow texts are given as functions, and rendered once no transaction is open.
    Text = str | Callable[[], str]

_HOSTS_CAP = 9900


class Invocation:
    def __init__(self, project: Project, event: Event) -> None:
        self.project, self.event, self.host = project, event, hosts.load(event.host)
        self.now = clock.moment()
        self.context: list[Text] = []
        self.notices: list[str] = []
        self.refusal: Text = ""

    @contextmanager
    def session(self) -> Iterator[Session]:
        """The session, for a brief change. Hooks of parallel calls run at once, so it is read afresh each time."""
        db = self.project.db
        with db.transaction():
            session = db.sessions.get(self.event.session) or self._new_session()
            self._take_in(session)
            yield session
            db.sessions.put(session)
            leases.renew(self.project, session)

    def _new_session(self) -> Session:
        return Session(
            id=self.event.session,
            host=self.event.host,
            tree=self.project.store.tree,
            started=self.now["wall"],
            pulse=self.now,
            fired={},
            running={},
            watched={},
            edited={},
        )

    def _take_in(self, session: Session) -> None:
        event = self.event
        session.pulse, session.seen, session.ended = self.now, self.now["wall"], event.kind == "end"
        session.fired[event.name] = int(session.seen)
        if event.pid and (event.pid != session.pid or event.kind == "start"):
            session.pid, session.process = event.pid, process.identify(event.pid)
        if event.agent:  # its model, transcript and folder are its own
            return
        session.host, session.tree = event.host, self.project.store.tree
        session.model, session.window = event.model or session.model, event.window or session.window
        if event.transcript and event.transcript != session.transcript:
            session.transcript, session.scanned = event.transcript, 0

    def hop(self, session: Session) -> Automation | None:
        """The automation that started this session, unless a person has taken it over."""
        return (
            self.project.db.automations.get(session.automation) if session.automation and not session.attended else None
        )

    def is_unattended(self, session: Session) -> bool:
        return not session.attended and bool(session.automation or not self.host.autonomy(self.event)[0])

    def phrase(self, key: str, **values: object) -> str:
        from continuity.ops.messages.phrases import phrase

        return phrase(self.project, key, **values)

    def template(self, name: str, **values: object) -> Text:
        def render() -> str:
            from continuity.ops.messages.templates import render_or_default

            return render_or_default(self.project, name, **values)

        return render

    def tell_user(self, key: str, **values: object) -> None:
        self.notices.append(self.phrase(f"user_{key}", **values))

    def block(self, reason: Text, most: int = MOST_BLOCKS) -> bool:
        """Keeps the turn going. Some hosts obey for ever, so the count is ours, and is stored before we speak."""
        with self.session() as session:
            allowed = session.blocks < most
            session.blocks += allowed
        if allowed:
            self.refusal = reason
        return allowed

    def reply(self) -> Reply:
        if not (self.context or self.notices or self.refusal):
            return Reply()
        from continuity.text import clip, harmless

        def signed(texts: list[Text]) -> str:
            rendered = filter(None, (text if isinstance(text, str) else text() for text in texts))
            joined = "\n\n".join(text if text.startswith(SIGNATURE) else f"{SIGNATURE} {text}" for text in rendered)
            return clip(harmless(joined), _HOSTS_CAP)

        notice = harmless("\n".join(f"continuity: {notice}" for notice in self.notices))
        return Reply(context=signed(self.context), notice=notice, refuse=signed([self.refusal]))
