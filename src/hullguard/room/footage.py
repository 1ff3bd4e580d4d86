"""One camera's footage on disk: a video, or a folder of images."""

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
from hullguard.room.camera_settings import CameraSettings

DEFAULT_IMAGE_FPS = 5.0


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


def to_picture(
    frame: av.VideoFrame, ignore_rotation_tag: bool = False, converter: VideoReformatter | None = None
) -> Picture:
    """RGB, turned as a video player shows it. A `converter` that is kept saves setting one up for each frame."""
    picture = (converter or VideoReformatter()).reformat(frame, format="rgb24").to_ndarray()
    turns = 0 if ignore_rotation_tag else round(frame.rotation / 90)
    return np.ascontiguousarray(np.rot90(picture, turns))


class Video:
    def __init__(self, path: Path, settings: CameraSettings) -> None:
        self._path, self._settings = path, settings
        with self._opened() as container:
            stream = container.streams.video[0]
            tagged_fps = float(stream.average_rate or stream.guessed_rate or 25)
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
                yield container
        except av.FFmpegError as error:
            raise FootageError(f"{self._path}: not a whole video ({error.strerror}). Is it cut off?") from None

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
        last_s, shown_until_s = -period_s, 0.0
        for packet in container.demux(stream):
            if packet.is_corrupt:
                raise FootageError(f"{self._path}: cut off or damaged after {max(last_s, 0):.1f} s. Copy it again.")
            if packet.size:
                stamp = packet.dts if packet.pts is None else packet.pts
                last_s = last_s + period_s if stamp is None else max(last_s, (stamp - start) * tick_s)
                shown_until_s = max(shown_until_s, last_s + (packet.duration or 0) * tick_s)
        if last_s < 0 or shown_until_s < stated_s - 2.5 * period_s:
            raise FootageError(f"{self._path}: cut off after {shown_until_s:.1f} of {stated_s:.1f} s. Copy it again.")
        return last_s

    def shots(self) -> Iterator[LazyPicture]:
        first, elapsed_s = None, -self.period_s
        with self._opened() as container:
            for frame in container.decode(video=0):
                if frame.is_corrupt:
                    raise FootageError(f"{self._path}: damaged after {max(elapsed_s, 0):.1f} s. Copy it again.")
                # AVI keeps only decoding times, and raw streams keep none.
                stamp = frame.dts if container.format.name == "avi" else frame.pts
                if stamp is None or frame.time_base is None:
                    elapsed_s += self.period_s
                else:
                    first = stamp if first is None else first
                    elapsed_s = float((stamp - first) * frame.time_base) * self._stretch
                read = partial(to_picture, frame, self._settings.ignore_rotation_tag)
                yield LazyPicture(self._settings.offset_s + elapsed_s, self._path, read)
