"""Claude Code transcripts with the make-up of real ones, from a seed.

The mix of tools and of records follows public sessions: about four and a half lines for a call, a prompt every
ten calls, one line for each content block with the whole usage, and each result written twice.
"""

import json
import random
import uuid
from datetime import UTC, datetime

_TOOLS = {"Bash": 40, "Read": 23, "Edit": 21, "Grep": 7, "TodoWrite": 6, "Write": 3}
_WORDS = """the a of to and in is for with that test file total invoice rate line item round cart price check error
return handler config now first then because should will needs passes fails change update draft stored"""
_COMMANDS = (
    "git status",
    "git diff --stat",
    "python -m pytest -q tests/test_{0}.py 2>&1 | tail -{1}",
    "grep -rn '{0}' src --include='*.py' | head -{1}",
    "git add -A && git commit -m 'Change {0}, part {1}'",
    "cd /home/dev/shop && make lint TARGET={0}",
    "ls -la src/{0}",
)


class Corpus:
    def __init__(self, seed):
        self.random = rng = random.Random(seed)
        self.words = [*_WORDS.split(), "税率"]
        self.prose = " ".join(rng.choices(self.words, k=200_000))
        rows = (
            "\t" * rng.randrange(4) + '{}_{} = {}.{}("{}", {})'.format(*rng.choices(self.words[:-1], k=6))
            for _ in range(60_000)
        )
        self.code = "\n".join(rows)
        self.image = rng.randbytes(300_000).hex()

    def write(self, path, size):
        """Writes one session of about `size` bytes. Returns its number of calls and of output tokens."""
        self.session, self.parent, self.time, self.context = self.uuid(), None, 1.79e9, 18_000
        calls = self.output = 0
        with open(path, "wb") as self.file:
            while self.file.tell() < size:
                if not calls or self.random.random() < 0.1:
                    self.turn()
                self.step()
                calls += 1
            self.reply({"type": "text", "text": self.piece(self.prose, 700)})
        return calls, self.output

    def uuid(self):
        return str(uuid.UUID(int=self.random.getrandbits(128), version=4))

    def piece(self, source, median):
        length = min(int(median * self.random.lognormvariate(0, 1)), 60_000) + 1
        start = self.random.randrange(len(source) - length)
        return source[start : start + length]

    def line(self, kind, **fields):
        self.time += self.random.random() * 6
        head = {"parentUuid": self.parent, "isSidechain": False, "userType": "external", "cwd": "/home/dev/shop"}
        head |= {"sessionId": self.session, "version": "2.1.50", "gitBranch": "main", "type": kind}
        self.parent = self.uuid()
        stamp = datetime.fromtimestamp(self.time, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        record = head | fields | {"uuid": self.parent, "timestamp": stamp}
        self.file.write(json.dumps(record, ensure_ascii=False, separators=(",", ":")).encode() + b"\n")

    def reply(self, *blocks):
        self.context += self.random.randrange(200, 1800)
        self.output += (output := self.random.randrange(30, 600))
        usage = {"input_tokens": 3, "cache_creation_input_tokens": 900, "cache_read_input_tokens": self.context}
        usage |= {"cache_creation": {"ephemeral_5m_input_tokens": 900, "ephemeral_1h_input_tokens": 0}}
        usage |= {"output_tokens": output, "service_tier": "standard"}
        message = {"model": "claude-opus-4-6", "id": f"msg_{self.uuid()[:24]}", "type": "message", "role": "assistant"}
        for block in blocks:
            body = message | {"content": [block], "stop_reason": None, "stop_sequence": None, "usage": usage}
            self.line("assistant", message=body, requestId=message["id"].replace("msg", "req"))

    def turn(self):
        if self.parent:
            self.reply({"type": "text", "text": self.piece(self.prose, 700)})
            self.line("system", subtype="turn_duration", durationMs=57_284)
        backups = {f"src/{word}.py": {"backupFileName": self.uuid(), "version": 2} for word in self.words[:6]}
        self.line("file-history-snapshot", snapshot={"trackedFileBackups": backups})
        content = self.piece(self.prose, 120)
        if self.random.random() < 0.015:
            picture = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": self.image}}
            content = [{"type": "text", "text": content}, picture]
        self.line("user", message={"role": "user", "content": content})

    def step(self):
        rng = self.random
        if self.context > 167_000:
            self.context = 25_000
            self.line("system", subtype="compact_boundary", compactMetadata={"trigger": "auto"})
            self.line("user", message={"role": "user", "content": self.piece(self.prose, 9000)}, isCompactSummary=True)
        [tool], call_id = rng.choices(list(_TOOLS), list(_TOOLS.values())), f"toolu_{self.uuid()[:24]}"
        arguments, output, again = self.tool(tool)
        blocks = []
        if rng.random() < 0.45:
            blocks.append({"type": "thinking", "thinking": self.piece(self.prose, 350), "signature": self.image[:900]})
        if rng.random() < 0.45:
            blocks.append({"type": "text", "text": self.piece(self.prose, 110)})
        self.reply(*blocks, {"type": "tool_use", "id": call_id, "name": tool, "input": arguments})
        if rng.random() < 0.5:
            self.line("progress", data={"type": "hook_progress", "hookEvent": "PostToolUse"}, toolUseID=call_id)
        if tool == "Bash" and rng.random() < 0.6:
            for _ in range(2):
                self.line("progress", data={"type": "bash_progress", "output": output[-300:], "fullOutput": output})
        failed = rng.random() < 0.03
        block = {"tool_use_id": call_id, "type": "tool_result", "content": "Exit code 1\n" * failed + output}
        self.line("user", message={"role": "user", "content": [block | {"is_error": failed}]}, toolUseResult=again)

    def tool(self, name):
        """Its arguments, its result as the model gets it, and that result again as the host keeps it."""
        rng, word = self.random, self.random.choice(self.words)
        path = f"/home/dev/shop/src/{word}.py"
        if name == "Bash":
            command, output = rng.choice(_COMMANDS).format(word, rng.randrange(5, 50)), self.piece(self.code, 500)
            return {"command": command, "description": self.piece(self.prose, 30)}, output, {"stdout": output}
        if name == "Read":
            output = self.piece(self.code, 4000)
            return {"file_path": path}, output, {"type": "text", "file": {"filePath": path, "content": output}}
        if name == "Grep":
            output = self.piece(self.code, 500) if rng.random() < 0.85 else "No matches found"
            return {"pattern": word, "path": "src", "output_mode": "content"}, output, {"content": output}
        if name == "TodoWrite":
            todos = [{"content": self.piece(self.prose, 40), "status": "pending"} for _ in range(5)]
            return {"todos": todos}, "Todos have been modified.", {"oldTodos": todos, "newTodos": todos}
        if name == "Write":
            arguments = {"file_path": path, "content": self.piece(self.code, 3000)}
            return arguments, f"File created at: {path}", arguments
        change = {"old_string": self.piece(self.code, 250), "new_string": self.piece(self.code, 400)}
        patch = [{"lines": "".join(change.values()).split("\n")}]
        again = change | {"originalFile": self.piece(self.code, 12_000), "structuredPatch": patch}
        return {"file_path": path, **change}, f"The file {path} has been updated.", again
