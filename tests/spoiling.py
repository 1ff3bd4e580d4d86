"""Ways in which a camera's picture goes wrong, and a silhouette source for drawn people."""

from fractions import Fraction

import av
import cv2
import numpy as np


def turned(picture, camera, rotation_deg):
    """As the camera sees it after a turn about its own x, y and z."""
    size = picture.shape[1::-1]
    matrix = np.diag([size[0] / camera.size_wh[0], size[1] / camera.size_wh[1], 1]) @ camera.lens.matrix
    homography = matrix @ cv2.Rodrigues(np.radians(rotation_deg))[0] @ np.linalg.inv(matrix)
    return cv2.warpPerspective(picture, homography, size, borderMode=cv2.BORDER_REPLICATE)


def lit(picture, gain):
    return cv2.convertScaleAbs(picture, alpha=gain)


def one_side_off(picture):
    gain = np.interp(np.linspace(0, 1, picture.shape[1]), (0.35, 0.65), (0.25, 1))
    return (picture * gain[:, None]).astype(np.uint8)


def infrared(picture):
    """Grey, with dyes bleached, and lit from the camera."""
    down, across = np.meshgrid(*(np.linspace(-1, 1, side) for side in picture.shape[:2]), indexing="ij")
    grey = 250 * (picture.max(axis=2) / 255) ** 0.55 * np.exp(-(across**2 + down**2 / 3) / 2)
    return cv2.cvtColor(grey.astype(np.uint8), cv2.COLOR_GRAY2RGB)


def shadowed(picture, mask):
    """So deeply, and in such a colour, that it could be a thing."""
    return np.where(mask[..., None] > 0, picture * (0.2, 0.3, 0.7), picture).astype(np.uint8)


def banded(picture, bands, phase):
    """Mains flicker of 20% under a rolling shutter."""
    gain = 0.85 + 0.17 * np.sin(np.linspace(0, 2 * np.pi * bands, len(picture)) + phase)
    return (picture * gain[:, None, None]).clip(0, 255).astype(np.uint8)


def noisy(picture, rng, sigma=3.0):
    return (picture + sigma * rng.standard_normal(picture.shape, np.float32)).clip(0, 255).astype(np.uint8)


def covered(picture, share=1.0):
    """By a cloth, from the left."""
    cloth = cv2.resize(np.random.default_rng(1).integers(90, 130, (3, 4, 3), np.uint8), picture.shape[1::-1])
    edge = round(share * picture.shape[1])
    return np.hstack([cloth[:, :edge], picture[:, edge:]])


def blurred(picture, share_of_width=0.008):
    return cv2.GaussianBlur(picture, None, share_of_width * picture.shape[1])


def dazzled(picture):
    height, width = picture.shape[:2]
    glare = cv2.circle(np.zeros_like(picture), (width // 2, height // 2), height // 2, (255, 255, 255), -1)
    return cv2.add(picture, cv2.blur(glare, (15, 15)))


def stamped(picture, number):
    """With a burnt-in clock, frame counter and blinking icon."""
    picture, scale = picture.copy(), len(picture) / 540
    text = f"2027-01-04 13:00:{number // 5:02} {number * 7:04}"
    for colour, width in ((0, 0, 0), 5), ((255, 255, 255), 2):
        cv2.putText(picture, text, (4, round(40 * scale)), 0, 0.9 * scale, colour, round(width * scale))
    return (
        cv2.circle(picture, (round(900 * scale), round(490 * scale)), round(22 * scale), (255, 0, 0), -1)
        if number % 2
        else picture
    )


class Encoder:
    """H.264 there and back, whose key frames make a repeated picture flutter."""

    def __init__(self):
        self.encoder, self.decoder = av.CodecContext.create("libx264", "w"), av.CodecContext.create("h264", "r")
        self.encoder.pix_fmt, self.encoder.time_base, self.count = "yuv420p", Fraction(1, 5), 0
        self.encoder.options = {"crf": "23", "g": "4", "preset": "veryfast", "tune": "zerolatency"}

    def __call__(self, picture):
        if not self.count:
            self.encoder.height, self.encoder.width = picture.shape[:2]
        frame = av.VideoFrame.from_ndarray(picture, "rgb24")
        frame.pts, self.count = self.count, self.count + 1
        (packet,) = self.encoder.encode(frame)
        return self.decoder.decode(packet)[0].to_ndarray(format="rgb24")


def cropped(picture):
    return picture[:, : picture.shape[0] * 4 // 3]


class RedClothes:
    """Finds the first person of a `Film`, and as a network does, fails in a spoilt picture."""

    def segment(self, frames):
        return [cv2.dilate(cv2.inRange(frame.picture, (135, 25, 15), (205, 95, 90)), None) for frame in frames]
