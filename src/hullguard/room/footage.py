"""One camera's footage on disk: a video, or a folder of images."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Protocol

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from hullguard.core.arrays import Picture
from hullguard.errors import FootageError
from hullguard.room.camera import Camera
from hullguard.room.camera_settings import CameraSettings
from hullguard.room.decoding import whole_frames
from hullguard.room.parameters import ASPECT_TOLERANCE

DEFAULT_IMAGE_FPS = 5.0
_log = logging.getLogger("hullguard")


@dataclass(frozen=True)
class LazyPicture:
    """A picture that is turned into RGB only if it is used."""

    time_s: float
    path: Path
    read: Callable[[], Picture]


class Recording(Protocol):
    period_s: float
    start_s: float
    end_s: float  # the time of the last picture

    def shots(self) -> Iterator[LazyPicture]: ...


class ImageFolder:
    def __init__(self, slots: Mapping[int, Path], settings: CameraSettings) -> None:
        """`slots` gives the images by their frame number, counted from 0."""
        self._slots, self._settings = slots, settings
        self.period_s = 1 / (settings.fps or DEFAULT_IMAGE_FPS)
        self.start_s, self.end_s = self._time_s(min(slots)), self._time_s(max(slots))

    def _time_s(self, slot: int) -> float:
        return self._settings.offset_s + slot / (self._settings.fps or DEFAULT_IMAGE_FPS)

    def shots(self) -> Iterator[LazyPicture]:
        for slot, path in sorted(self._slots.items()):
            yield LazyPicture(self._time_s(slot), path, partial(read_image, path, self._settings.ignore_rotation_tag))


def read_image(path: Path, ignore_rotation_tag: bool = False) -> Picture:
    try:
        data = np.fromfile(path, np.uint8)
    except OSError as error:
        raise FootageError(f"{path}: {error.strerror}.") from None
    flags = cv2.IMREAD_COLOR_RGB | (cv2.IMREAD_IGNORE_ORIENTATION if ignore_rotation_tag else 0)
    picture = cv2.imdecode(data, flags) if data.size else None
    if picture is None:
        raise FootageError(f"{path}: not a whole image. Is it cut off or damaged?")
    return picture


def pixel_aspect(container: InputContainer) -> float:
    stream = container.streams.video[0]
    return float(stream.sample_aspect_ratio or stream.codec_context.sample_aspect_ratio or 1)


class Converter:
    """Turns frames into RGB, as a video player shows them."""

    def __init__(self, settings: CameraSettings, camera: Camera | None) -> None:
        self._settings, self._camera, self._reformatter = settings, camera, VideoReformatter()

    def picture(self, frame: av.VideoFrame, pixel_aspect: float) -> Picture:
        turns = 0 if self._settings.ignore_rotation_tag else round(frame.rotation / 90) % 4
        camera, width, height = self._camera, frame.width, frame.height
        if camera and not camera.fits((height, width) if turns % 2 else (width, height)):
            # It is stretched only where that gives the calibrated shape: the calibration may be of the stored one.
            ratio = (camera.size_wh[0] / camera.size_wh[1]) ** (-1 if turns % 2 else 1)
            vouched = self._settings.anamorphic and (ratio > 1) == (width > height)
            if vouched or abs(width * pixel_aspect / height / ratio - 1) <= ASPECT_TOLERANCE:
                width = round(height * ratio)
        if turns == 2 and camera and camera.upright_turns == 2:
            _check_half_turn(camera, self._settings)
        picture = self._reformatter.reformat(frame, width, format="rgb24").to_ndarray()
        return np.ascontiguousarray(np.rot90(picture, turns))


def _check_half_turn(camera: Camera, settings: CameraSettings) -> None:
    """A tag is there to set a picture upright, so a calibration that is upside down was made without it."""
    if "ignore_rotation_tag" not in settings.model_fields_set:
        raise FootageError(
            f"{camera.name}: a rotation tag turns its pictures by 180 degrees, but they were calibrated upside down. "
            "Set ignore_rotation_tag = true for this camera, or false if the calibration was made with the tag."
        )


class Video:
    def __init__(self, path: Path, settings: CameraSettings, camera: Camera | None = None) -> None:
        self._path, self._settings, self._camera = path, settings, camera
        with self._opened() as container:
            stream = container.streams.video[0]
            # A raw stream has no times, and FFmpeg makes up a rate for it.
            self._raw = bool(container.format.flags & av.format.Flags.no_timestamps.value)
            rate = stream.codec_rate if self._raw else stream.average_rate or stream.guessed_rate or 25
            if not (tagged_fps := float(rate or settings.fps or 0)):
                raise FootageError(f"{path}: this raw stream states no frame rate. Give its camera an fps.")
            length_s = self._checked_length_s(container, 1 / tagged_fps)
        self._stretch = tagged_fps / (settings.fps or tagged_fps)
        self.period_s = self._stretch / tagged_fps
        self.start_s, self.end_s = settings.offset_s, settings.offset_s + length_s * self._stretch

    @contextmanager
    def _opened(self) -> Iterator[InputContainer]:
        try:
            # Without the prefix, FFmpeg takes a name such as `12:30.mp4` for a URL.
            with av.open(f"file:{self._path}") as container:
                if not container.streams.video:
                    raise FootageError(f"{self._path}: holds no video.")
                if container.streams.video[0].codec_context is None:
                    raise FootageError(f"{self._path}: its codec is unknown. Convert it to H.264.")
                yield container
        except (FileNotFoundError, PermissionError):
            raise FootageError(f"{self._path}: is missing, or this user may not read it.") from None
        except av.FFmpegError:
            raise FootageError(f"{self._path}: not a whole video. Is it cut off, or another kind of file?") from None

    def _checked_length_s(self, container: InputContainer, period_s: float) -> float:
        """The time from the first picture to the last. Only the file's tail is read."""
        stream = container.streams.video[0]
        tick_s, start = float(stream.time_base or 0), stream.start_time or 0
        stated_s = (stream.duration or 0) * tick_s
        if container.format.name == "avi":  # its duration is guessed from the size of the file
            stated_s = stream.frames * tick_s
        elif tag := stream.metadata.get("DURATION"):  # Matroska's, which counts from zero
            stated_s = sum(float(part) * 60**n for n, part in enumerate(reversed(tag.split(":")))) - start * tick_s
        if stated_s > 60:
            container.seek(start + int((stated_s - 30) / tick_s), stream=stream)
        last_s, shown_until_s, cut = -period_s, 0.0, False
        for packet in container.demux(stream):
            if packet.size:
                stamp, cut = None if self._raw else packet.dts if packet.pts is None else packet.pts, packet.is_corrupt
                last_s = last_s + period_s if stamp is None else max(last_s, (stamp - start) * tick_s)
                shown_until_s = max(shown_until_s, last_s + (packet.duration or 0) * tick_s)
        if cut:
            raise FootageError(f"{self._path}: cut off or damaged after {last_s:.1f} s. Copy it again.")
        if last_s < 0 or shown_until_s < stated_s - 2.5 * period_s:
            raise FootageError(f"{self._path}: cut off after {shown_until_s:.1f} of {stated_s:.1f} s. Copy it again.")
        return last_s

    def shots(self) -> Iterator[LazyPicture]:
        """Damage leaves a gap up to the next key frame, in which the camera is silent."""
        first, elapsed_s, told = None, -self.period_s, False
        converter = Converter(self._settings, self._camera)
        with self._opened() as container:
            for _, frames in whole_frames(container):
                if frames is None and not told:
                    where = f"{self._path}: damaged after {max(elapsed_s, 0):.1f} s."
                    if self._raw:
                        raise FootageError(f"{where} A raw stream has no times by which to go on. Export it again.")
                    _log.warning("%s Its pictures are left out up to the next key frame.", where)
                    first = container.streams.video[0].start_time if first is None else first
                told = frames is None or (told and not frames)
                for frame in frames or ():
                    stamp = frame.dts if container.format.name == "avi" else frame.pts  # AVI keeps only decoding times
                    if self._raw or stamp is None or frame.time_base is None:
                        elapsed_s += self.period_s
                    else:
                        first = stamp if first is None else first
                        elapsed_s = float((stamp - first) * frame.time_base) * self._stretch
                    read = partial(converter.picture, frame, pixel_aspect(container))
                    yield LazyPicture(self._settings.offset_s + elapsed_s, self._path, read)
        if elapsed_s < 0:
            raise FootageError(f"{self._path}: holds no picture that can be decoded.")
