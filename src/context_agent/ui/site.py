"""What all users of the page share: the models on offer and the connections."""

import hashlib
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from .._support.errors import InputError
from ..app.settings import Settings
from ..cli.tracing import start_tracing
from ..connections import Found, load_connections
from ..core.journal import MemoryJournals
from ..models.resolve import default_model
from ..store import Store
from ..store.address import url_of
from ..store.database import default_path
from .settings import PageSettings
from .workspace import Desk, Offer


@dataclass
class Office:
    offers: dict[str, Offer]
    """By the model's name. The first is the default."""
    connections: Found
    location: str | Path
    """The one store; with sign-in, the folder that has one for each user."""
    _desks: dict[str | None, Desk] = field(default_factory=dict)

    @classmethod
    def of(cls, settings: Settings, page: PageSettings, store: str | None) -> Self:
        """Raises `InputError` if there is no model, or the store cannot be used."""
        if settings.trace:
            start_tracing()
        connections = load_connections()
        first = settings.model or default_model(settings.base_url)
        common = settings.model_dump(exclude_none=True) | {"model": first}
        offers = {}
        for model in (first, *page.offer):
            own = Settings.kept(common, model=model)
            offers[model] = Offer(own, own.agent(MemoryJournals(), connections))
        location = store or os.environ.get("CONTEXT_AGENT_STORE") or str(default_path())
        office = cls(offers, connections, _users_folder(location) if page.signs_in else location)
        if not page.signs_in:
            office.desk(None)
        return office

    def desk(self, user: str | None) -> Desk:
        """A signed-in user's desk has a store of its own, so no query can reach another's runs."""
        if user not in self._desks:
            location = self.location
            if user is not None:
                location = Path(location, f"{hashlib.sha256(user.encode()).hexdigest()[:32]}.db")
            self._desks[user] = Desk(Store(location), self.offers, self.connections)
        return self._desks[user]

    async def close(self) -> None:
        """Stop every run, so that each is on record as it stands."""
        for desk in self._desks.values():
            await desk.close()


def _users_folder(location: str) -> Path:
    url = url_of(location)
    if url.drivername != "sqlite":
        raise InputError("With sign-in each user gets a SQLite file. Give --store a file's path.")
    return Path(f"{url.database}-users")
