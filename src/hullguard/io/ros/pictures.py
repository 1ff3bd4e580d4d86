"""ROS 2 images as RGB pictures."""

import cv2
import numpy as np

from hullguard.core.arrays import Picture
from hullguard.errors import FootageError
from hullguard.io.ros.types import Message

IMAGE = "sensor_msgs/msg/Image"
COMPRESSED_IMAGE = "sensor_msgs/msg/CompressedImage"

# By encoding: the bytes of a pixel, and OpenCV's conversion.
_ENCODINGS = {
    "rgb8": (3, None),
    "bgr8": (3, cv2.COLOR_BGR2RGB),
    "8UC3": (3, cv2.COLOR_BGR2RGB),
    "rgba8": (4, cv2.COLOR_RGBA2RGB),
    "bgra8": (4, cv2.COLOR_BGRA2RGB),
    "mono8": (1, cv2.COLOR_GRAY2RGB),
    "8UC1": (1, cv2.COLOR_GRAY2RGB),
    "mono16": (2, cv2.COLOR_GRAY2RGB),
    "uyvy": (2, cv2.COLOR_YUV2RGB_UYVY),
    "yuv422": (2, cv2.COLOR_YUV2RGB_UYVY),
    "yuyv": (2, cv2.COLOR_YUV2RGB_YUY2),
    "yuv422_yuy2": (2, cv2.COLOR_YUV2RGB_YUY2),
    "bayer_rggb8": (1, cv2.COLOR_BayerRGGB2RGB),
    "bayer_bggr8": (1, cv2.COLOR_BayerBGGR2RGB),
    "bayer_gbrg8": (1, cv2.COLOR_BayerGBRG2RGB),
    "bayer_grbg8": (1, cv2.COLOR_BayerGRBG2RGB),
}


def from_raw(image: Message) -> Picture:
    if image.encoding not in _ENCODINGS:
        raise FootageError(f"the encoding {image.encoding!r} is not one of {', '.join(_ENCODINGS)}")
    pixel_bytes, conversion = _ENCODINGS[image.encoding]
    row_bytes = image.width * pixel_bytes
    if not (0 < row_bytes <= image.step and 0 < image.height * image.step == len(image.data)):
        raise FootageError(
            f"{len(image.data)} bytes in rows of {image.step} are no {image.width} x {image.height} {image.encoding}"
        )
    pixels = image.data.reshape(image.height, image.step)[:, :row_bytes].reshape(image.height, image.width, -1)
    if image.encoding == "mono16":
        pixels = pixels[..., 0 if image.is_bigendian else 1]
    return pixels.copy() if conversion is None else cv2.cvtColor(np.ascontiguousarray(pixels), conversion)


def from_compressed(image: Message) -> Picture:
    # The calibration is of the sensor's own rows, whatever a tag says about turning them.
    pixels = cv2.imdecode(image.data, cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION) if len(image.data) else None
    if pixels is None:
        raise FootageError(f"a picture in the format {image.format!r} can't be decoded. Send JPEG or PNG")
    # The end of the format names the order in which the encoder was given the channels.
    return pixels if image.format.endswith("compressed rgb8") else cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)
