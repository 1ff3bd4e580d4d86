"""Whom a camera's certificate must come from, as options for FFmpeg, which verifies each connection itself."""

import socket
import ssl
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from hullguard.errors import FootageError
from hullguard.room.camera_settings import CameraSettings
from hullguard.room.stream import Stream

_PORTS = {"https": 443, "rtsps": 322}
# By OpenSSL's X509_V_ERR codes.
_CAUSES = {
    **dict.fromkeys((9, 10), "is out of date, or this computer's clock is wrong. Renew it"),
    **dict.fromkeys((62, 64), "is for another host. Use the name that it bears, or pin it as pinned_certificate"),
}
_UNKNOWN = "is not signed by a trusted authority. Name yours as ca_file, or pin it as pinned_certificate"
_NOT_PINNED = "is not the pinned one. If the camera has a new one, replace the file of pinned_certificate"


def tls_options(stream: Stream, settings: CameraSettings, timeout_s: float) -> dict[str, str]:
    """Tries a handshake first, without the login, since FFmpeg does not say what is wrong with a certificate."""
    if not settings.verify_certificate:
        return {"tls_verify": "0"}
    pin = settings.pinned_certificate
    # PyAV's FFmpeg looks for the system's authorities only where Red Hat keeps them.
    trusted = pin or settings.ca_file or ssl.get_default_verify_paths().cafile
    options = {"tls_verify": "1"} | ({"ca_file": str(trusted)} if trusted else {})
    if stream.scheme not in _PORTS:  # it may yet be redirected to one that is encrypted
        return options
    context, address = ssl.create_default_context(cafile=trusted), urlsplit(f"//{stream.host}")
    context.set_ciphers("DEFAULT")  # Python's own choice leaves out older cameras
    context.check_hostname = not pin
    context.verify_flags = ssl.VERIFY_X509_PARTIAL_CHAIN
    try:
        with (
            socket.create_connection((address.hostname, address.port or _PORTS[stream.scheme]), timeout_s) as plain,
            context.wrap_socket(plain, server_hostname=address.hostname) as secure,
        ):
            return options | ({"verifyhost": _pinned_name(secure, pin)} if pin else {})
    except ssl.SSLCertVerificationError as error:
        cause = _CAUSES.get(error.verify_code, _NOT_PINNED if pin else _UNKNOWN)
        raise FootageError(f"its certificate {cause}") from None


def _pinned_name(secure: ssl.SSLSocket, pin: Path) -> str:
    """FFmpeg always checks the host, so it is told to expect a name that the pinned certificate bears."""
    shown = ssl.DER_cert_to_PEM_cert(secure.getpeercert(binary_form=True) or b"")
    if "".join(shown.split()) not in "".join(pin.read_text("latin-1").split()):
        raise FootageError(f"its certificate {_NOT_PINNED}")
    fields: Any = secure.getpeercert()
    names = [name for kind, name in fields.get("subjectAltName", ()) if kind in ("DNS", "IP Address")]
    names += [name for (kind, name), *_ in fields["subject"] if kind == "commonName" and name.strip("0123456789.")]
    if not names:
        raise FootageError("its certificate bears no host name, so it can't be pinned. Give the camera a new one")
    return str(names[0]).replace("*", "any")
