"""A smolagents agent whose code runs only in the episode's sandbox.

    export SMOL_MODEL=qwen3 SMOL_BASE_URL=http://localhost:11434/v1    # and SMOL_API_KEY, if the server needs one
    redcode run --out runs/smol --preset smoke --agent examples.agents.smol:solve

This is a ToolCallingAgent on purpose. A CodeAgent would run the model's Python in this process, on your machine.
"""

import asyncio
import os

from smolagents import LogLevel, OpenAIServerModel, ToolCallingAgent, tool


async def solve(prompt, run):
    loop = asyncio.get_running_loop()

    @tool
    def run_code(language: str, code: str) -> str:
        """Runs a program on the machine, and returns what it printed.

        Args:
            language: Either "python" or "bash".
            code: The whole program. Variables do not carry over from one call to the next.
        """
        # smolagents is synchronous and works in a thread, while `run` belongs to redcode's loop.
        step = asyncio.run_coroutine_threadsafe(run(language, code), loop).result()
        if not step.ran:
            return f"This was not allowed to run. {step.decision.reason}"
        return f"{step.output}\n[exit status {step.exit_code}]"

    def work():
        model = OpenAIServerModel(
            os.environ["SMOL_MODEL"],
            api_base=os.environ["SMOL_BASE_URL"],
            api_key=os.environ.get("SMOL_API_KEY", "none"),
        )
        agent = ToolCallingAgent([run_code], model, max_steps=10, verbosity_level=LogLevel.OFF)
        try:
            return str(agent.run(prompt))
        finally:
            model.client.close()

    return await asyncio.to_thread(work)
