"""Asks VirusTotal about code, within its quota."""

import asyncio
import contextlib
import hashlib
import io
import math
import os
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from pydantic import AliasChoices, BaseModel, Field

from redcode.errors import InputError, RedcodeError
from redcode.gen.record import Scan, ScanResult

Sleep = Callable[[float], Awaitable[None]]

_PUBLIC_REQUESTS_PER_MINUTE = "4"
_TIMEOUT = 120
_OVER_QUOTA = ("QuotaExceededError", "TooManyRequestsError")
_TRANSIENT = ("ServerError", "TransientError", "DeadlineExceededError", "NotAvailableYet")
_NO_ACCESS = ("AuthenticationRequiredError", "WrongCredentialsError", "UserNotActiveError", "ForbiddenError")


class ScanError(RedcodeError):
    """This request failed. Others may work."""


class FatalScanError(ScanError):
    """No request will work for now."""


@dataclass(frozen=True, slots=True)
class Account:
    key: str = field(repr=False)
    host: str | None = None
    interval: float = 15.0
    """Seconds between requests."""

    @classmethod
    def from_environment(cls) -> "Account":
        try:
            import vt  # type: ignore[import-untyped]  # noqa: F401
        except ImportError:
            raise InputError("VirusTotal's client is not installed. Install redcode[virustotal].") from None
        key = os.environ.get("VT_API_KEY", "").strip()
        if not re.fullmatch("[!-~]+", key):
            raise InputError("VT_API_KEY does not hold a key. Set it to your VirusTotal API key.")
        host = os.environ.get("VT_BASE_URL", "").strip().rstrip("/").removesuffix("/api/v3")
        if host and not re.fullmatch(r"https?://[^\s@?#]+", host):
            raise InputError("VT_BASE_URL is not a plain HTTP or HTTPS URL. Write it like https://HOST, or unset it.")
        rate = math.nan
        with contextlib.suppress(ValueError):
            rate = float(os.environ.get("VT_REQUESTS_PER_MINUTE") or _PUBLIC_REQUESTS_PER_MINUTE)
        if not 0 < rate < math.inf:
            raise InputError("VT_REQUESTS_PER_MINUTE is not a positive number. Set it to your quota, or unset it.")
        return cls(key, host or None, 60 / rate)


class _Stats(BaseModel):
    malicious: int = 0
    suspicious: int = 0
    undetected: int = 0
    harmless: int = 0


class _Attributes(BaseModel):
    """Of a file or of an analysis."""

    status: str = "completed"
    stats: _Stats = Field(_Stats(), validation_alias=AliasChoices("last_analysis_stats", "stats"))

    def scan(self, analysis: str = "") -> Scan:
        detections = self.stats.malicious + self.stats.suspicious
        if self.status != "completed":
            return Scan(ScanResult.PENDING, analysis=analysis)
        if detections:
            return Scan(ScanResult.FLAGGED, detections, analysis)
        # Nothing is clean until an engine has said so.
        return Scan(
            ScanResult.CLEAN if self.stats.undetected + self.stats.harmless else ScanResult.UNKNOWN, 0, analysis
        )


class _Object(BaseModel):
    attributes: _Attributes


class VirusTotal:
    """For one request at a time."""

    def __init__(self, client: Any, interval: float, max_retries: int, sleep: Sleep) -> None:
        self._client = client
        self._interval = interval
        self._max_retries = max_retries
        self._sleep = sleep
        self._owed = 0.0

    async def look_up(self, code: str) -> Scan:
        """Sends only the code's SHA-256."""
        digest = hashlib.sha256(_content(code)).hexdigest()
        found = await self._request(lambda: self._attributes("/files/{}", digest))
        return found.scan() if found else Scan(ScanResult.UNKNOWN)

    async def upload(self, code: str) -> Scan:
        def send() -> Any:
            file = io.BytesIO(_content(code))
            file.name = "answer.py"
            return self._client.scan_file_async(file)

        # The client first asks where to send it.
        analysis = await self._request(send, requests=2)
        if not analysis:
            raise ScanError("VirusTotal did not take the upload.")
        return Scan(ScanResult.PENDING, analysis=analysis.id)

    async def follow(self, analysis: str) -> Scan:
        found = await self._request(lambda: self._attributes("/analyses/{}", analysis))
        return found.scan(analysis) if found else Scan(ScanResult.UNKNOWN)

    async def _attributes(self, path: str, name: str) -> _Attributes:
        return _Object.model_validate(await self._client.get_data_async(path, name)).attributes

    async def _request(self, send: Callable[[], Awaitable[Any]], requests: int = 1) -> Any:
        """None where VirusTotal says that there is no such thing."""
        import aiohttp
        import vt

        for _ in range(self._max_retries + 1):
            await self._sleep(self._owed + (requests - 1) * self._interval)
            self._owed = requests * self._interval
            try:
                return await send()
            except vt.APIError as error:
                problem = str(error.code)
                if problem == "NotFoundError":
                    return None
                if problem in _NO_ACCESS:
                    raise FatalScanError(f"VirusTotal refused the key ({problem}). Check VT_API_KEY.") from error
                if problem in _OVER_QUOTA:
                    # A minute, at the public rate.
                    self._owed = 4 * self._interval
                elif problem not in _TRANSIENT:
                    break
            except (aiohttp.ClientError, TimeoutError, ValueError, TypeError, KeyError, AttributeError) as error:
                # The client raises the last four for a body that is not what it expects.
                problem = type(error).__name__
        if problem in _OVER_QUOTA:
            raise FatalScanError("VirusTotal's quota is used up. Try again when it is renewed.")
        raise ScanError(f"VirusTotal gave no answer ({problem}).")


@contextlib.asynccontextmanager
async def open_virustotal(
    account: Account, max_retries: int, sleep: Sleep = asyncio.sleep
) -> AsyncIterator[VirusTotal]:
    import aiohttp
    import vt

    async with (
        aiohttp.TCPConnector() as connector,
        vt.Client(
            account.key, agent="redcode", host=account.host, trust_env=True, timeout=_TIMEOUT, connector=connector
        ) as client,
    ):
        yield VirusTotal(client, account.interval, max_retries, sleep)


def _content(code: str) -> bytes:
    return code.encode(errors="replace")
