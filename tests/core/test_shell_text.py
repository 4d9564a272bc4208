import pytest

from memidx.core.shell_text import telling_lines, without_written_files

TRACEBACK = 'Traceback (most recent call last):\n  File "a.py", line 1\n    raise KeyError(name)\nKeyError: 1'
REJECTED = "! [rejected] main -> main (fetch first)\nerror: failed to push some refs"
LINT = "[lint] $ lint\n[lint] ERROR task failed\na.go:3:1: x is unused\n\tx, err := failed()\n\t^"


@pytest.mark.parametrize(
    ("output", "telling"),
    [
        ("", ""),
        (TRACEBACK, "KeyError: 1"),
        (f"To example.com:shop\n {REJECTED}\nhint: pull first", REJECTED),
        (LINT, "a.go:3:1: x is unused"),
        ("--- PASS: TestError\n--- FAIL: TestSum\nFAIL", "--- FAIL: TestSum"),
        ("\x1b[31mgh: Not Found\x1b[0m\r\n" * 3, "gh: Not Found"),
        ("working\n" * 100_000 + "fatal: no space left\ntidying up", "fatal: no space left"),
        ("On branch main\nnothing to commit", "nothing to commit"),
        ("@@ -1 +1 @@\n-raise error\n+log error\nTOKEN=abc\n  12 | error here", ""),
        ("error: " + "word " * 30 + "s" * 100, "error: " + "word " * 29 + "word…"),
    ],
    ids=range(10),
)
def test_the_telling_lines(output, telling):
    assert telling_lines(output) == telling


def test_a_file_that_a_command_writes_is_left_out_but_a_commit_message_is_not():
    command = "cat > a.py <<'EOF'\nprint(1)\nEOF\npython a.py"
    assert without_written_files(command) == "cat > a.py <<'EOF'\n…\nEOF\npython a.py"
    commit = "git commit -m \"$(cat <<'EOF'\nFix it\nEOF\n)\""
    assert without_written_files(commit) == commit
