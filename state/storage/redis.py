"""A model in Redis. docs/storage.md has the key layout."""

import secrets
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import cast

import redis
from redis.sentinel import MasterNotFoundError

from state.errors import MissingBlob, StoreUnavailable, TmrwError
from state.storage.base import Store, Swap, WordTables
from state.storage.redis_client import connect

_STAGED_SECONDS = 600  # What a dead writer staged expires by itself.
_RECONNECT_SECONDS = 30.0  # A reader gets no error from a deposed primary, so it looks up the address again this often.
_FIELDS_PER_CALL = 2000

# A key with no expiry has become part of the model meanwhile, and must not get one.
_RENEW = """
for _, key in ipairs(KEYS) do
  if redis.call('TTL', key) >= 0 then redis.call('EXPIRE', key, ARGV[1]) end
end
"""

# KEYS: manifest, version, added blobs, removed blobs, then each staged word table with its public name.
_SWAP = """
if (redis.call('GET', KEYS[1]) or '') ~= ARGV[1] then return 0 end
local last_added = 2 + ARGV[4]
local last_removed = last_added + ARGV[5]
for i = 3, last_added do
  if redis.call('EXISTS', KEYS[i]) == 0 then return -1 end
end
for i = last_removed + 1, #KEYS, 2 do
  if redis.call('HEXISTS', KEYS[i], '') == 0 then return -1 end
end
redis.call('MSET', KEYS[1], ARGV[2], KEYS[2], ARGV[3])
for i = 3, last_added do redis.call('PERSIST', KEYS[i]) end
for i = last_added + 1, last_removed do redis.call('UNLINK', KEYS[i]) end
for i = last_removed + 1, #KEYS, 2 do
  redis.call('UNLINK', KEYS[i + 1])
  redis.call('RENAME', KEYS[i], KEYS[i + 1])
  redis.call('PERSIST', KEYS[i + 1])
  redis.call('HDEL', KEYS[i + 1], '')
end
return 1
"""


class RedisStore(Store):
    shared = True

    def __init__(self, url: str) -> None:
        target = connect(url)
        self._client, self.location, self._prefix = target.client, target.location, target.prefix
        self._staged: set[str] = set()  # Keys that this process staged, and that no swap has added yet.
        self._connected_at = self._renewed_at = time.monotonic()

    def read_manifest(self) -> bytes | None:
        with self._translated():
            return cast(bytes | None, self._client.get(self._key("manifest")))

    def read(self, name: str) -> bytes:
        with self._translated():
            blob = cast(bytes | None, self._client.get(self._blob_key(name)))
        if blob is None:
            raise MissingBlob(f"{self._blob_key(name)} is missing from {self.location}: restore it from a backup")
        return blob

    def stage(self, name: str, blob: bytes) -> None:
        with self._translated():
            self._client.set(self._blob_key(name), memoryview(blob), ex=_STAGED_SECONDS)
            self._keep_staged(self._blob_key(name))

    def discard(self, names: Iterable[str]) -> None:
        with self._translated():
            for name in names:
                self._staged.discard(self._blob_key(name))
                self._client.unlink(self._blob_key(name))

    def stage_words(self, tables: WordTables) -> dict[str, str]:
        staged = {table: f"{table}-{secrets.token_hex(8)}" for table in tables}
        with self._translated():
            for table, entries in tables.items():
                key, rest = self._blob_key(staged[table]), iter(entries)
                # The empty field makes even an empty table exist, so the swap can tell that none was lost.
                with self._client.pipeline() as together:
                    together.hset(key, "", "")
                    together.expire(key, _STAGED_SECONDS)
                    together.execute()
                while fields := dict(islice(rest, _FIELDS_PER_CALL)):
                    self._client.hset(key, mapping=fields)  # type: ignore[arg-type]
                    self._keep_staged(key)
        return staged

    def swap(self, swap: Swap) -> bool:
        keys = [self._key("manifest"), self._key("version"), *map(self._blob_key, [*swap.added, *swap.removed])]
        for table, staged in swap.words.items():
            keys += [self._blob_key(staged), self._key(table)]
        arguments = (swap.expected or b"", swap.manifest, swap.version, len(swap.added), len(swap.removed))
        with self._translated():
            outcome = self._client.eval(_SWAP, len(keys), *keys, *arguments)
        if outcome == -1:
            raise StoreUnavailable(
                f"Redis at {self.location} lost data that was just written: unless it has failed over, set noeviction"
            )
        if outcome == 1:
            self._staged.difference_update(keys)
        return outcome == 1

    def _keep_staged(self, key: str) -> None:
        """Over a slow link, the first blobs of a change would otherwise expire before the last has arrived."""
        self._staged.add(key)
        if time.monotonic() > self._renewed_at + _STAGED_SECONDS / 10:
            self._renewed_at, keys = time.monotonic(), list(self._staged)
            self._client.eval(_RENEW, len(keys), *keys, _STAGED_SECONDS)

    def _key(self, name: str) -> str:
        return f"{self._prefix}:{name}"

    def _blob_key(self, name: str) -> str:
        return self._key(f"blob:{name}")

    @contextmanager
    def _translated(self) -> Iterator[None]:
        if time.monotonic() > self._connected_at + _RECONNECT_SECONDS:
            self._connected_at = time.monotonic()
            self._client.connection_pool.disconnect(inuse_connections=False)
        try:
            yield
        except redis.AuthenticationError:
            raise TmrwError(
                f"Redis at {self.location} refused the login: check the password in the URL or in TMRW_REDIS_PASSWORD"
            ) from None
        except redis.OutOfMemoryError:
            raise StoreUnavailable(f"Redis at {self.location} is full: raise its maxmemory") from None
        except redis.ReadOnlyError:
            raise StoreUnavailable(
                f"Redis at {self.location} is a read-only replica: give an address that follows the primary, "
                "or a redis+sentinel:// URL"
            ) from None
        except MasterNotFoundError:  # Its text may hold the Sentinels' password.
            raise StoreUnavailable(
                f"no Sentinel at {self.location} names a primary: check the service's name and sentinel_password"
            ) from None
        except (redis.ConnectionError, redis.TimeoutError) as error:
            raise StoreUnavailable(
                f"cannot reach Redis at {self.location}: check that it runs there ({error})"
            ) from None
        except redis.RedisError as error:
            raise StoreUnavailable(f"Redis at {self.location} refused a command: {error}") from None
