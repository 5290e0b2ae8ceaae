"""What a .deb says of itself: its control fields, and the links that its install script would make."""

import io
import re
import shlex
import tarfile
from dataclasses import dataclass
from email.parser import HeaderParser
from pathlib import Path


@dataclass(frozen=True)
class Control:
    text: str
    postinst: str

    def field(self, name: str) -> str:
        return str(HeaderParser().parsestr(self.text).get(name, ""))

    @property
    def alternatives(self) -> list[tuple[int, str, str]]:
        """Each link that `update-alternatives` would be given, as its priority, its path and its target."""
        found: list[tuple[int, str, str]] = []
        calls = re.findall(
            r"^\s*update-alternatives\b.*--install\s([^;&|\n]*)", self.postinst.replace("\\\n", " "), re.M
        )
        for words in (shlex.split(call) for call in calls if not set(call) & set("$`")):
            if len(words) >= 4 and re.fullmatch(r"-?\d+", words[3]):
                starts = [0, *(at + 1 for at, word in enumerate(words[:-3]) if word == "--slave")]
                found += [(int(words[3]), words[at], words[at + 2]) for at in starts]
        return found


def read_control(deb: Path) -> Control:
    with deb.open("rb") as file:
        file.seek(len("!<arch>\n"))
        for _ in ("debian-binary", "control.tar"):
            size = int(file.read(60)[48:58])
            member = file.read(size + size % 2)[:size]
    with tarfile.open(fileobj=io.BytesIO(member)) as archive:
        texts = {
            Path(each.name).name: data.read()
            for each in archive
            if each.isfile() and (data := archive.extractfile(each))
        }
    return Control(*(texts.get(name, b"").decode(errors="replace") for name in ("control", "postinst")))
