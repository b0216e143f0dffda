"""`context-agent worker`: do the items of batches that Temporal hands out."""

from typing import Annotated

from .options import StoreFlag, flag, with_groups

TaskQueue = Annotated[str | None, flag("Temporal's task queue (context-agent).", "Cluster")]


@with_groups
def worker(
    storing: StoreFlag,
    temporal: Annotated[
        str,
        flag(
            "Temporal's HOST:PORT (localhost:7233).",
            "Cluster",
            metavar="ADDRESS",
            envvar="TEMPORAL_ADDRESS",
        ),
    ] = "localhost:7233",
    task_queue: TaskQueue = None,
    concurrency: Annotated[int, flag("The most items at a time (16).", "Cluster", min=1)] = 16,
    model: Annotated[str | None, flag("For a batch that names none.", "Model", "--model", "-m")] = (
        None
    ),
    base_url: Annotated[str | None, flag("An OpenAI-compatible server.", "Model")] = None,
    allow_exec: Annotated[
        bool, flag("Let batches run commands and Python here.", "Permissions", "--allow-exec")
    ] = False,
    connection: Annotated[
        list[str] | None, flag("Let batches use this connection.", "Permissions", metavar="KEY")
    ] = None,
) -> None:
    """Do the items of batches that were started with --temporal, until stopped."""
    import asyncio
    import signal
    from contextlib import suppress

    from .._support.errors import missing_extra
    from ..app.connections import Connections
    from ..app.settings import Settings
    from ..app.tracing import start_tracing
    from ..batch.request import TASK_QUEUE
    from ..core.connection import resolved
    from .display import Display
    from .flag_names import as_flag
    from .screen import say, warn

    try:
        from ..batch.cluster import Cluster
        from ..batch.worker import ItemWorker, serve
    except ImportError:
        raise missing_extra("cluster", "A worker") from None

    settings = Settings.of(model=model, base_url=base_url)
    if settings.trace:
        start_tracing()
    queue, store = task_queue or TASK_QUEUE, storing.open()
    own = settings.model_dump(include={"model", "base_url", "trace"})
    item_worker = ItemWorker(
        store, Display(), own, resolved(connection or (), Connections(warn)), allow_exec, as_flag
    )

    async def work() -> None:
        end = asyncio.Event()
        cluster = await Cluster.at(temporal, queue)
        for number in (signal.SIGINT, signal.SIGTERM):
            with suppress(NotImplementedError):  # On Windows, where Ctrl-C cancels instead.
                asyncio.get_running_loop().add_signal_handler(number, end.set)
        ready = f"Waiting for items on the queue {queue}, with the store {store.database.name}."
        await serve(cluster, item_worker, concurrency, lambda: say(ready), end)

    asyncio.run(work())
