"""Requests to a Wikibase's Action API, by Wikimedia's rules for programs."""

import importlib.metadata
import logging
import time
from typing import Any
from urllib.parse import urlsplit

import requests
import urllib3

from factlink_core.errors import FactlinkError

logger = logging.getLogger(__name__)

WIKIDATA = "wikidata.org"
_PER_MINUTE = {True: 200, False: 10}
"""What Wikimedia allows a program that names a contact, and one that does not."""
_MAXLAG = 5
_WAITS = 5, 10, 20, 40, 80, 160, 160, 160
"""The least seconds before each further try."""
_LONGEST_WAIT = 900
_BUSY_STATUSES = 429, 500, 502, 503, 504
_BUSY_CODES = "maxlag", "ratelimited", "readonly", "cirrussearch-", "internal_api_error"
"""How the codes of passing faults begin. They come with the status 200."""


class _Busy(Exception):
    """A passing fault, and the seconds that the server asks for."""

    def __init__(self, cause: str, seconds: float = 0) -> None:
        super().__init__(cause)
        self.seconds = seconds


class Api:
    """One request at a time, and only ever to the endpoint."""

    def __init__(self, endpoint: str, contact: str | None) -> None:
        self.endpoint, self.requests, self._contact = endpoint, 0, contact
        is_wikidata = f".{urlsplit(endpoint).hostname}".endswith(f".{WIKIDATA}")
        self._pause = 60 / _PER_MINUTE[bool(contact)] if is_wikidata else 0
        self._next = 0.0
        version, about = importlib.metadata.version("factlink"), contact or "no contact given"
        self._session = requests.Session()
        self._session.headers["User-Agent"] = (
            f"factlink-bot/{version} ({about}) {requests.utils.default_user_agent()}"
        )

    def close(self) -> None:
        self._session.close()

    def get(self, action: str, **parameters: str | int) -> dict[str, Any]:
        """Waits and tries again for as long as a busy server may need."""
        if not self.requests and self._pause and not self._contact:
            logger.warning(
                "Wikimedia asks programs for a contact, and allows others only %d requests a "
                "minute. Give --contact=EMAIL to go faster.",
                _PER_MINUTE[False],
            )
        query = {"action": action, **parameters, "format": "json", "maxlag": _MAXLAG}
        waits = iter(_WAITS)
        while True:
            try:
                return self._ask(query)
            except _Busy as busy:
                wait = max(busy.seconds, least := next(waits, 0))
                if not least or wait > _LONGEST_WAIT:
                    when = f"in {wait / 60:.0f} minutes" if wait > _LONGEST_WAIT else "later"
                    raise self.fault(f"it is busy ({busy})", f"Try again {when}") from busy
                logger.info("The server is busy (%s). Waiting %d seconds.", busy, wait)
                time.sleep(wait)

    def fault(self, cause: str, remedy: str = "Check --endpoint") -> FactlinkError:
        return FactlinkError(f"{self.endpoint}: {cause}. {remedy}. The answers so far are kept.")

    def _ask(self, query: dict[str, Any]) -> dict[str, Any]:
        if (early := self._next - time.monotonic()) > 0:
            time.sleep(early)
        self._next = time.monotonic() + self._pause
        try:
            reply = self._session.get(
                self.endpoint, params=query, timeout=(20, 120), allow_redirects=False
            )
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            if self.requests:
                raise _Busy("the connection broke") from error
            cause = f"it cannot be reached ({type(error).__name__})"
            raise self.fault(cause, "Check the network, and any --endpoint") from error
        self.requests += 1
        status = f"HTTP {reply.status_code}"
        if reply.status_code in _BUSY_STATUSES:
            raise _Busy(status, _retry_after(reply))
        if reply.status_code == 403:
            remedy = "Give your address as --contact"
            if self._contact:
                remedy = "Try again later, or from another network"
            raise self.fault(f"it refuses this program ({status})", remedy)
        if reply.is_redirect:
            target = reply.headers["Location"].partition("?")[0]
            raise self.fault(f"it has moved to {target!r:.200}", "Give that as --endpoint")
        try:
            reply.raise_for_status()
            error_ = (answer := reply.json()).get("error")
            code, info = (str(error_["code"]), error_.get("info", "")) if error_ else ("", "")
        except (requests.RequestException, LookupError, TypeError, AttributeError) as error:
            raise self.fault(f"its answer ({status}) is not that of a Wikibase's API") from error
        if code.startswith(_BUSY_CODES):
            raise _Busy(f"{code!r:.80}", _retry_after(reply))
        if code:
            raise self.fault(f"it refuses the request ({code!r:.80}: {info!r:.200})")
        return answer


def _retry_after(reply: requests.Response) -> float:
    """It is given in seconds, or as a date."""
    try:
        return urllib3.Retry().parse_retry_after(reply.headers.get("Retry-After", "0"))
    except urllib3.exceptions.InvalidHeader:
        return 0
