"""How a pickled normalizer names its model: by place and version, with no password."""

import os
from pathlib import Path
from urllib.parse import quote, urlencode

from msgspec import Struct

from state.errors import TmrwError
from state.model import Model
from state.snapshot import Snapshot
from state.storage.manifest import Manifest
from state.urls import Url

_PACKAGE = Path(__file__).resolve().parent
_logins: dict[str, str] = {}  # The whole URLs that this process has pickled, for itself and its forks.


def is_bundled(model: Model) -> bool:
    return "://" not in model.location and Path(model.location).resolve().is_relative_to(_PACKAGE)


class Reference(Struct, frozen=True):
    location: str  # A bundled model's is relative to the package, which may lie elsewhere on another machine.
    is_bundled: bool
    has_password: bool
    version: tuple[int, float] | None  # Its number and when it was published. None for the latest.

    @classmethod
    def to(cls, model: Model, snapshot: Snapshot | None) -> Reference:
        if is_bundled(model):
            return cls(Path(model.location).resolve().relative_to(_PACKAGE).as_posix(), True, False, None)
        public = _without_password(model.location)
        if public != model.location:
            _logins[public] = model.location
        version = (snapshot.version.number, snapshot.version.published) if snapshot and snapshot.version else None
        return cls(public, False, public != model.location, version)

    def model(self) -> Model:
        if self.is_bundled:
            return Model(_PACKAGE / self.location)
        if not self.has_password:
            return Model(self.location)
        for url in (os.environ.get("TMRW_MODEL", ""), _logins.get(self.location, "")):
            if _without_password(url) == self.location:
                return Model(url)
        if os.environ.get("TMRW_REDIS_PASSWORD"):
            return Model(self.location)
        raise TmrwError(
            f"a pickled Normalizer holds no password for {self.location}: "
            "give the workers TMRW_REDIS_PASSWORD, or its whole URL in TMRW_MODEL"
        )

    def snapshot(self, model: Model) -> Snapshot:
        def read(manifest: Manifest) -> Snapshot:
            if self.version is None:
                return model.snapshot_of(manifest.current)
            for version in manifest.versions:
                if (version.number, version.published) == self.version:
                    return model.snapshot_of(version)
            raise TmrwError(
                f"{model.store.location} no longer keeps version {self.version[0]}, which this Normalizer was pickled "
                "with: load a tmrw copy of the model, which stays as it is, or load with follow=True"
            )

        return model.consistently(read)


def _without_password(location: str) -> str:
    try:
        url = Url.parse(location)
    except ValueError:
        return location  # A folder.
    public = {name: value for name, value in url.options.items() if "password" not in name}
    if not url.password and public == url.options:
        return location
    user = f"{quote(url.user, safe='')}@" if url.user else ""
    return f"{url.scheme}://{user}{url.hosts}{url.path}" + f"?{urlencode(public)}" * bool(public)
