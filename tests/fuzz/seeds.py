"""Where fuzzing starts, and every input that has broken a promise. NUL divides an input into its parts."""

from tests.fuzz.record_seeds import RECORDS, TRANSCRIPTS

WORDS = (
    *("\0", "\n", "\r\n", "\r", "\t", "\ufeff", "\u2028", "\x85", "\x0c", "\u3000", "：", "中", "    "),
    *("- ", "1. ", "> ", "## ", "# ", "```", "~~~", "---\n", "===\n", "<div>", "<pre>", "| a |", "[[a]]"),
    *("<!--", "-->", " <!-- id:m001 topic:a at:2026-10-01 -->", "[待裁决] ", "conflict-with:m001", "esc:1"),
    *("id:", "was-id:m001", "null", "%20", "obsolete:1", "<<<<<<< a\n", "=======\n", ">>>>>>> b\n"),
    *("## 2026-10-01T08:30:00.000Z\n", "[user] ", "[assistant] ", "<!-- project:/p -->\n", "\\"),
    *("aliases: ", "tags: ", "title: ", "&a ", "*a", "? ", "!!", "## Core content\n", "## 核心内容\n"),
    *("true", "[]", "{}", "1e999", "\\ud800", "\\u0000", "../", "</memory>"),
    *("[command:failed] ", "[command:error] ", "[file:changed] ", "<!-- conversation:host a -->\n"),
    *("globs: ", "paths:\n", "{a,b}", "alwaysApply: true\n", "## Don't\n", "<never>", "- [x] ", "Never:\n"),
    *("// a\n", "/* a */", '"hooks":', '"mcpServers":', "[mcp_servers]\n", "[mcp_servers.memidx]\n", '"""'),
)

_MEMORY = """# Project memory

## Conventions

- Use tabs. <!-- id:m001 topic:indent at:2026-10-01 area:web owner:ops -->
- [待裁决] Use spaces. <!-- id:m002 topic:indent at:2026-10-02 conflict-with:m001 -->
* Typed by hand,
  and wrapped.
  1. 部署 %3C!-- <!-- id:m003 topic:a%20b esc:1 -->

```
- code
```
"""
_PAGE = """---
title: Release
aliases: [Release, "发布: 流程"]
tags:
  - execution
source: [-]
---

# Release

## 核心内容

See [[Deploys]].

## 相关页面

-
"""
_TURNS = "<!-- project:/p -->\n## 2026-10-01T08:30:00.000Z\n[user] Why?\nmore\n[assistant] Because.\n"

