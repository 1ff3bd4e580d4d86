"""No picture is served but one that the camera sent, and a healthy camera loses none."""

import itertools
import threading
import time
from contextlib import ExitStack
from dataclasses import replace
from fractions import Fraction

import av
import numpy as np
import pytest
from coding import COUNT, ENCODERS, GOP, SIZE_WH, coded, mux, true_pictures
from hypothesis import given
from hypothesis import strategies as st
from streaming import NO_MEDIAMTX, free_port, has_mediamtx, mjpeg_server, reading, rtsp_relay, rtsp_server, wait_until

from hullguard import HullguardError
from hullguard.room.camera_settings import CameraSettings
from hullguard.room.footage import Video
from hullguard.room.h264 import FrameNumbers


def saved(folder, kind, packets, suffix=None):
    path = folder / f"cam.{suffix or ('mkv' if kind == 'mjpeg' else 'ts')}"
    with av.open(str(path), "w") as container:
        mux(container, kind, packets)
    return path


def played(path, kind):
    """The number of each picture, which must be a true one, and its time."""
    shots = list(Video(path, CameraSettings()).shots())
    return [true_pictures(kind).index(shot.read().tobytes()) for shot in shots], [shot.time_s for shot in shots]


@pytest.mark.parametrize("kind", ENCODERS)
def test_a_camera_that_skips_frames_loses_nothing(tmp_path, kind, caplog):
    packets = [replace(p, pts=p.pts + p.pts // 5 * 3, dts=p.dts + max(p.dts, 0) // 5 * 3) for p in coded(kind)]
    assert played(saved(tmp_path, kind, packets), kind)[0] == list(range(COUNT))
    assert not caplog.records


@pytest.mark.parametrize("kind", ENCODERS)
@pytest.mark.parametrize("cut", [False, True])
def test_a_file_is_silent_from_a_lost_or_cut_frame_to_the_next_key_frame(tmp_path, kind, cut):
    for at in (1, 5, 9, 12, 13):
        packets = list(coded(kind))
        packets[at : at + 1] = [packets[at].cut()] * cut
        numbers, times_s = played(saved(tmp_path, kind, packets), kind)
        assert numbers[-GOP:] == list(range(COUNT - GOP, COUNT))
        assert np.ptp(np.subtract(times_s, np.divide(numbers, 10))) < 1e-6


@pytest.mark.parametrize("kind", ["h264", "h265"])
def test_lost_transport_packets(tmp_path, kind, caplog):
    path = saved(tmp_path, kind, coded(kind))
    whole = path.read_bytes()
    for share in (0.05, 0.2, 0.3, 0.4):
        at = int(len(whole) * share) // 188 * 188
        path.write_bytes(whole[:at] + whole[at + 3 * 188 :])
        numbers, times_s = played(path, kind)
        assert GOP <= len(numbers) < COUNT
        assert times_s == pytest.approx(np.divide(numbers, 10))
    assert "next key frame" in caplog.text


def test_a_raw_stream_with_a_gap_is_refused_as_its_times_are_unknown(tmp_path):
    (tmp_path / "cam.h264").write_bytes(b"".join(p.data for p in coded("h264") if p.pts != 5))
    with pytest.raises(HullguardError, match=r"damaged after 0\.4 s"):
        played(tmp_path / "cam.h264", "h264")


@given(st.binary(max_size=40), st.sampled_from([b"\x67", b"\x67\x64", b"\x41"]), st.binary(max_size=40))
def test_frame_numbers_take_any_bytes_and_recover(extradata, kind, rest):
    numbers = FrameNumbers(extradata.lstrip(b"\1"))
    numbers.follows(b"\0\0\1" + kind + rest, first=True)
    assert [numbers.follows(p.data, False) for p in coded("h264")[GOP : GOP + 6] if p.pts != GOP + 3] == [1, 1, 1, 0, 1]


def numbers_of(pictures, kind):
    return [true_pictures(kind).index(picture.tobytes()) for picture in list(pictures)]


def steps(numbers):
    return set(np.diff(numbers) % COUNT)


@pytest.mark.skipif(not has_mediamtx(), reason=NO_MEDIAMTX)
@pytest.mark.parametrize("kind", ["h264", "h264 with B-frames", "h265", "mjpeg"])
def test_rtsp_through_a_relay_that_drops_and_cuts_packets(tmp_path, kind, caplog):
    port, closing = free_port(), threading.Event()

    def looped():
        for lap in itertools.count():
            for one in coded(kind):
                if closing.wait(0.01):
                    return
                yield replace(one, pts=one.pts + lap * COUNT, dts=one.dts + lap * COUNT)

    def publish():
        with av.open(f"rtsp://127.0.0.1:{port}/cam", "w", format="rtsp", options={"rtsp_transport": "tcp"}) as out:
            mux(out, kind, looped(), Fraction(1, 20))  # stamps that run ahead show no backlog on a loaded machine

    frame_ends = itertools.count(1)

    def cut_short(_, packet):
        """By more than a JPEG's last block, whose loss can't be told over RTP."""
        last = packet[1] > 127 and len(packet) > 400
        return packet[: len(packet) // 4] if last and next(frame_ends) % 19 == 0 else packet

    spoilers = [lambda _, packet: packet, lambda number, packet: None if number % 67 == 40 else packet, cut_short]
    with ExitStack() as stack:
        stack.enter_context(rtsp_server(tmp_path, port))
        publisher = threading.Thread(target=publish)
        publisher.start()
        stack.callback(publisher.join)
        stack.callback(closing.set)
        time.sleep(0.1)
        ports = [stack.enter_context(rtsp_relay(port, spoil)) for spoil in spoilers]
        seen = [stack.enter_context(reading(f"rtsp://127.0.0.1:{relay}/cam", SIZE_WH)) for relay in ports]
        wait_until(lambda: all(len(pictures) > 1.2 * COUNT for pictures in seen))
    healthy, lossy, cut = (numbers_of(pictures, kind) for pictures in seen)
    assert steps(healthy) == {1}
    assert steps(lossy) > {1} < steps(cut)
    assert "Waiting for its next key frame" in caplog.text


def test_cut_pictures_over_http():
    jpegs = itertools.cycle((p.cut() if p.pts % 6 == 3 else p).data for p in coded("mjpeg"))
    with mjpeg_server(lambda _: next(jpegs), 200) as port, reading(f"http://127.0.0.1:{port}/a", SIZE_WH) as pictures:
        wait_until(lambda: len(pictures) > COUNT)
    assert set(numbers_of(pictures, "mjpeg")) == {number for number in range(COUNT) if number % 6 != 3}
