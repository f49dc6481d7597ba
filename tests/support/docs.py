"""The examples in docs/, for tests that try them as they stand."""

import re

from support.paths import ROOT


def code_blocks(page: str, language: str) -> list[str]:
    text = (ROOT / "docs" / page).read_text()
    blocks = re.findall(r"^```(\w*)\n(.*?)^```$", text, re.M | re.S)
    return [code for name, code in blocks if name == language]
