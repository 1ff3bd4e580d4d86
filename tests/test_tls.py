"""Certificates of cameras on loopback."""

import shutil
import ssl
import subprocess

import numpy as np
import pytest
from streaming import NO_MEDIAMTX, Publisher, free_port, has_mediamtx, mjpeg_server, reading, rtsp_server, wait_until

from hullguard.io.sources import reader
from hullguard.room.camera_settings import CameraSettings

pytestmark = pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
PICTURE = np.zeros((180, 320, 3), np.uint8)


@pytest.fixture(scope="module")
def pem(tmp_path_factory):
    folder = tmp_path_factory.mktemp("certificates")

    def openssl(command):
        subprocess.run(["openssl", *command.split()], cwd=folder, check=True, capture_output=True)

    signed = "-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName="
    for name, more in {
        "ca": "-subj /CN=ca",
        "good": f"-subj /CN=good {signed}IP:127.0.0.1",
        "elsewhere": f"-subj /CN=elsewhere {signed}DNS:*.example.invalid",
        "factory": "-subj /CN=camera",
        "nameless": "-subj /CN=192.0.2.1",
    }.items():
        key = f"-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout {name}.key"
        openssl(f"req -x509 {key} -out {name}.pem {more}")
    shutil.copy(folder / "good.key", folder / "expired.key")
    (folder / "index").touch()
    (folder / "ca.cnf").write_text(
        "[ca]\ndefault_ca=a\n[a]\ndatabase=index\nnew_certs_dir=.\nrand_serial=yes\nserial=serial\n"
        "copy_extensions=copy\npolicy=p\n[p]\nCN=supplied\n"
    )
    openssl("req -new -key good.key -subj /CN=old -addext subjectAltName=IP:127.0.0.1 -out old.csr")
    dates = "-startdate 200101000000Z -enddate 200102000000Z"
    openssl(f"ca -batch -config ca.cnf -md sha256 -cert ca.pem -keyfile ca.key -in old.csr -out expired.pem {dates}")
    return lambda name: folder / f"{name}.pem"


def https_camera(path):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path, path.with_suffix(".key"))
    return mjpeg_server(lambda _: PICTURE, 200, context)


def outcome(source, caplog, **keys):
    """None if pictures come, or else the log."""
    caplog.clear()
    with reading(source, **keys) as pictures:
        wait_until(lambda: pictures or any("(404)" not in line for line in caplog.messages))
    assert "s3c" not in caplog.text
    return None if pictures else caplog.text


@pytest.mark.parametrize(
    ("shown", "keys", "cause"),
    [
        ("good", {"ca_file": "ca"}, None),
        ("factory", {"pinned_certificate": "factory"}, None),
        ("elsewhere", {"pinned_certificate": "elsewhere"}, None),
        ("good", {}, "not signed by a trusted authority"),
        ("factory", {"ca_file": "ca"}, "not signed by a trusted authority"),
        ("elsewhere", {"ca_file": "ca"}, "for another host"),
        ("expired", {"ca_file": "ca"}, "out of date"),
        ("factory", {"pinned_certificate": "good"}, "not the pinned one"),
        ("elsewhere", {"pinned_certificate": "ca"}, "not the pinned one"),
        ("nameless", {"pinned_certificate": "nameless"}, "bears no host name"),
    ],
)
def test_https(pem, caplog, shown, keys, cause):
    with https_camera(pem(shown)) as port:
        log = outcome(f"https://127.0.0.1:{port}/a", caplog, **{key: pem(name) for key, name in keys.items()})
    assert cause in log if cause else log is None


def test_the_systems_authorities_are_trusted_and_the_check_can_be_waived(pem, caplog, monkeypatch):
    with https_camera(pem("good")) as port:
        assert outcome(f"https://127.0.0.1:{port}/a", caplog, verify_certificate=False) is None
        monkeypatch.setenv("SSL_CERT_FILE", str(pem("ca")))
        assert outcome(f"https://127.0.0.1:{port}/a", caplog) is None
        assert "username and password" in outcome(f"https://127.0.0.1:{port}/a", caplog, password="s3cond")


@pytest.mark.skipif(not has_mediamtx(), reason=NO_MEDIAMTX)
def test_rtsps_and_a_certificate_that_changes_after_the_first_handshake(pem, tmp_path, caplog, monkeypatch):
    port, secure = free_port(), free_port()
    tls = {"rtspEncryption": "optional", "rtspsAddress": f"127.0.0.1:{secure}"}
    tls |= {"rtspServerCert": str(pem("good")), "rtspServerKey": str(pem("good").with_suffix(".key"))}
    source = f"rtsps://127.0.0.1:{secure}/a"
    with rtsp_server(tmp_path, port, **tls), Publisher(f"rtsp://127.0.0.1:{port}/a", lambda: PICTURE, 30):
        assert outcome(source, caplog, ca_file=pem("ca")) is None
        assert outcome(source, caplog, pinned_certificate=pem("good")) is None
        assert "trusted authority" in outcome(source, caplog)
        tried = reader.tls_options
        for changed in ({"ca_file": str(pem("factory"))}, {"verifyhost": "other"}):
            monkeypatch.setattr(reader, "tls_options", lambda *given, changed=changed: tried(*given) | changed)
            assert "can't be read" in outcome(source, caplog, ca_file=pem("ca"))


def test_settings_that_would_verify_nothing_are_refused(pem):
    for keys, message in [
        ({"source": "rtsp://127.0.0.1/a", "ca_file": pem("ca")}, "not encrypted"),
        ({"ca_file": pem("ca").with_suffix(".key")}, "PEM"),
        ({"pinned_certificate": pem("good"), "verify_certificate": False}, "only one"),
    ]:
        with pytest.raises(ValueError, match=message):
            CameraSettings(**keys)
