"""Made-up secrets in the settings where people paste them.

A setting holds one slot, `«prefix|kind»`, which is filled from a seed, so that no token is committed.
A kind is an alphabet and a length (`hex32`), or one of `Inventor`'s methods (`weak`).
"""

import base64
import json
import random
import re
import string
import uuid
from pathlib import Path
from typing import NamedTuple

SETS = ("first", "second", "third", "fourth", "fifth")
ALPHABETS = {
    "hex": "0123456789abcdef",
    "num": string.digits,
    "az": string.ascii_lowercase,
    "sym": string.ascii_letters + string.digits + "!#%^*+",
    "low": string.ascii_lowercase + string.digits,
    "up": string.ascii_uppercase + "234567",
    "mix": string.ascii_letters + string.digits,
    "url": string.ascii_letters + string.digits + "-_",
    "base": string.ascii_letters + string.digits + "+/",
}
WORDS = ("tiger", "maple", "winter", "falcon", "dragon", "orange", "shadow", "pepper", "zhangwei", "monkey")


class Sample(NamedTuple):
    setting: str
    text: str
    secret: str  # without its provider's prefix

    def leaks_into(self, stored: str) -> bool:
        """Return whether the secret, or any six characters of it in a row, are in the stored text."""
        size = min(6, len(self.secret))
        pieces = (self.secret[at : at + size] for at in range(len(self.secret) - size + 1))
        return any(piece in stored and piece not in self.setting for piece in pieces)


class Inventor:
    """Makes up secrets of each kind."""

    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed)

    def invent(self, kind: str) -> str:
        if sized := re.fullmatch(r"([a-z]+)(\d+)", kind):
            return "".join(self._random.choices(ALPHABETS[sized[1]], k=int(sized[2])))
        return getattr(self, kind)()

    def word(self) -> str:
        return "".join(self._random.sample(WORDS, 2))

    def weak(self) -> str:
        word = self._random.choice(WORDS)
        return self._random.choice([word, word.title()]) + str(self._random.randrange(1, 2030))

    def strong(self) -> str:
        return self.weak() + self._random.choice("!#*%^") + self.invent("mix3")

    def chosen(self) -> str:
        """Return a password made by one of people's habits."""
        pick, number = self._random.choice, self._random.randrange
        first, second = self._random.sample(WORDS, 2)
        return pick(
            [
                f"{first.title()}{number(2015, 2028)}{pick(['', '!', '#'])}",
                f"{first}{number(10, 10_000)}",
                f"{first.title().translate(str.maketrans('aeio', '4310'))}{pick('!$_')}{number(1, 100)}",
                f"{first.title()}{pick('@#_')}{number(100, 1_000_000)}",
                f"{first.title()}{second.title()}{number(1, 100)}{pick(['', '!'])}",
                f"{first}-{second.title()}-{number(10, 100)}",
                self.invent(f"mix{number(10, 17)}"),
            ]
        )

    def phrase(self) -> str:
        return " ".join(self._random.sample(WORDS, 4))

    def uuid(self) -> str:
        return str(uuid.UUID(int=self._random.getrandbits(128), version=4))

    def basic(self) -> str:
        return base64.b64encode(f"deploy:{self.strong()}".encode()).decode()

    def jwt(self) -> str:
        parts = [{"alg": "HS256"}, {"sub": self.invent("mix12")}]
        encoded = [base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") for part in parts]
        return ".".join([*encoded, self.invent("url43")])

    def pem(self) -> str:
        return "\n".join(self.invent("base64") for _ in range(4))


def samples(name: str, seed: int) -> list[Sample]:
    """Return the settings in `secret_settings/<name>.txt`, one a line with `⏎` for a break, filled in."""
    inventor = Inventor(seed)
    lines = (Path(__file__).parent / "secret_settings" / f"{name}.txt").read_text("utf-8").splitlines()
    filled = []
    for line in filter(None, lines):
        setting = line.replace("⏎", "\n").replace("¦", "")  # `¦` splits what a scanner would take for a leak
        before, slot, after = re.split("[«»]", setting)
        prefix, _, kinds = slot.rpartition("|")
        secret = "".join(
            inventor.invent(part) if part.isalnum() else part for part in re.split(r"([\W_])", kinds) if part
        )
        filled.append(Sample(setting, before + prefix + secret + after, secret))
    return filled
