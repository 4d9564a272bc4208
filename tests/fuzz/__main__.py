"""Runs each target under atheris, in a process of its own, and stops at the first broken promise."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.fuzz.seeds import SEEDS, WORDS


def fuzz(name, seconds):
    import atheris

    with atheris.instrument_imports(include=["memidx"]):
        from tests.fuzz.targets import TARGETS

        for seed in SEEDS[name]:  # most modules are imported on first use, and only here are they followed
            TARGETS[name](seed)

    work = Path(tempfile.gettempdir())
    (work / "corpus").mkdir()
    for number, seed in enumerate(SEEDS[name]):
        (work / "corpus" / str(number)).write_bytes(seed.encode())
    spelt = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in WORDS)
    (work / "words").write_text("".join(f'"{word}"\n' for word in spelt))
    options = [f"-max_total_time={seconds}", "-max_len=2500", "-timeout=20", f"-dict={work / 'words'}"]
    options += ["-verbosity=0", "-print_final_stats=1", f"-artifact_prefix=fuzz-{name}-"]
    atheris.Setup([name, str(work / "corpus"), *options], lambda x: TARGETS[name](x.decode(errors="ignore")))
    atheris.Fuzz()


def main():
    parser = argparse.ArgumentParser("python -m tests.fuzz", description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=f"{', '.join(SEEDS)}; by default, all")
    parser.add_argument("--seconds", type=int, default=120, help="for each target (default: 120)")
    parser.add_argument("--child", action="store_true", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if unknown := set(given.targets) - set(SEEDS):
        parser.error(f"no such target: {', '.join(unknown)}")
    if given.child:
        fuzz(*given.targets, given.seconds)
    for name in given.targets or SEEDS:
        print(f"fuzzing {name} for {given.seconds} s", flush=True)
        with tempfile.TemporaryDirectory() as work:
            env = os.environ | dict.fromkeys(("TMPDIR", "HOME", "MEMIDX_HOME"), work) | {"MEMIDX_LANG": "en"}
            command = [sys.executable, "-m", "tests.fuzz", name, f"--seconds={given.seconds}", "--child"]
            if subprocess.run(command, env=env).returncode:
                sys.exit(f"The input is in fuzz-{name}-*. Mend the fault, and add it to tests/fuzz/seeds.py.")


main()