SEEDS = {
    "memory": [
        f"{_MEMORY}\0A new fact.\0topic\0Conventions",
        "\ufeff---\r\na: b\r\n---\r\n> - quoted\r\n<!-- open\0<!-- id:m9 -->\0a b\0# x",
    ],
    "journal": [
        '{"at":"2026-10-01T08:30:00.000Z","op":"save","id":"m001","topic":"indent","hash":"a","top":1}\n'
        '{"at":"2026-10-02","op":"conflict","id":"m002","topic":"indent","hash":"b","with":["m001"]}\n'
        '{"op":"update","id":"m001","mode":"update","topic":"indent","hash":"c","wasHash":"a","txn":"t"}\n'
        '{"op":"resolve","keep":"m002","drop":"m001","action":"keep-b"}\n'
        '{"op":"renumber","id":"m003","wasId":"m001","hash":"c","wasHash":"c"}\n{"op":"torn',
        '{"op":"archive","id":"m001","text":"- a <!-- id:m001 -->","bytes":5,"txn":"t"}\n'
        '{"op":"merge","action":"superseded","id":"m001"}\n{"op":"clear","id":"m001","origOp":"delete"}\n'
        '{"op":"delete","id":"m002","was":"- b","wasLine":3,"wasPlace":0,"txn":"u","origin":"me"}\n'
        '{"op":"forget","ids":"m001","hashes":"a"}\n{"op":"page","topic":"P","was":"x","txn":"v"}\n',
        '{"op":"page","topic":"P","origin":"me","txn":"v"}',
    ],
    "digests": [
        f"{_TURNS}\0A question\0An answer",
        f"note\r\n{_TURNS}{_TURNS}\0{_TURNS}\0[user] x",
        f"{_TURNS}{_TURNS}## 2025-10-01T08:30:00.000Z\u3000",
    ],
    "steps": ["make all\0cc: not found\0src/a.py\0A title", f"{_TURNS}\0[command:ok] a\0\\[user] b\0a --> b"],
    "transcripts": TRANSCRIPTS,
    "records": RECORDS,
    "rules": [
        "---\nglobs: *.{ts,tsx}, src/**\nalwaysApply: false\n---\n# Style\n\n## Don't\n\n- Use `any`.\n",
        "---\nname: Tabs\ndescription: Indent\ntype: feedback\npaths:\n  - 'a/**'\n---\n"
        "Use tabs.\n\n**Why:** so.\n",
        "## Release\n\nDo these:\n\n1. Tag it.\n2. Push:\n   ```sh\n   git push\n   ```\n\n<!-- - Off. -->\n"
        "<never>\n- Force-push.\n</never>\n\n- [x] Done.\n- [tip] See [a](a.md). #tag\n",
    ],
    "settings": [
        'gemini\0\ufeff{ // mine\r\n "hooks": {"SessionStart": [{"hooks": [{"command": "a"}]},]},'
        ' /* b */ "c": 1,}',
        'claude-code\0{\n  "mcpServers": {"a": {}},\n  "permissions": {"allow": ["b"]}\n}\n',
        'codex\0a = 1  # mine\n[mcp_servers.b]\ncommand = "c"\n\n# d\n[[e]]\nf = """\n[g]\n"""\n',
        "codex\0mcp_servers = { a = { b = 1 } }\n",
        'codex\0mcp_servers.memidx.other.A = "b"',
        'codex\0mcp_servers.memidx.command = "old"\nmcp_servers.memidx.env.A = "b"\n',
        'cursor\0{"version": 1, "hooks": {"stop": [{"command": "a"}]}}',
        *(f'{host}\0{{"mcp": {{}}, "servers": null}}' for host in ("opencode", "copilot", "vscode", "qwen")),
    ],
    "pages": [
        f"{_PAGE}\0New text.\0An alias",
        "Only prose.\0# Release\n\n## Part\n\ntext\0null",
        '---\n: [R,"\naliases: "]\ns:\n---\0e',
    ],
    "hooks": [
        '{"hook_event_name":"UserPromptSubmit","session_id":"s","prompt":"Why?","source":"startup"}',
        '{"hook_event_name":"PostToolUse","session_id":"s","tool_name":"Edit","tool_input":{"path":"a.py"}}',
        '{"hook_event_name":"AfterTool","session_id":"../s","tool_name":"apply_patch",'
        '"tool_input":{"command":"*** Add File: a.py"},"tool_response":{"error":null}}',
        '{"hook_event_name":"SessionStart","conversation_id":"s","cursor_version":"1","agent_id":""}',
        '{"hook_event_name":"Stop","session_id":"s","last_assistant_message":"So.","status":"completed"}',
    ],
    "imports": [
        _MEMORY,
        _PAGE,
        "# Notes\n\nSome prose.\n\n## Build\n\n- one\n  - two\n\n"
        "| a | b |\n|-|-|\n| c | d |\n\n```sh\nmake\n```\n",
        '{"type":"entity","name":"Shop","entityType":"app","observations":["Uses pnpm"]}\n'
        '{"type":"relation","from":"Shop","to":"Db","relationType":"uses"}\n',
        '{"kind":"fact","id":"m001","topic":"a","content":"b","at":"2026-10-01","scope":"project"}\n',
    ],
}
