"""ace-framework's own runner, with its single-pass Reflector, which is the cheaper of its two."""

from ace import ACE, Agent, Reflector, Sample, SimpleEnvironment, Skillbook, SkillManager

from .work import TASK, cases

MODEL = {"model": "openai-chat:scripted", "model_settings": {"max_tokens": 4000}}


def training(work, url):
    samples = [Sample(case.question, TASK, case.answer) for case in cases(work.rows)]
    runner = ACE.from_roles(
        agent=Agent(**MODEL),
        reflector=Reflector(**MODEL),
        skill_manager=SkillManager(**MODEL),
        environment=SimpleEnvironment(),
    )

    def run():
        for result in runner.run(samples):
            if result.error:
                raise result.error
        return len(runner.skillbook.skills())

    return run


def answering(work, url, shown=None):
    """Its Agent sends the whole skillbook. `shown` stands for a user's own, faultless retrieval."""
    agent, known = Agent(**MODEL), cases(work.bullets)

    def is_right(case):
        skillbook = Skillbook()
        for lesson in [case, *known[: shown - 1]] if shown else known:
            skillbook.add_skill(
                "context", lesson.when, keywords=[lesson.goods], insight=lesson.then
            )
        said = agent.generate(question=case.question, context=TASK, skillbook=skillbook)
        return said.final_answer == case.answer

    return lambda: sum(map(is_right, work.asked))
