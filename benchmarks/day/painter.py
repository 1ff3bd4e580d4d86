"""Draws a stage frame after frame, and of each picture only the part in which something has changed."""

from dataclasses import dataclass
from functools import cache
from itertools import groupby

import cv2
import moderngl
import numpy as np

from benchmarks.day.stage import Light, Stage
from benchmarks.day.timeline import State
from benchmarks.day.xray_room import SIZE_WH_PX
from training.photos import Picture
from training.render.drawing import VERTEX_SHADER, clip_from_world
from training.render.meshes import Floats, Mesh
from training.render.rooms import View

SHADOW_SIZE_PX, SHADOW_PIXEL_M = (256, 256), 0.05  # on the floor
BLACK_GAIN = 0.13  # gives a mean grey level of about 25
MARGIN_PX = 4  # covers the vertices that an outline skips

# An exponential shadow map, which unlike a plain one can be blurred.
SHADOW_SHADER = "#version 330\nin vec3 point; out float value; void main() { value = exp(-4 * point.z); }"
SHADER = """#version 330
uniform sampler2D paint, shadow0, shadow1;
uniform mat4 lamp_clip[2]; uniform vec3 eye, lamps[2]; uniform vec2 outputs; uniform float gain, shade, infrared;
in vec3 point, normal; in vec2 uv;
out vec4 colour;
float lamp(sampler2D shadow, int i, vec3 n) {
    vec4 clip = lamp_clip[i] * vec4(point + 0.05 * n, 1);
    float lit = min(texture(shadow, clip.xy / clip.w * 0.5 + 0.5).r * exp(4 * point.z), 1);
    return 0.45 + 0.08 * n.z + 0.55 * max(dot(n, normalize(lamps[i] - point)), 0) * mix(1, lit, shade);
}
void main() {
    vec3 to_eye = eye - point, n = normalize(normal), albedo = texture(paint, uv).rgb;
    float squared = dot(to_eye, to_eye), facing = dot(n, to_eye) * inversesqrt(squared);
    n *= sign(facing + 0.2);
    float east = 0.5 + 0.35 * clamp(point.x / 2.5, -1, 1);
    float light = outputs.x * (1 - east) * lamp(shadow0, 0, n) + outputs.y * east * lamp(shadow1, 1, n);
    // Most dyes are pale in infrared, and its lamp is at the lens.
    albedo = mix(albedo, vec3(0.35 + dot(albedo, vec3(0.35, 0.15, 0.05))), infrared);
    light = mix(light * (0.9 + 0.15 * abs(facing)), (0.25 + 0.75 * abs(facing)) * 20 / (8 + squared), infrared);
    colour = vec4(gain * albedo * pow(light, 0.45), 1);
}
"""


@cache
def _programs() -> tuple[moderngl.Context, moderngl.Program, moderngl.Program]:
    gl = moderngl.create_standalone_context(backend="egl")
    gl.gc_mode = "auto"
    gl.enable(moderngl.DEPTH_TEST)
    return gl, gl.program(VERTEX_SHADER, SHADER), gl.program(VERTEX_SHADER, SHADOW_SHADER)


@dataclass(frozen=True, eq=False)
class _Uploaded:
    state: State
    meshes: list[Mesh]
    batches: list[tuple[moderngl.VertexArray, moderngl.VertexArray, moderngl.Texture]]  # colour, depth, paint
    boxes_px: Floats  # (views, 2, 2): the corners round it and its shadows


