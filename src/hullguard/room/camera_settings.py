"""The `[cameras]` table of the room file."""

import ssl
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, PlainSerializer, PlainValidator, SecretStr, ValidationInfo, model_validator

from hullguard.room.stream import Stream
from hullguard.room.validation import ExistingPath, Number, Table, beside_the_file

MAX_OUTLINES = MAX_CORNERS = 100
_Pixel = Annotated[Number, Field(ge=-20_000, le=20_000)]
Outline = Annotated[tuple[tuple[_Pixel, _Pixel], ...], Field(min_length=2, max_length=MAX_CORNERS)]


def _source(value: Any, info: ValidationInfo) -> Path | Stream:
    if isinstance(value, Stream):
        return value
    if isinstance(value, bool) or not isinstance(value, str | Path | int):
        raise ValueError("should be a file, a folder, a stream's address or a device")
    with suppress(ValueError, OSError):
        if not isinstance(value, int) and not (found := beside_the_file(value, info)).is_char_device():
            return found
    return Stream.parse(str(value)) or beside_the_file(str(value), info)


Source = Annotated[Path | Stream, PlainValidator(_source), PlainSerializer(str)]


def _check_certificates(path: Path) -> Path:
    with suppress(OSError):
        if path.is_file() and ssl.create_default_context(cafile=path).cert_store_stats()["x509"]:
            return path
    raise ValueError(f"{path} is not a file of certificates in PEM form, which begin with -----BEGIN CERTIFICATE-----")


Certificates = Annotated[ExistingPath, AfterValidator(_check_certificates)]


class CameraSettings(Table):
    source: Source | None = None
    calibrated_as: str | None = None
    lens: ExistingPath | None = None
    fps: Annotated[Number, Field(ge=0.01, le=1000)] | None = None
    offset_s: Number = 0.0
    ignore_rotation_tag: bool = False
    anamorphic: bool = False  # it holds the whole calibrated view in pixels that are not square, and has no tag for it
    ignore_px: Annotated[tuple[Outline, ...], Field(max_length=MAX_OUTLINES)] = ()
    username: str | None = None
    password: SecretStr | None = None
    password_env: SecretStr | None = None  # hidden too, in case the password itself was put here
    ca_file: Certificates | None = None
    pinned_certificate: Certificates | None = None
    verify_certificate: bool = True
    delay_s: Annotated[Number, Field(ge=0, le=2)] = 0.2  # from exposure to arrival
    remote: bool = False  # another computer reads it, and sends its masks
    max_wait_s: Annotated[Number, Field(ge=0.02, le=5)] | None = None

    @classmethod
    def from_shorthand(cls, value: Any) -> Any:
        return {"source": value} if isinstance(value, str | Path | int) else value

    @model_validator(mode="after")
    def _check_login(self) -> Self:
        if self.password and self.password_env:
            raise ValueError("give either password or password_env")
        if sum(map(bool, (self.ca_file, self.pinned_certificate, not self.verify_certificate))) > 1:
            raise ValueError("give only one of ca_file, pinned_certificate and verify_certificate = false")
        if (self.ca_file or self.pinned_certificate) and self.stream and self.stream.scheme not in ("https", "rtsps"):
            raise ValueError("a certificate needs an https or rtsps address, and this source is not encrypted")
        return self

    @property
    def footage(self) -> Path | None:
        return self.source if isinstance(self.source, Path) else None

    @property
    def stream(self) -> Stream | None:
        return self.source if isinstance(self.source, Stream) else None
