"""A stand-in for Claude Code that fires the real hooks as processes, with payloads and a transcript like its own."""

import json
import os
import shlex
import subprocess
import sys
import uuid
from pathlib import Path

LAUNCHER = Path(__file__).resolve().parents[1] / "hooks" / "launch.py"
HOST = Path(__file__).resolve().parent / "stand_in" / "claude"


def _argv(command, path):
    """Windows has no `sh`, but a plain call of a program needs none."""
    if sys.platform != "win32":
        return ["sh", "-c", command]
    import shutil
    import unittest

    name, *arguments = shlex.split(command)
    program = shutil.which(name, path=path)
    if not program or set(command) & set("$`;&|<>*\n"):
        raise unittest.SkipTest("needs sh")
    return [program, *arguments]


class Answer:
    def __init__(self, output):
        self.raw = json.loads(output) if output else {}
        specific = self.raw.get("hookSpecificOutput", {})
        self.context = specific.get("additionalContext", "")
        self.notice = self.raw.get("systemMessage", "")
        self.refusal = specific.get("permissionDecisionReason") or self.raw.get("reason", "")

    def __bool__(self):
        return bool(self.raw)

    def __repr__(self):
        return json.dumps(self.raw, ensure_ascii=False)


class Agent:
    def __init__(self, env, cwd, *, attended=True, mode="default", pid=None, session=None, arguments=()):
        self.arguments = arguments
        self.id, self.cwd, self.mode = session or str(uuid.uuid4()), Path(cwd), mode
        self.transcript = Path(env["HOME"]) / f"{self.id}.jsonl"
        self.env = env | {
            "CLAUDE_CODE_SESSION_ID": self.id,
            "CLAUDE_CODE_SESSION_ATTENDED": str(int(attended)),
            "CLAUDE_PID": str(pid or os.getpid()),
            "CLAUDE_PROJECT_DIR": str(cwd),
            "CLAUDECODE": "1",
        }
        self.window = 1_000_000

    def payload(self, event, **fields):
        common = {"session_id": self.id, "transcript_path": str(self.transcript), "cwd": str(self.cwd)}
        model = {"model": "opus", "permission_mode": self.mode, "context_window": {"context_window_size": self.window}}
        return json.dumps(common | model | {"hook_event_name": event} | fields)

    def send(self, payload, *options):
        command = [sys.executable, "-I", "-S", "-Xutf8", *options, LAUNCHER, "claude"]
        env = self.env
        if '"hook_event_name": "Stop"' in payload and sys.platform != "win32":  # which reads its host's command line
            env = env | {"HOOK": "unset HOOK; " + shlex.join(map(str, command))}
            command = [HOST, *self.arguments]
        done = subprocess.run(command, input=payload.encode(), capture_output=True, cwd=self.cwd, env=env)
        assert done.returncode == 0
        return done

    def fire(self, event, **fields):
        return Answer(self.send(self.payload(event, **fields)).stdout)

    def start(self, source="startup"):
        return self.fire("SessionStart", source=source)

    def prompt(self, text):
        return self.fire("UserPromptSubmit", prompt=text)

    def bind(self, line):
        self.prompt(f"Run `continuity state --line {line}`.")
        return self

    def stop(self, **fields):
        return self.fire("Stop", **fields)

    def end(self):
        return self.fire("SessionEnd", reason="other")

    def record(self, record):
        with self.transcript.open("a") as file:
            file.write(json.dumps(record) + "\n")

    def reply(self, size):
        usage = {"input_tokens": 10, "cache_read_input_tokens": size - 30, "output_tokens": 20}
        self.record({"type": "assistant", "message": {"id": uuid.uuid4().hex, "model": "opus", "usage": usage}})
        return self

    def before(self, tool, arguments, call_id=None, **fields):
        call_id = call_id or uuid.uuid4().hex
        return self.fire("PreToolUse", tool_name=tool, tool_input=arguments, tool_use_id=call_id, **fields)

    def use(self, tool, arguments, effect, **fields):
        """The refusal if there is one, else what the after-hook says."""
        call = {"tool_name": tool, "tool_input": arguments, "tool_use_id": uuid.uuid4().hex}
        verdict = self.fire("PreToolUse", **call, **fields)
        response = f"PreToolUse:{tool} hook error: {verdict.refusal}" if verdict.refusal else effect()
        after = self.fire("PostToolBatch", tool_calls=[call | {"tool_response": response}], **fields)
        return verdict or after

    def write(self, path, text="changed\n", **fields):
        def effect():
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_text(text, encoding="utf-8")
            return "File written."

        target = self.cwd / path
        return self.use("Write", {"file_path": str(target), "content": text}, effect, **fields)

    def read(self, path, **fields):
        return self.use("Read", {"file_path": str(self.cwd / path)}, (self.cwd / path).read_text, **fields)

    def output(self, command):
        """What a shell command prints, or else why it was refused."""
        self.printed = ""
        return self.shell(command).refusal or self.printed

    def shell(self, command, **fields):
        def effect():
            argv = _argv(command, self.env["PATH"])
            done = subprocess.run(argv, cwd=self.cwd, env=self.env, capture_output=True, encoding="utf-8")
            self.printed = output = (done.stdout + done.stderr).strip()
            return f"Exit code {done.returncode}\n{output}" if done.returncode else output

        return self.use("Bash", {"command": command}, effect, **fields)

    def hand_off(self, line="billing", *steps, folder="lines"):
        listed = "".join(f"- {step}\n" for step in steps or ["Migrate drafts"])
        return self.write(f".continuity/{folder}/{line}.md", f"## Goal\nThe goal of {line}\n## Next\n{listed}")
