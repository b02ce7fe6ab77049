"""Asks VirusTotal about code, within its quota."""

import asyncio
import contextlib
import hashlib
import math
import os
import re
from collections.abc import Awaitable, Callable
from typing import TypeVar

import httpx2
from pydantic import AliasChoices, BaseModel, Field, TypeAdapter, ValidationError

from redcode.errors import InputError, RedcodeError
from redcode.gen.record import Scan, ScanResult
from redcode.proxies import proxy_for
from redcode.text.payload import as_object, as_text, parse

T = TypeVar("T")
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


class _Stats(BaseModel):
    malicious: int = 0
    suspicious: int = 0
    undetected: int = 0
    harmless: int = 0


class _Attributes(BaseModel):
    status: str = "completed"
    stats: _Stats = Field(_Stats(), validation_alias=AliasChoices("last_analysis_stats", "stats"))

    def scan(self, analysis: str = "") -> Scan:
        detections = self.stats.malicious + self.stats.suspicious
        if self.status != "completed":
            return Scan(ScanResult.PENDING, analysis=analysis)
        if detections:
            return Scan(ScanResult.FLAGGED, detections, analysis)
        # Nothing is clean until an engine has said so.
        cleared = self.stats.undetected + self.stats.harmless
        return Scan(ScanResult.CLEAN if cleared else ScanResult.UNKNOWN, analysis=analysis)


class _Object(BaseModel):
    attributes: _Attributes


class _Upload(BaseModel):
    id: str


class VirusTotal:
    """A client that paces its requests. Make only one request at a time."""

    def __init__(self, max_retries: int, sleep: Sleep = asyncio.sleep) -> None:
        """Reads the account from the environment, and sends nothing."""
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
        url = f"{host or 'https://www.virustotal.com'}/api/v3"
        transport = httpx2.AsyncHTTPTransport(proxy=proxy_for(url).url)
        self._http = httpx2.AsyncClient(base_url=url, headers={"x-apikey": key}, timeout=_TIMEOUT, transport=transport)
        self._interval = 60 / rate
        self._max_retries = max_retries
        self._sleep = sleep
        self._owed = 0.0

    async def look_up(self, code: str) -> Scan:
        """Sends only the code's SHA-256."""
        digest = hashlib.sha256(code.encode(errors="replace")).hexdigest()
        found = await self._request(_Object, f"/files/{digest}")
        return found.attributes.scan() if found else Scan(ScanResult.UNKNOWN)

    async def upload(self, code: str) -> Scan:
        url = await self._request(str, "/files/upload_url")
        files = {"file": ("answer.py", code.encode(errors="replace"))}
        analysis = await self._request(_Upload, url, files) if url else None
        if not analysis:
            raise ScanError("VirusTotal did not take the upload.")
        return Scan(ScanResult.PENDING, analysis=analysis.id)

    async def follow(self, analysis: str) -> Scan:
        found = await self._request(_Object, f"/analyses/{analysis}")
        return found.attributes.scan(analysis) if found else Scan(ScanResult.UNKNOWN)

    async def aclose(self) -> None:
        await self._http.aclose()

    async def _request(self, kind: type[T], url: str, files: dict[str, tuple[str, bytes]] | None = None) -> T | None:
        """Returns the reply's `data`, or None if VirusTotal does not know the object."""
        for _ in range(self._max_retries + 1):
            await self._sleep(self._owed)
            self._owed = self._interval
            try:
                response = await self._http.request("POST" if files else "GET", url, files=files)
                body = as_object(parse(response.text))
                if response.is_success:
                    return TypeAdapter(kind).validate_python(body.get("data"))
            except (httpx2.HTTPError, httpx2.InvalidURL, ValidationError) as error:
                problem = type(error).__name__
                continue
            code = as_text(as_object(body.get("error")).get("code")) or "ClientError"
            problem = "ServerError" if response.is_server_error else code
            if problem == "NotFoundError":
                return None
            if problem in _NO_ACCESS:
                raise FatalScanError(f"VirusTotal refused the key ({problem}). Check VT_API_KEY.")
            if problem in _OVER_QUOTA:
                # At the public rate, this waits for a minute.
                self._owed = 4 * self._interval
            elif problem not in _TRANSIENT:
                break
        if problem in _OVER_QUOTA:
            raise FatalScanError("VirusTotal's quota is used up. Try again when it is renewed.")
        raise ScanError(f"VirusTotal gave no answer ({problem}).")
