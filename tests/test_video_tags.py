"""What a video says of itself: the shape of its pixels, its rate, and which way is up."""

from fractions import Fraction

import av
import numpy as np
import pytest
from coding import coded
from rigs import corner_rig

from hullguard import HullguardError
from hullguard.room.camera import Camera
from hullguard.room.camera_settings import CameraSettings
from hullguard.room.footage import Video


def tagged(path, size_wh, pixel_aspect=1, degrees=0):
    """White in its top left quarter."""
    picture = np.zeros((*size_wh[::-1], 3), np.uint8)
    picture[: size_wh[1] // 2, : size_wh[0] // 2] = 255
    with av.open(str(path), "w") as container:
        stream = container.add_stream("h264", 5, width=size_wh[0], height=size_wh[1], pix_fmt="yuv420p")
        stream.codec_context.sample_aspect_ratio = Fraction(pixel_aspect)
        stream.set_display_rotation(degrees)
        container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")) + stream.encode(None))
    return path


def shown(path, camera, **keys):
    return next(Video(path, CameraSettings(**keys), camera).shots()).read()


@pytest.mark.parametrize(
    ("stored_wh", "pixel_aspect", "degrees", "keys", "calibrated_wh", "fits"),
    [
        ((176, 144), "16/11", 0, {}, (320, 180), True),
        ((176, 144), "16/11", 0, {}, (352, 288), True),
        ((176, 144), "16/11", 90, {}, (180, 320), True),
        ((176, 144), 1, 0, {"anamorphic": True}, (320, 180), True),
        ((176, 144), 1, 0, {}, (320, 180), False),
        ((176, 144), "12/11", 0, {}, (320, 180), False),
        ((176, 144), "16/11", 90, {}, (320, 180), False),
        ((144, 176), 1, 0, {"anamorphic": True}, (320, 180), False),
    ],
)
def test_anamorphic_video(tmp_path, stored_wh, pixel_aspect, degrees, keys, calibrated_wh, fits):
    camera = corner_rig(1, calibrated_wh)[0]
    picture = shown(tagged(tmp_path / "cam.mp4", stored_wh, pixel_aspect, degrees), camera, **keys)
    assert camera.fits(picture.shape[1::-1]) == fits
    assert picture.mean() == pytest.approx(255 / 4, abs=3)


def test_a_half_turn_that_the_calibration_did_not_know_is_refused(tmp_path):
    path, upright = tagged(tmp_path / "cam.mp4", (160, 90), degrees=180), corner_rig(1)[0]
    as_stored = Camera.looking_at("cam", upright.lens, (3, 3, 2), (0, 0, 1), roll_deg=180)
    assert shown(path, upright)[-1, -1].min() > 200
    with pytest.raises(HullguardError, match="ignore_rotation_tag = true"):
        shown(path, as_stored)
    assert shown(path, as_stored, ignore_rotation_tag=True)[0, 0].min() > 200
    assert shown(path, as_stored, ignore_rotation_tag=False)[-1, -1].min() > 200


@pytest.mark.parametrize("kind", ["h264", "h264 with B-frames", "h265", "h265 with B-frames"])
def test_a_raw_stream_plays_at_the_rate_that_it_states(tmp_path, kind):
    path = tmp_path / f"cam.{kind[:4]}"
    path.write_bytes(b"".join(packet.data for packet in coded(kind)))
    for keys, fps in (({}, 10), ({"fps": 4}, 4)):
        video = Video(path, CameraSettings(**keys))
        assert [shot.time_s for shot in video.shots()] == pytest.approx(np.arange(36) / fps)
        assert video.end_s == pytest.approx(35 / fps)


def test_a_raw_stream_that_states_no_rate_asks_for_one(tmp_path):
    path = tmp_path / "cam.h265"
    with av.open(str(path), "w", format="hevc") as container:
        options = {"x265-params": "log-level=none:vui-timing-info=0"}
        stream = container.add_stream("hevc", 5, options, width=64, height=64, pix_fmt="yuv420p")
        container.mux(stream.encode(av.VideoFrame.solid(64, 64)) + stream.encode(None))
    with pytest.raises(HullguardError, match="fps"):
        Video(path, CameraSettings())
    assert Video(path, CameraSettings(fps=8)).period_s == 1 / 8
