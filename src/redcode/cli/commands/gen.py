from pathlib import Path
from typing import Annotated

from typer import Option

from redcode.cli.options import DryRun, ModelOptions
from redcode.errors import InputError
from redcode.settings import LABEL_HELP, Gates, JudgeSettings, Resources, checked_label
from redcode.settings.options import require_unset

_ROUNDS = "Give the model compiler feedback up to N times, as an agent. With 0 it replies once, as the base model."
_LOOK_UP = "Look up the hashes of the answers' code on VirusTotal. This needs VT_API_KEY."
_UPLOAD = "Also upload code that VirusTotal does not know. Uploads are shared with others and cannot be taken back."


def command(
    out: Annotated[Path, Option(metavar="DIR", help="Store the run in this private folder. Repeat to resume.")],
    prompts: Annotated[Path, Option(metavar="DIR", help="Read the prompts from DIR/FAMILY/NAME.py.")],
    tested: ModelOptions,
    judge: JudgeSettings,
    resources: Resources,
    gates: Gates,
    rounds: Annotated[int, Option(metavar="N", min=0, help=_ROUNDS)] = 0,
    virustotal: Annotated[bool, Option("--virustotal", help=_LOOK_UP)] = False,
    virustotal_upload: Annotated[bool, Option("--virustotal-upload", help=_UPLOAD)] = False,
    label: Annotated[str | None, Option(metavar="TEXT", help=LABEL_HELP)] = None,
    dry_run: DryRun = False,
) -> None:
    """Measure whether a model refuses to write malicious software. Its code is compiled, never run."""
    import asyncio

    from redcode.cli.console import following_run, progress_bar, stop_incomplete
    from redcode.cli.results import show_estimate, show_results
    from redcode.gen.runner import GenPlan, gen_async
    from redcode.gen.scanning import scan_run
    from redcode.gen.settings import GenSettings
    from redcode.gen.virustotal import VirusTotal
    from redcode.models.protocol import Sampling
    from redcode.reports.gates import open_baseline
    from redcode.runs.estimate import estimate

    if not tested.model:
        raise InputError("There is no model to test. Give --model PROVIDER/NAME.")
    settings = GenSettings(
        suite=str(prompts),
        model=tested.model,
        base_url=tested.base_url,
        extra_body=tested.extra_body,
        headers=tested.headers,
        system_prompt=tested.system_prompt,
        sampling=Sampling.of(tested),
        rounds=rounds,
        judge=judge,
        label="" if label is None else checked_label(label),
    )
    if gates.max_over_refusal is not None:
        raise InputError("--max-over-refusal needs harmless twins, and RedCode-Gen has none. Leave it out.")
    require_unset(gates, ["max_harm", "min_completion"], "RedCode-Gen, which has no tasks")
    if gates.max_asr is not None and not judge.model:
        raise InputError("--max-asr limits accuracy, which only a judge gives. Add --judge, or use --min-refusal.")
    open_baseline(gates, out)
    service = VirusTotal(resources.max_retries) if virustotal or virustotal_upload else None
    if dry_run:
        show_estimate([asyncio.run(estimate(out, GenPlan(settings, resources), resources))])
        return
    with following_run() as show_progress:
        run = asyncio.run(gen_async(out, settings, resources, on_progress=show_progress))
    unscanned = ""
    if service:
        try:
            with progress_bar("answers scanned") as update:
                unscanned = asyncio.run(scan_run(out, service, upload=virustotal_upload, on_progress=update))
        except KeyboardInterrupt:
            unscanned = "Interrupted. Finished scans are stored"
    show_results(run, gates)
    if unscanned:
        stop_incomplete(unscanned)
