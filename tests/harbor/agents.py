"""Runs inside Harbor's Python: a scripted agent, and Harbor's command line beside a scripted model."""

import json
import os
import sys
from pathlib import Path

from harbor.agents.nop import NopAgent


class Scripted(NopAgent):
    """Runs the commands that the file in SCRIPTS gives for the task, and saves what they printed."""

    async def run(self, instruction, environment, context):
        commands = json.loads(Path(os.environ["SCRIPTS"]).read_text())[environment.environment_name]
        results = [(await environment.exec(each)).model_dump() for each in commands]
        (self.logs_dir / "results.json").write_text(json.dumps(results))


if __name__ == "__main__":
    from harbor.cli.main import app

    from tests.support.model_server import ModelServer, Say

    def script(request):
        typed = json.loads(os.environ["TYPED"])[request.turn :][:1]
        commands = [{"keystrokes": f"{each}\n", "duration": 2} for each in typed]
        return Say(json.dumps({"analysis": "", "plan": "", "commands": commands, "task_complete": not typed}))

    with ModelServer(script) as server:
        sys.argv += ["--model", "openai/scripted", "--agent-kwarg", f"api_base={server.base_url('openai')}"]
        app()
