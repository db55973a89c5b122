"""Tokens for Kafka's OAUTHBEARER login: from a file that something else keeps fresh, or from a token endpoint."""

import base64
import json
import ssl
import threading
import time
import urllib.request
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import quote_plus, urlencode

from kafka.net.sasl.oauth import AbstractTokenProvider

from state.errors import TmrwError

OPTIONS = ("oauth_token_file", "oauth_token_url", "oauth_scope", "oauth_extensions")
_USED_SHARE = 0.75  # Of a token's lifetime.


class Tokens(AbstractTokenProvider):
    """The client asks for a token at each login, and logs in again before the broker's session ends."""

    def __init__(self, options: dict[str, str], client: str, secret: str, allows_cleartext: bool) -> None:
        self._file, self._url, self._scope, self._extensions = (options.get(name, "") for name in OPTIONS)
        if bool(self._file) == bool(self._url) or (self._url and not client):
            raise TmrwError(
                "OAUTHBEARER needs either oauth_token_file, or oauth_token_url with CLIENT_ID:SECRET@ before the host"
            )
        if self._url and not self._url.startswith(("https://", "http://") if allows_cleartext else "https://"):
            raise TmrwError("oauth_token_url must begin with https://, since the secret is sent there")
        self._login = base64.b64encode(f"{quote_plus(client)}:{quote_plus(secret)}".encode()).decode()
        self._token, self._good_until, self._fetching = "", 0.0, threading.Lock()

    def token(self) -> str:
        if self._file:
            try:
                return Path(self._file).read_text(errors="replace").strip()
            except OSError as error:
                raise TmrwError(f"cannot read the token in {self._file}: {error.strerror}") from None
        with self._fetching:
            if time.monotonic() >= self._good_until:
                self._fetch()
            return self._token

    def extensions(self) -> dict[str, str]:
        return dict(pair.partition("=")[::2] for pair in self._extensions.split(",") if pair)

    def _fetch(self) -> None:
        """The client credentials grant (RFC 6749, section 4.4)."""
        form = {"grant_type": "client_credentials"} | ({"scope": self._scope} if self._scope else {})
        try:
            request = urllib.request.Request(self._url, urlencode(form).encode())
            request.add_unredirected_header("Authorization", f"Basic {self._login}")
            # The default opener would keep the trusted certificates as they were at its first use.
            with urllib.request.urlopen(request, timeout=5, context=ssl.create_default_context()) as response:
                answer = json.load(response)
            self._token = answer["access_token"]
            self._good_until = time.monotonic() + _USED_SHARE * float(answer.get("expires_in", 60))
        except HTTPError as error:
            raise TmrwError(f"oauth_token_url answered HTTP {error.code}: check the client's id and secret") from None
        except (OSError, HTTPException) as error:
            raise TmrwError(f"cannot reach oauth_token_url: {getattr(error, 'reason', error)}") from None
        except ValueError, LookupError, TypeError:
            raise TmrwError("oauth_token_url gave no access_token: check that it is the token endpoint") from None
