"""What all users of the page share: the models on offer and the connections."""

import hashlib
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from .._support.errors import InputError
from ..app.settings import Settings
from ..app.tracing import start_tracing
from ..connections import AvailableConnections, load_connections
from ..core.journal import MemoryJournals
from ..models.resolve import default_model
from ..store import Store
from ..store.address import url_of
from ..store.database import default_path
from .settings import PageSettings
from .workspace import OfferedModel, Workspace


@dataclass
class Site:
    offers: dict[str, OfferedModel]
    """The models that users may pick, by name. The first is the default."""
    connections: AvailableConnections
    location: str | Path
    """Where the store is. With sign-in, it is a folder that holds a store for each user."""
    _workspaces: dict[str | None, Workspace] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        settings: Settings,
        page: PageSettings,
        store: str | None,
        playbook_url: str | None = None,
    ) -> Self:
        """Raises `InputError` if there is no model, or the store cannot be used."""
        if settings.trace:
            start_tracing()
        connections = load_connections()
        first = settings.model or default_model(settings.base_url)
        common = settings.model_dump(exclude_none=True) | {"model": first}

        def offered(model: str, kept: dict[str, object]) -> OfferedModel:
            own = Settings.kept(kept, model=model)
            return OfferedModel(own, own.agent(MemoryJournals(), connections))

        offers = {model: offered(model, common) for model in (first, *page.offer)}
        if playbook_url and playbook_url != settings.base_url:
            for model, offer in offers.items():
                for_playbooks = offered(model, common | {"base_url": playbook_url})
                offers[model] = offer._replace(for_playbooks=for_playbooks)
        location = store or os.environ.get("CONTEXT_AGENT_STORE") or str(default_path())
        site = cls(offers, connections, _users_folder(location) if page.signs_in else location)
        if not page.signs_in:
            site.workspace(None)
        return site

    def workspace(self, user: str | None) -> Workspace:
        """Each signed-in user has a separate store, so no query can reach another's runs."""
        if user not in self._workspaces:
            location = self.location
            if user is not None:
                location = Path(location, f"{hashlib.sha256(user.encode()).hexdigest()[:32]}.db")
            self._workspaces[user] = Workspace(Store(location), self.offers, self.connections)
        return self._workspaces[user]

    async def close(self) -> None:
        """Stop every run, so that its progress is saved and it can be resumed."""
        for workspace in self._workspaces.values():
            await workspace.close()


def _users_folder(location: str) -> Path:
    url = url_of(location)
    if url.drivername != "sqlite":
        raise InputError(
            "With sign-in each user gets a SQLite file.", "Give {store} a file's path."
        )
    return Path(f"{url.database}-users")
