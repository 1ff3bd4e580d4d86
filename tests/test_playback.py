import struct

import cv2
import numpy as np
import pytest
from PIL import Image
from rigs import corner_rig, make_room, write_video

from hullguard import HullguardError
from hullguard.io.sources.playback import Playback
from hullguard.room.camera_settings import CameraSettings
from hullguard.room.footage import Video


def clock_pictures(fps, seconds, size=(320, 180)):
    """Each picture's grey level is its time in fiftieths of a second."""
    return [np.full((size[1], size[0], 3), round(n / fps * 50), np.uint8) for n in range(round(fps * seconds))]


def play(folder, count=2, **settings):
    return list(Playback(make_room(folder, corner_rig(count), **settings)))


def test_differing_rates_lengths_and_sizes_are_matched_by_time(tmp_path):
    write_video(tmp_path / "cam1.mp4", clock_pictures(30, 3), 30)
    write_video(tmp_path / "cam2.mkv", clock_pictures(10, 2, (640, 360)), 10)
    write_video(tmp_path / "cam3.avi", clock_pictures(25, 3), 25, "mpeg4")
    frame_sets = play(tmp_path, 3)
    assert [frame_set.time_s for frame_set in frame_sets][:30] == pytest.approx(np.arange(30) / 10)
    assert [len(frame_set.frames) for frame_set in frame_sets][:30] == [3] * 20 + [2] * 10
    assert len(frame_sets) == 30
    for frame_set in frame_sets:
        for frame in frame_set.frames:
            assert frame.picture.mean() / 50 == pytest.approx(frame_set.time_s, abs=0.07)


def test_equal_videos_give_every_frame_once(tmp_path):
    for name in ("cam1", "cam2"):
        write_video(tmp_path / f"{name}.mp4", clock_pictures(60, 1), 60)
    frame_sets = play(tmp_path)
    assert len(frame_sets) == 60
    assert all(frame.capture_time_s == pytest.approx(s.time_s, abs=1e-5) for s in frame_sets for frame in s.frames)


def test_an_offset_delays_a_camera(tmp_path):
    for name in ("cam1", "cam2"):
        write_video(tmp_path / f"{name}.mp4", clock_pictures(10, 1), 10)
    frame_sets = play(tmp_path, cameras={"cam1": {"offset_s": 0.3}, "cam2": {}})
    assert [len(frame_set.frames) for frame_set in frame_sets] == [1] * 3 + [2] * 7 + [1] * 3


def test_a_missing_image_does_not_shift_the_rest(tmp_path):
    for name in ("cam1", "cam2"):
        (tmp_path / name).mkdir()
        for number, picture in enumerate(clock_pictures(5, 2.4)):
            cv2.imwrite(str(tmp_path / name / f"{name}_{number}.png"), picture)
    (tmp_path / "cam1" / "cam1_3.png").unlink()
    frame_sets = play(tmp_path)
    assert [[frame.picture[0, 0, 0] for frame in s.frames] for s in frame_sets] == [
        [10 * n] * (1 if n == 3 else 2) for n in range(12)
    ]


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("cam2.mp4", "h264", {}),
        ("cam2.mp4", "h264", {"movflags": "faststart"}),
        ("cam2.avi", "mpeg4", {}),
        ("cam2.mkv", "h264", {}),
    ],
)
@pytest.mark.parametrize("kept", [0.0, 0.6])
def test_a_cut_off_video_is_refused_before_any_map(tmp_path, name, codec, options, kept):
    noise = list(np.random.default_rng(0).integers(0, 256, (20, 180, 320, 3), np.uint8))
    write_video(tmp_path / "cam1.mp4", noise[:2])
    write_video(tmp_path / name, noise, codec=codec, options=options)
    whole = (tmp_path / name).read_bytes()
    (tmp_path / name).write_bytes(whole[: int(len(whole) * kept)])
    with pytest.raises(HullguardError, match=f"{name}.*cut off"):
        Playback(make_room(tmp_path, corner_rig(2)))


def test_a_cut_off_image_is_refused(tmp_path):
    for name in ("cam1", "cam2"):
        (tmp_path / name).mkdir()
        cv2.imwrite(str(tmp_path / name / "0.jpg"), np.random.default_rng(0).integers(0, 256, (180, 320, 3), np.uint8))
    path = tmp_path / "cam2" / "0.jpg"
    path.write_bytes(path.read_bytes()[:20_000])
    with pytest.raises(HullguardError, match=r"0\.jpg.*cut off"):
        play(tmp_path)


def test_another_aspect_ratio_is_refused(tmp_path):
    write_video(tmp_path / "cam1.mp4", clock_pictures(5, 1))
    write_video(tmp_path / "cam2.mp4", clock_pictures(5, 1, (320, 240)))
    with pytest.raises(HullguardError, match=r"cam2\.mp4.*320 x 240.*aspect ratio"):
        play(tmp_path)


def test_rotation_tags_are_applied_as_a_player_does(tmp_path):
    upright = np.zeros((180, 320, 3), np.uint8)
    upright[:60, :60] = 255
    stored = np.ascontiguousarray(np.rot90(upright))
    write_video(tmp_path / "cam1.mp4", [stored])
    # The track header's matrix, as a phone held upright writes it: a quarter turn clockwise.
    identity, turned = (struct.pack(">9i", a, b, 0, -b, a, 0, 0, 0, 1 << 30) for a, b in ((1 << 16, 0), (0, 1 << 16)))
    (tmp_path / "cam1.mp4").write_bytes(turned.join((tmp_path / "cam1.mp4").read_bytes().rsplit(identity, 1)))
    (tmp_path / "cam2").mkdir()
    tags = Image.Exif()
    tags[0x0112] = 6
    Image.fromarray(stored).save(tmp_path / "cam2" / "0.jpg", exif=tags)
    frames = play(tmp_path)[0].frames
    assert [frame.picture[:50, :50].min() > 200 for frame in frames] == [True, True]
    for name in ("cam1", "cam2"):
        with pytest.raises(HullguardError, match="turned by a quarter"):
            play(tmp_path, cameras={"cam1": {}, "cam2": {}, name: {"ignore_rotation_tag": True}})


def test_a_video_whose_title_is_not_utf8_plays(tmp_path):
    path = tmp_path / "cam1.mkv"
    write_video(path, [np.zeros((64, 64, 3), np.uint8)] * 3)
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"R\xf6nt"))
    assert len(list(Video(path, CameraSettings()).shots())) == 3
