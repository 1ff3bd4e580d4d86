"""Every threshold between a map and a verdict. What a site must state is in `room.safety_settings`."""

# Separation

# ISO 13855: over a gap of up to half a metre, a hand is faster than a walk. Safer: higher, both.
HAND_M_PER_S = 2.0
HAND_REACH_M = 0.5
# A robot's speed is measured only between reports this far apart, since jitter would swamp less. Safer: lower.
MIN_SPEED_INTERVAL_S = 0.02

# Nobody comes in above this height. Safer: higher.
WAY_IN_HEIGHT_M = 2.0

# Objects

# A robot keeps its stopping distance and this much from a still object, and goes no faster than this within a person's
# separation of it. Safer: higher, lower.
STILL_OBJECT_M, STILL_OBJECT_M_PER_S = 0.5, 0.25
# It keeps its stopping distance, the errors and this much from a small or an accepted one. Safer: higher.
SMALL_OBJECT_M = 0.1

# The speed governor. Scales are shares of the robot's stated speed.

# A scale under this is a stop. Safer: higher.
MIN_SCALE = 0.005
# A stopped robot needs this scale to start, so that it does not chatter. Safer: higher.
RESTART_SCALE = 0.01
# A slowed robot needs this scale to run at full speed again, for the same reason. Safer: higher.
FULL_SPEED_SCALE = 1.05
# The highest scale that is sent with `slow`, so that it differs from `run`. Safer: lower.
MAX_SLOW_SCALE = 0.99
# After a longer gap between two maps, or a jump back of the clock, a robot starts stopped again. Safer: lower.
MAX_MAP_GAP_S = 5.0
# From this allowed scale, a stop is explained as a wait and not as a person. Only the words change. Safer: neither.
WAITING_SCALE = 0.05

# Patient mode

# This share of a body's voxels must lie in the zone for it to be the patient. Safer: higher.
PATIENT_IN_ZONE_SHARE = 0.5
# The patient's own `keep_out` includes the unseen space that they could reach. Safer: lower.
PATIENT_REACH_M = 0.9
# How far a body's estimated outline may lie outside the true one. Safer: lower at the zone, higher round others.
OUTLINE_ERROR_M = 0.1
# Stray voxels outside the zone that still count as the patient's; a forearm fills twice this. Safer: lower.
PATIENT_STRAY_L = 2.0
# A robot must gain this much distance between two maps to count as backing away. Safer: higher.
RETREAT_STEP_M = 1e-3

# Queries

# The farthest that any point of a robot moves between two tested poses of a trajectory. Safer: lower.
TRAJECTORY_STEP_M = 0.02
# An arc is measured by its chords, and this factor makes up for what they leave out. Safer: higher.
ARC_LENGTH_FACTOR = 1.1
