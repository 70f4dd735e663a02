"""Transcripts in each host's format, written step by step."""

import json
from datetime import UTC, datetime
from itertools import count

from continuity.audit import figures, report

START = 1_790_000_000
_ids = count()


def generated(line="billing"):
    return f"Run `continuity state --line {line}` first. The bundle is .continuity/lines/{line}.md."


def audit(*paths, line=None, max_calls=None):
    """The report as JSON, made in this process from the folder that holds the first path."""
    built = report.build(list(map(str, paths)), str(paths[0].parent), line, max_calls, lambda done, total: None)
    return figures.as_json(built)


def kinds(session):
    return [finding["kind"] for finding in session["findings"]]


class Transcript:
    def __init__(self, session="s1", cwd="/home/dev/shop", start=START):
        self.session, self.cwd, self.time, self.records, self.size = session, str(cwd), start, [], 10_000
        self.begin()

    def begin(self):
        pass

    def new_id(self):
        return f"id{next(_ids)}"

    def stamp(self):
        self.time += 1
        return datetime.fromtimestamp(self.time, UTC).strftime("%Y-%m-%dT%H:%M:%S.000Z")

    def grow(self):
        self.size += 1000
        return self.size

    def lines(self):
        return [json.dumps(record).encode() + b"\n" for record in self.records]

    def save(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"".join(self.lines()))
        return path

    def audited(self, folder, **options):
        [session] = audit(self.save(folder / f"{self.new_id()}.jsonl"), **options)["sessions"]
        return session


class Claude(Transcript):
    def add(self, kind, **fields):
        head = {"type": kind, "sessionId": self.session, "cwd": self.cwd, "uuid": self.new_id()}
        self.records.append(head | {"timestamp": self.stamp()} | fields)
        return self

    def prompt(self, text, **fields):
        return self.add("user", message={"role": "user", "content": text}, **fields)

    def hook(self, text):
        return self.add("attachment", attachment={"type": "hook_additional_context", "content": [text]})

    def block(self, block, message=None, output=10, **fields):
        usage = {"input_tokens": 5, "cache_read_input_tokens": self.grow() - 15, "output_tokens": output}
        return self.add(
            "assistant", message={"id": message or self.new_id(), "content": [block], "usage": usage}, **fields
        )

    def say(self, text, **fields):
        return self.block({"type": "text", "text": text}, **fields)

    def ask(self, tool, arguments):
        self.block({"type": "tool_use", "id": (call := self.new_id()), "name": tool, "input": arguments})
        return call

    def answer(self, call, output, failed=False):
        return self.prompt([{"type": "tool_result", "tool_use_id": call, "content": output, "is_error": failed}])

    def tool(self, tool, arguments, output="ok", failed=False):
        return self.answer(self.ask(tool, arguments), output, failed)

    def shell(self, command, output="ok", code=0):
        text = f"Exit code {code}\n{output}" if code and output else output or "(Bash completed with no output)"
        return self.tool("Bash", {"command": command, "description": self.new_id()}, text, bool(code and output))

    def compact(self):
        self.size = 10_000
        return self.add("system", subtype="compact_boundary").prompt("So far.", isCompactSummary=True)


class Codex(Transcript):
    def begin(self):
        self.total = 0
        self.add("session_meta", id=self.session, cwd=self.cwd)

    def add(self, kind, **payload):
        self.records.append({"timestamp": self.stamp(), "type": kind, "payload": payload})
        return self

    def message(self, role, text):
        return self.add("response_item", type="message", role=role, content=[{"text": text}])

    def count(self, size=None):
        size = size or self.grow()
        self.total += size
        last = {"input_tokens": size - 10, "output_tokens": 10, "total_tokens": size}
        info = {"total_token_usage": {"total_tokens": self.total}, "last_token_usage": last}
        return self.add("event_msg", type="token_count", info=info)

    def prompt(self, text):
        return self.message("user", text)

    def hook(self, text):
        return self.message("developer", text)

    def say(self, text):
        return self.message("assistant", text).count()

    def shell(self, command, output="ok", code=0):
        call, arguments = self.new_id(), json.dumps({"cmd": command})
        self.add("response_item", type="function_call", name="exec_command", arguments=arguments, call_id=call)
        output = f"Chunk ID: {call}\nWall time: 0.1 seconds\nProcess exited with code {code}\nOutput:\n{output}"
        return self.add("response_item", type="function_call_output", call_id=call, output=output).count()

    def compact(self):
        self.size = 10_000
        return self.add("compacted", message="So far.")


class Gemini(Transcript):
    def begin(self):
        self.records.append({"sessionId": self.session, "projectHash": "0", "kind": "main"})

    def add(self, kind, **fields):
        self.records.append({"id": self.new_id(), "timestamp": self.stamp(), "type": kind} | fields)
        return self

    def prompt(self, text):
        return self.add("user", content=[{"text": text}])

    def hook(self, text):
        return self.prompt(f"<hook_context>{text}</hook_context>")

    def say(self, text):
        return self.add("gemini", content=text, tokens={"input": self.grow() - 10, "output": 10, "total": self.size})

    def shell(self, command, output="ok", code=0):
        use = {"id": self.new_id(), "name": "run_shell_command", "args": {"command": command}, "status": "scheduled"}
        rows = [
            f"Output: {output or '(empty)'}",
            *[f"Exit Code: {code}"] * bool(code),
            f"Process Group PGID: {self.time}",
        ]
        done = use | {"status": "success", "result": [{"functionResponse": {"response": {"output": "\n".join(rows)}}}]}
        message = self.say("").records[-1]
        self.records += [message | {"toolCalls": [use]}, message | {"toolCalls": [done]}]
        return self

    def compact(self):
        self.size = 10_000
        return self.prompt("<state_snapshot>So far.</state_snapshot>")


class CodeBuddy(Transcript):
    def add(self, kind, data=None, **fields):
        self.time += 1
        head = {"id": self.new_id(), "timestamp": self.time * 1000, "sessionId": self.session, "cwd": self.cwd}
        self.records.append(head | {"type": kind, "providerData": data or {}} | fields)
        return self

    def usage(self):
        figures = {"prompt_tokens": self.grow() - 10, "completion_tokens": 10, "credit": 0.09}
        return {"messageId": self.new_id(), "rawUsage": figures}

    def prompt(self, text, data=None):
        return self.add("message", data, role="user", content=[{"text": text}])

    def hook(self, text):
        return self.prompt(f'<system-reminder data-role="hook">{text}</system-reminder>')

    def say(self, text):
        return self.add("message", self.usage(), role="assistant", content=[{"text": text}])

    def shell(self, command, output="ok", code=0):
        call, arguments = self.new_id(), json.dumps({"command": command})
        self.add("function_call", self.usage(), callId=call, name="Bash", arguments=arguments)
        text = f"Stdout: {output or '(empty)'}\nStderr: (empty)\nExit Code: {code}\nSignal: (none)\nWall Time: {call}s"
        return self.add("function_call_result", callId=call, output={"type": "text", "text": text})

    def compact(self):
        self.size = 10_000
        return self.prompt("So far.", {"isCompacted": True})


FORMATS = {"claude": Claude, "codex": Codex, "gemini": Gemini, "codebuddy": CodeBuddy}


def failed_hop(transcript):
    """An improvised prompt, 40 calls, and the state first on call 37."""
    transcript.prompt("Continue the billing work. " + " ".join(f"Detail {number} matters." for number in range(60)))
    for number in range(1, 41):
        transcript.shell("continuity state" if number == 37 else f"cat part{number}.py", f"text {number}")
    return transcript.say("Done.")
