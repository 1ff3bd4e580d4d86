"""Tells the space of the one patient from that of everyone else."""

import itertools
from dataclasses import dataclass

import numpy as np

from hullguard.core.arrays import Floats
from hullguard.core.occupants import ObjectKind, Person, SceneObject
from hullguard.geometry.mesh import transformed
from hullguard.geometry.voxels import Voxels, union
from hullguard.mapping.map import Map
from hullguard.room.grid import Grid
from hullguard.room.robot import Robot
from hullguard.room.safety_settings import PatientMode
from hullguard.safety import parameters


@dataclass(frozen=True, eq=False)
class Patient:
    id: int | None  # None: nobody is detected, but the zone may hold someone under covers
    space: Voxels
    body: Voxels  # as last seen; where nobody was, all of `space`


def zone_box_m(mode: PatientMode, robot: Robot, values: Floats) -> Floats:
    """(2, 3), in the room's frame."""
    if not mode.carriers:
        return np.array(mode.zone_m)
    pose = robot.poses(values)[robot.link_number(mode.carriers[0])]
    corners = transformed(np.array(list(itertools.product(*zip(*mode.zone_m, strict=True)))), pose[:3, :3], pose[:3, 3])
    return np.array([corners.min(axis=0), corners.max(axis=0)])


def find_patient(found: Map, box_m: Floats, grid: Grid) -> Patient | None:
    """None if two people are in the zone: then neither is the patient."""
    zone = grid.voxels_in(*box_m)
    # An object may be someone under a cover, so it can be the patient, and counts as a stranger elsewhere.
    objects = [its for its in found.objects if its.kind is ObjectKind.POSSIBLE_PERSON]
    occupants: list[Person | SceneObject] = [*found.persons, *objects]
    inside = [person for person in occupants if zone.contains(person.voxels).mean() >= parameters.PATIENT_IN_ZONE_SHARE]
    if len(inside) > 1:
        return None
    identity = inside[0].id if inside else None
    bodies = {person.id: Voxels.at(grid.shape, person.voxels.copy()) for person in occupants}
    body = bodies.pop(identity) if identity else None
    own = body.dilate(grid.steps(parameters.PATIENT_REACH_M)) | zone if body else zone
    strangers = union(bodies.values(), grid.shape)
    # A body that sticks out of the zone may be a nurse who bends over the patient, and has merged with them.
    seen = union([found.people, *(Voxels.at(grid.shape, its.voxels.copy()) for its in objects)], grid.shape)
    beyond = seen - zone.dilate(grid.steps(parameters.OUTLINE_ERROR_M)) - strangers
    if len(beyond) * grid.voxel_l > parameters.PATIENT_STRAY_L:
        strangers |= beyond
    unseen = union(
        [found.occluded - zone, *(space for who, space in found.lost.items() if who != identity)], grid.shape
    )
    space = (found.separated & own) - strangers.dilate(grid.steps(2 * parameters.OUTLINE_ERROR_M)) - unseen
    return Patient(identity, space, body or space)
