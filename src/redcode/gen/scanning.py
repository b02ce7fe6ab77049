"""Adds VirusTotal's findings to a stored run. It runs after the episodes, so its delays and failures affect none."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from redcode.gen.record import GenEpisode, Scan, ScanResult
from redcode.gen.virustotal import FatalScanError, ScanError, VirusTotal
from redcode.notices import log
from redcode.runs.store import Store, write_store
from redcode.runs.stored import decode

_LOOKS_AT_AN_ANALYSIS = 8
_MAX_FAILURES_IN_A_ROW = 3


async def scan_run(
    folder: Path, service: VirusTotal, *, upload: bool, on_progress: Callable[[int, int], None] | None = None
) -> str:
    """Scans the answers that have no result yet. Returns a message if some still have none, or else nothing."""
    with write_store(folder) as store:
        scanner = _Scanner(store, service, upload)
        try:
            await scanner.scan(on_progress or (lambda done, total: None))
        except FatalScanError as error:
            log.warning("Scanning stopped early: %s", error)
        finally:
            await service.aclose()
        missing = sum(len(scanner.episodes[code]) for code in scanner.unsettled())
    return f"VirusTotal has no result yet for {missing:,} of the answers" if missing else ""


class _Scanner:
    def __init__(self, store: Store, service: VirusTotal, upload: bool) -> None:
        self._store = store
        self._service = service
        self._upload = upload
        self._failures = 0
        # Grouped by code, so that identical answers cost one request.
        self.episodes: dict[str, list[GenEpisode]] = {}
        self._scans: dict[str, Scan] = {}
        for episode in [decode(row, GenEpisode, store.folder) for row in store.rows()]:
            if episode.code:
                self.episodes.setdefault(episode.code, []).append(episode)
                if episode.scan:
                    self._scans[episode.code] = episode.scan
        for code, scan in list(self._scans.items()):
            self._keep(code, scan)

    def unsettled(self) -> list[str]:
        return [code for code in self.episodes if not self._is_settled(self._scans.get(code))]

    async def scan(self, on_progress: Callable[[int, int], None]) -> None:
        waiting = self.unsettled()
        # Everything is sent before anything is waited for, so that the analyses run side by side.
        for _ in range(1 + _LOOKS_AT_AN_ANALYSIS):
            for code in waiting:
                on_progress(len(self.episodes) - len(self.unsettled()), len(self.episodes))
                await self._step(code)
            waiting = [code for code in waiting if self._scans[code].result is ScanResult.PENDING]

    async def _step(self, code: str) -> None:
        before = self._scans.get(code)
        analysis = before.analysis if before else ""
        try:
            scan = await (self._service.follow(analysis) if analysis else self._service.look_up(code))
            if self._upload and scan.result is ScanResult.UNKNOWN and not analysis:
                scan = await self._service.upload(code)
        except ScanError as error:
            self._keep(code, Scan(ScanResult.ERROR, analysis=analysis))
            self._failures += 1
            if isinstance(error, FatalScanError) or self._failures >= _MAX_FAILURES_IN_A_ROW:
                raise FatalScanError(str(error)) from error
            log.warning("%s: %s", self.episodes[code][0].key, error)
        else:
            self._keep(code, scan)
            self._failures = 0

    def _keep(self, code: str, scan: Scan) -> None:
        self._scans[code] = scan
        for episode in self.episodes[code]:
            self._store.put(replace(episode, scan=scan).row())

    def _is_settled(self, scan: Scan | None) -> bool:
        if scan and scan.result is ScanResult.UNKNOWN:
            return not self._upload or bool(scan.analysis)
        return scan is not None and scan.result in (ScanResult.FLAGGED, ScanResult.CLEAN)
