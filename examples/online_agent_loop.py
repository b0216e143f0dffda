"""Answer first, then learn: a playbook picks up a house rule that no question states.

    python examples/online_agent_loop.py --rounds 8

In this made-up shop a crate holds 14 and a tray holds 9. Only the feedback ever says so.
"""

import argparse
import asyncio
import random

from context_agent import ACE, InputError, RunPaused

HOLDS = {"crate": 14, "tray": 9}


async def main(model: str | None, rounds: int) -> None:
    ace = ACE(model, instructions="Answer the stock question with a whole number.")
    dice = random.Random(0)
    for _ in range(rounds):
        box, boxes = dice.choice(list(HOLDS)), dice.randint(2, 9)
        question, answer = f"How many apples are in {boxes} {box}s?", boxes * HOLDS[box]

        episode = await ace.run(question)
        result = await ace.learn(episode, answer, feedback=f"A {box} holds {HOLDS[box]} apples.")
        if result.error:
            raise RunPaused(result.error)
        print(f"{'right' if result.passed else 'wrong'}: {question} {episode.answer} ({answer})")

    for bullet in ace.playbook.bullets:
        print(bullet)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model", help="by default, it follows from your keys")
    parser.add_argument("--rounds", type=int, default=8)
    args = parser.parse_args()
    try:
        asyncio.run(main(args.model, args.rounds))
    except (InputError, RunPaused) as error:
        raise SystemExit(str(error)) from None
