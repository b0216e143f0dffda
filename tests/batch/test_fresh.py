"""`fresh` forgets paid results only once the new batch can begin."""

import pytest

from context_agent import InputError, Store, run_batch
from context_agent.batch.coordinator import Batch
from context_agent.batch.inputs import names_of
from context_agent.batch.request import BatchRequest


@pytest.mark.parametrize(
    "mistake", [{"sources": ["missing.txt"]}, {"connections": ["unknown"]}, {"column": "none"}]
)
async def test_a_bad_argument_deletes_nothing(make_agent, fruit, notes, server, mistake):
    agent = make_agent(store=Store("runs.db"))
    await run_batch(agent, fruit, "in", eval_only=True)
    server.calls.clear()
    with pytest.raises(InputError):
        await run_batch(agent, fruit, "in", eval_only=True, fresh=True, **mistake)
    again = await run_batch(agent, fruit, "in", eval_only=True)
    assert (again.total, server.calls) == (3, [])


async def test_a_plan_that_is_declined_deletes_nothing(make_agent, fruit, notes, server):
    agent = make_agent(store=Store("runs.db"))
    first = await run_batch(agent, fruit, "in", eval_only=True)
    request = BatchRequest(
        inputs=names_of(["in"]), program=fruit, criteria=[], eval_only=True, fresh=True
    )
    declined = await Batch(agent, request, approve=lambda plan: False).run()
    assert (declined.run_id, declined.stop_reason) == (first.run_id, "interrupted")
    assert [item.status for item in first.items()] == ["FAIL"] * 3


async def test_new_criteria_are_made_once_and_count_as_spent(make_agent, notes, server):
    agent = make_agent(store=Store("runs.db"))
    first = await run_batch(agent, "Is it good?", "in", eval_only=True)
    server.calls.clear()
    fresh = await run_batch(agent, "Is it good?", "in", eval_only=True, fresh=True)
    assert fresh.usage.calls == len(server.calls) == first.usage.calls