class Painter:
    def __init__(self, stage: Stage) -> None:
        self._stage, (self._gl, self._colour, self._depth) = stage, _programs()
        gl, rng, views = self._gl, stage.rng, stage.room.views
        self._canvases = [gl.simple_framebuffer(SIZE_WH_PX, components=4) for _ in views]
        self._clips = [clip_from_world(view, np.divide(*SIZE_WH_PX), 0.1) for view in views]
        self._lamps_m = rng.uniform(-0.7, 0.7, (2, 3)) + np.array([(-1.8, 0, 7), (1.8, 0, 7)])
        self._lamp_clips = [clip_from_world(View(at, np.zeros(3), 85.0), 1.0, 1.0) for at in self._lamps_m]
        self._shadow_canvas = gl.simple_framebuffer(SHADOW_SIZE_PX, components=1, dtype="f4")
        self._shadows = [gl.texture(SHADOW_SIZE_PX, 1, dtype="f4") for _ in self._lamps_m]
        for unit, shadow in enumerate(self._shadows):
            shadow.repeat_x = shadow.repeat_y = False
            shadow.use(unit + 1)
            self._colour[f"shadow{unit}"] = unit + 1
        self._colour["lamp_clip"].write(b"".join(self._lamp_clips))
        self._colour["lamps"].write(self._lamps_m.astype(np.float32).tobytes())
        self._colour["shade"] = stage.shade
        self._textures: dict[int, moderngl.Texture] = {}
        self._shell = self._upload({}, stage.room.shell)
        self._things: dict[object, _Uploaded] = {}
        self._light: Light | None = None
        self._pictures = np.zeros((len(views), *SIZE_WH_PX[::-1], 4), np.uint8)

    def draw(self, time_s: float, with_people: bool = True) -> Picture:
        """(views, height, width, 4): RGBA, valid until the next call."""
        dirty = []
        for thing in self._stage.things[0 if with_people else len(self._stage.actors) :]:
            state, old = thing.state(time_s), self._things.get(thing)
            if not old or old.state != state:
                self._things[thing] = new = self._upload(state, thing.meshes(state))
                dirty.append(np.concatenate([new.boxes_px, (old or new).boxes_px], axis=1))
        if (light := self._stage.light(time_s)) != self._light:
            self._light, dirty = light, [np.tile([(0, 0), SIZE_WH_PX], (len(self._canvases), 1, 1))]
            self._colour["outputs"], self._colour["infrared"] = (light.west, light.east), light.infrared
        self._draw_shadows()
        for view, corners in enumerate(np.concatenate(dirty, axis=1) if dirty else ()):
            self._draw_view(view, corners.min(axis=0), corners.max(axis=0))
        return self._pictures

    def bodies_m(self) -> Floats:
        """The vertices of everyone, as last drawn."""
        return np.concatenate([m.vertices for each in self._things.values() for m in each.meshes if m.is_person])

    def _draw_shadows(self) -> None:
        for shadow, clip in zip(self._shadows, self._lamp_clips, strict=True):
            self._shadow_canvas.use()
            self._shadow_canvas.clear(1.0)
            self._depth["clip_from_world"].write(clip)
            for each in self._things.values():
                for _, array, _ in each.batches:
                    array.render()
            sharp = np.frombuffer(self._shadow_canvas.read(components=1, dtype="f4"), np.float32)
            shadow.write(cv2.GaussianBlur(sharp.reshape(SHADOW_SIZE_PX), (0, 0), self._stage.blur_m / SHADOW_PIXEL_M))

    def _draw_view(self, view: int, low: Floats, high: Floats) -> None:
        (left, top), (right, bottom) = low.astype(int).tolist(), high.astype(int).tolist()
        if left == right or top == bottom:
            return
        canvas, stage = self._canvases[view], self._stage
        canvas.use()
        canvas.scissor = window = left, top, right - left, bottom - top
        canvas.clear(viewport=window)
        self._colour["clip_from_world"].write(self._clips[view])
        self._colour["eye"] = tuple(stage.room.views[view].position_m)
        for thing, each in (*self._things.items(), (None, self._shell)):
            if not thing or ((each.boxes_px[view, 0] < high) & (each.boxes_px[view, 1] > low)).all():
                self._colour["gain"] = BLACK_GAIN if stage.black and (not thing or thing in stage.props) else 1.0
                for array, _, texture in each.batches:
                    texture.use(0)
                    array.render()
        part = self._pictures[view, top:bottom, left:right]
        part[:] = np.frombuffer(canvas.read(window, components=4), np.uint8).reshape(part.shape)

    def _upload(self, state: State, meshes: list[Mesh]) -> _Uploaded:
        gl, batches = self._gl, []
        for key, group in groupby(meshes, lambda mesh: id(mesh.texture)):
            parts = list(group)
            if key not in self._textures:
                self._textures[key] = gl.texture(parts[0].texture.shape[1::-1], 3, parts[0].texture.tobytes())
                if parts[0].is_person:
                    self._textures[key].build_mipmaps()
            starts = np.cumsum([0, *(len(part.vertices) for part in parts[:-1])])
            faces = gl.buffer(np.vstack([p.faces + at for p, at in zip(parts, starts, strict=True)], dtype=np.int32))
            vertices = gl.buffer(np.vstack([np.hstack([p.vertices, p.normals, p.uv], dtype=np.float32) for p in parts]))
            colour = gl.vertex_array(
                self._colour, [(vertices, "3f 3f 2f", "vertex", "vertex_normal", "vertex_uv")], faces
            )
            depth = gl.vertex_array(self._depth, [(vertices, "3f 20x", "vertex")], faces)
            batches.append((colour, depth, self._textures[key]))
        return _Uploaded(state, meshes, batches, self._boxes_px(meshes))

    def _boxes_px(self, meshes: list[Mesh]) -> Floats:
        points = np.concatenate([mesh.vertices[:: 1 + len(mesh.vertices) // 500] for mesh in meshes])
        on_floor = [lamp + (points - lamp) * lamp[2] / (lamp[2] - points[:, 2:]) for lamp in self._lamps_m]
        spread_m = 2.5 * self._stage.blur_m * np.array([(-1, -1, 0), (-1, 1, 0), (1, -1, 0), (1, 1, 0)])
        on_floor = [shadow + step_m for shadow in on_floor for step_m in spread_m]
        matrices = np.frombuffer(b"".join(self._clips), np.float32).reshape(-1, 4, 4).swapaxes(1, 2)
        clip = matrices[..., :3] @ np.concatenate([points, *on_floor]).T + matrices[..., 3:]
        shares = clip[:, :2] / np.maximum(clip[:, 3:], 0.01) / 2 + 0.5
        corners = np.stack([shares.min(axis=2), shares.max(axis=2)], axis=1) * SIZE_WH_PX
        return (corners + np.array([[-MARGIN_PX], [MARGIN_PX]])).clip(0, SIZE_WH_PX)
