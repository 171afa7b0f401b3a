"""A command as each shell needs it typed."""

import re
import shlex
from collections.abc import Callable, Sequence

_PLAIN_WORD = re.compile(r"[\w:\\/.-]+", re.ASCII)


def _for_cmd(word: str) -> str:
    """A percent sign goes outside the quotes, as only there can it be escaped."""
    parts = (re.sub(r"\\+$", r"\g<0>\g<0>", part) for part in word.split("%"))
    return "^%".join(f'"{part}"' for part in parts)


def _for_powershell(word: str) -> str:
    """It takes curly quotes for straight ones."""
    return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"


def _joining(quote: Callable[[str], str]) -> Callable[[Sequence[str]], str]:
    return lambda words: " ".join(word if _PLAIN_WORD.fullmatch(word) else quote(word) for word in words)


def shells_of(platform: str) -> dict[str, Callable[[Sequence[str]], str]]:
    """By each one's name, what joins words into a line for it. `platform` is as `sys.platform`."""
    if platform == "win32":
        return {"PowerShell": _joining(_for_powershell), "Command Prompt": _joining(_for_cmd)}
    return {"Terminal": shlex.join}
