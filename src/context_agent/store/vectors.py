"""Embeddings as blobs, by the embedder's name and the digest of the text."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import sqlalchemy as sa

from ..errors import StoreFault
from .database import Database
from .tables import embeddings


@dataclass
class StoredVectors:
    database: Database

    def load(self, embedder: str, digests: Sequence[str]) -> dict[str, bytes]:
        with self.database.reading() as connection:
            rows = connection.execute(sa.select(embeddings).where(_these(embedder, digests)))
            return {row.digest: row.vector for row in rows}

    def save(self, embedder: str, vectors: Mapping[str, bytes]) -> None:
        rows = [{"embedder": embedder, "digest": d, "vector": v} for d, v in vectors.items()]
        # They can be made again, and a store that is read-only should still answer questions.
        with suppress(StoreFault), self.database.writing() as connection:
            connection.execute(sa.delete(embeddings).where(_these(embedder, list(vectors))))
            connection.execute(sa.insert(embeddings), rows)


def _these(embedder: str, digests: Sequence[str]) -> sa.ColumnElement[bool]:
    return (embeddings.c.embedder == embedder) & embeddings.c.digest.in_(digests)
