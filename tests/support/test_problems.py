from context_agent._support.problems import Problem
from context_agent.core.state import ProgramResult
from context_agent.events import Notice


def test_a_problem_that_names_a_file_which_is_not_utf_8_can_be_written_as_json():
    problem = Problem("caf\udce9.txt is gone.", ("Restore caf\udce9.txt.",))
    result = ProgramResult(run_id="r", name="", stop_reason="fault").with_problem(problem)
    for holder in (result, Notice.of(problem)):
        assert "caf?.txt is gone. Restore caf?.txt." in holder.model_dump_json()
