"""Runs unspool as another user, who may not be able to reach the checkout."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from support import needs
from support.paths import UNSPOOL
from support.product import Collector, Unspool
from support.session import Session


class User:
    """Has a directory of its own, with a copy of the product in it."""

    def __init__(self, unspool: Unspool, home: Path, name: str, groups: Sequence[str] = ()):
        needs.root()
        self.unspool = unspool
        self.home = home
        self.identity: dict[str, Any] = dict(user=name, group="nogroup", extra_groups=groups)
        for library in UNSPOOL.parent.glob("lib*.so"):
            self.own(library)
        self.product = self.own(UNSPOOL)
        shutil.chown(home, name)

    def own(self, path: Path | str) -> Path:
        """A copy that the user can reach."""
        return Path(shutil.copy(path, self.home))

    def spawn(self, *command: object, **keywords: Any) -> Collector:
        return self.unspool.spawn(*command, cwd=self.home, **self.identity, **keywords)

    def launch(self, *words: object, prefix: Sequence[object] = (), **keywords: Any) -> Collector:
        return self.spawn(*prefix, self.product, *words, **keywords)

    def collect(self, *words: object, **keywords: Any) -> Session:
        return self.launch("collect", "--type=db", *words, **keywords).finish()
