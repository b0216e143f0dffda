"""Embeddings as blobs, by the embedder's name and the digest of the text."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import sqlalchemy as sa

from .._support.errors import StoreFault
from .database import Database
from .tables import embeddings


@dataclass
class StoredVectors:
    database: Database

    def load(self, embedder: str, digests: Sequence[str]) -> dict[str, bytes]:
        query = sa.select(embeddings).where(
            embeddings.c.embedder == embedder, embeddings.c.digest.in_(digests)
        )
        rows = self.database.read(lambda connection: connection.execute(query).all())
        return {row.digest: row.vector for row in rows}

    def save(self, embedder: str, vectors: Mapping[str, bytes]) -> None:
        # In one order, so that two writers cannot each wait for a row of the other's.
        rows = [{"embedder": embedder, "digest": d, "vector": vectors[d]} for d in sorted(vectors)]
        insert = self.database.insert(embeddings)
        upsert = insert.on_conflict_do_update(
            index_elements=embeddings.primary_key, set_={"vector": insert.excluded.vector}
        )
        # They can be made again, and a store that is read-only should still answer questions.
        with suppress(StoreFault):
            self.database.write(lambda connection: connection.execute(upsert, rows))
