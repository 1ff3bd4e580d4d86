"""Every threshold between the observations and `keep_out`. docs/mapping.md explains the rules that use them."""

# What a camera says of a voxel

# A voxel is marked if its centre lies within half its diagonal, plus this, of a silhouette. Safer: higher.
SILHOUETTE_MARGIN_M = 0.01
# This near to something that hides, a small error of calibration turns "hidden" into "clear". Safer: higher.
OCCLUDER_EDGE_M = 0.1
# A voxel whose centre lies under this share of a voxel behind a surface still reaches into view. Safer: lower.
VISIBLE_DEPTH_SHARE = 0.25
# The change network answers softly on a hand or a shoe that nearly matches the floor. From this level its pixel is not
# clear. Safer: lower.
FAINT_CHANGE_LEVEL = 14
# From this level, a pixel for which no agreed body accounts is unexplained. Safer: lower.
UNEXPLAINED_LEVEL = 80
# Within this many pixels of its own marks, the change witness alone shapes the silhouette. Safer: lower.
OUTLINE_PX = 2

# The room

# A patient and their covers rise this far over a bed. Safer: higher.
BEDDING_M = 0.45
# A foot may be this far under declared furniture, and this high. Safer: higher.
TOE_SPACE_M = 0.25
# Nobody fits between the bounds and a wall that is this near. Safer: lower.
WALL_GAP_M = 0.25
# The lowest voxel of someone who stands or lies on a surface may be this far over it. Safer: higher.
STEP_M = 0.3

# The voxels that the fusion network judges. A change here needs that network trained again.

# A voxel that some cameras clear is judged within this distance of an agreed body. Safer: higher.
DISPUTED_REACH_M = 0.6
# Every disputed voxel is judged this far under an agreed body, and this far to its sides. Safer: higher, both.
CUT_OFF_M, CUT_OFF_ASIDE_M = 0.8, 0.1
# A voxel that no camera clears is judged within this distance of one. Safer: higher.
UNSEEN_REACH_M = 0.3

# Bodies. What fails these tests is in neither `persons` nor `objects`, but the rules of `keep_out` still hold for it.

# From this probability a voxel is part of a body. Safer: lower.
BODY_PROBABILITY = 0.4
# A new body needs this volume at this probability in two cameras, which a poster lacks. Safer: lower, both.
SURE_BODY_L, SURE_BODY_PROBABILITY = 12.0, 0.55
# A body needs no such proof if this share of it lies where one was a moment ago. Safer: lower.
EXPECTED_SHARE = 0.3
# Smaller groups of voxels are specks; a toddler fills about 25 litres. Safer: lower.
MIN_BODY_L = 15.0
# Bodies are told apart as hills in the view from above, smoothed by this much. Safer: neither.
PLAN_SMOOTHING_M = 0.07
# Two hills are two bodies if the pass between them is under this share of the lower top, and each has this volume.
# Patient mode relies on it to tell a nurse from the patient. Safer: higher, lower.
MAX_SADDLE_SHARE, MIN_NEIGHBOUR_L = 0.62, 45.0
# A body that alone explains less silhouette than this, summed over the cameras, is a ghost. Safer: lower.
MIN_OWN_SILHOUETTE_M2 = 0.1
# A ghost keeps this share of its probability. Safer: higher.
GHOST_SHARE = 0.3

# The rules of keep_out

# A hull counts if a box of this size fits in it, so that two slivers of a white machine do not. Safer: lower.
HEAD_M = (0.15, 0.15, 0.15)
# A voxel is kept from the first probability, within an arm's reach of a voxel of the second. Safer: lower, both.
POSSIBLE_PROBABILITY, LIKELY_PROBABILITY = 0.025, 0.12
# This margin is added to those voxels. Safer: higher.
MARGIN_M = 0.05
# An arm reaches this far from the surface of a body. Safer: higher.
ARM_REACH_M = 0.6
# What one camera alone marks is kept within this distance of a body. Safer: higher.
LONE_PART_M = 0.3
# Someone who comes in shows first below this height. Higher up, it is mostly a shadow on a wall. Safer: higher.
DOORWAY_M = 2.0
# A way out stays taken for this long after a body was in it. Safer: higher.
LEAVING_S = 0.65
# The margin covers this much of what people move between pictures that were not taken together. Safer: lower.
COVERED_SKEW_M = 0.02
# The probability that is reported beside a body, and elsewhere in `keep_out`. Safer: neither, no verdict reads them.
BESIDE_BODY_PROBABILITY, KEPT_PROBABILITY = 0.015, 0.001

# Pictures that give no sign of life

# A silhouette is new once this share of it has come or gone, or this share of the picture. Safer: lower, both.
NEW_SHARE, NEW_PICTURE_SHARE = 0.1, 0.0025
# Marks on this share of a picture are put down to the light, except those of the person witness. Safer: higher.
RELIT_SHARE = 0.2

# Memory

# The least space in which a whole person hides. Safer: lower.
CROUCH_M = (0.35, 0.35, 0.55)
# The least that shows of someone who is covered up. Safer: lower.
TRUNK_M = (0.25, 0.25, 0.25)
# A standing body's middle may be this far over a crouching one's. Safer: higher.
STANDING_M = 1.5
# Where a body has vanished, a camera must show the empty room in this many pictures in a row. Safer: higher.
CLEAR_FRAMES = 3
# Space this near to a body belongs to it, and is no separate hiding place. Safer: lower.
OWN_SPACE_M = 0.1
# After a longer gap between two maps, anyone may have crossed the open floor unseen. Safer: lower.
MAX_WATCHED_GAP_S = 0.55
# After a longer gap between two maps, people could be anywhere in any room. It bounds the work. Safer: higher.
MAX_WALK_S = 60.0
# A lost person who stops a robot for longer than this raises `person_lost`. Safer: lower.
MISSING_S = 1.0

# Tracking. With empty views it gives names alone. Without them it also decides that a body has moved on.

# A body's centre may jump this far when part of it appears or goes. Safer: lower.
JITTER_M = 0.5
# Between slow frames it may jump by a walk and this much. Safer: lower.
STEP_SLACK_M = 0.15
# A body's place is foreseen from its velocity for at most this long. Safer: lower.
PREDICTION_S = 1.0
# Velocities are smoothed over this long. Safer: neither.
VELOCITY_SMOOTHING_S = 0.25
# A match costs this much distance for each factor of e in volume, and this much if only one of the two is a person.
# Safer: neither.
SIZE_COST_M, KIND_COST_M = 0.2, 0.3
# A body has moved on when under this share of it lies in the space that it filled before. Safer: lower.
STAYED_SHARE = 0.6
# A body under this share of its earlier volume has lost a part, which is remembered. Safer: higher.
WHOLE_SHARE = 0.8
# A body under this share of its earlier volume may have been two, of whom one has gone into hiding. Safer: higher.
SPLIT_SHARE = 0.6
# From this speed a body is moving. Safer: higher.
MOVING_M_PER_S = 0.25
# A body that vanishes is searched for if it was ever this large, or lasted this long. Safer: lower, both.
CONFIRMED_L, CONFIRMED_S = 50.0, 0.4
# A lost body's place still looks taken if this share of it does. Safer: lower.
STILL_TAKEN_SHARE = 0.1
# A lost body of which this share lies in another has merged with it, and is not counted twice. Safer: higher.
MERGED_SHARE = 0.3
# A body is a person where the person witness makes this share of its marks. Safer: lower.
RECOGNISED_SHARE = 0.4
# From this share it is surely one, and the marks that it accounts for count for no other body. Safer: higher.
SURE_SHARE = 0.8
# After this many such maps, and this long, it stays one. Less may be a wrong guess. Safer: lower, both.
RECOGNISED_MAPS, RECOGNISED_S = 3, 0.35
# A person of at most this volume who walks this far has nobody else with them. Safer: lower, higher.
ONE_PERSON_L, SINGLE_WALK_M = 240.0, 1.0
# Under this share of marks by the change witness, a body is in the empty views too. Safer: lower.
CHANGED_SHARE = 0.1

# Furniture

# A piece has gone when this share of its lower half has changed in every camera.
# Safer: neither, since it goes on hiding wherever nothing has changed.
GONE_SHARE = 0.3
# From this share it may be on the move, and below it a piece is back. Safer: lower.
DISTURBED_SHARE = 0.1
# New empty views lack a piece, or have it again, if this share of all of it has changed, in the mean. Safer: higher.
ABSENT_SHARE = 0.6
# One mesh is split into at most this many pieces, and a rest. Safer: neither.
MAX_PIECES = 24

# Objects

# A body comes by itself once it has moved this far alone. It is not alone if the person witness makes this share of its
# marks, or sees someone who is this near. Safer: lower, higher, lower.
BY_ITSELF_M, ACCOMPANIED_SHARE, PUSHING_M = 1.2, 0.15, 0.25
# A moving body of this length and volume may carry a patient. Safer: lower, both.
STRETCHER_M, STRETCHER_L = 1.9, 300.0
# A thing is judged after it has been left at rest for this long. Safer: higher.
SETTLING_S = 0.75
# Until then it has a person's terms, and its pixels are looked at only this often. Safer: lower.
WAITING_LOOK_S = 0.15
# At most this many things are taken up in one map, which bounds its time. Safer: neither.
NEW_THINGS_A_MAP = 2
# A thing stirs when this area in a camera goes from this level to clear or back. Safer: lower, both.
STIRRED_M2, STIRRED_LEVEL = 0.006, 200
# A head shows this area. Safer: lower.
HEAD_M2 = 0.03
# A thing shows a person once that much has been marked for this long. Each second without takes this share of one off
# again. Safer: lower, both.
GLIMPSED_S, LEAK_SHARE = 0.5, 0.25
# Someone is at rest in the voxels in which they are seen twice, this far apart. Safer: lower.
RESTING_S = 0.55
# The middles of head-sized lumps span more than this in the hull of an infant of 10 x 15 x 45 cm. Safer: lower.
INFANT_M = 0.29
# No more than this is kept out round a small thing. Safer: lower.
SMALL_SPACE_L = 250.0
# This share of a thing decides where it came from, and whether it is on a bed. Safer: neither.
ORIGIN_SHARE = 0.2
# Someone could lie in a thing of this length. This share at each end may be a spur of its hull. Safer: lower, both.
BED_LENGTH_M, TRIMMED_SHARE = 1.45, 0.05
# The hull of an adult who lies holds a box of this size. Safer: lower.
LYING_M = (0.35, 0.35, 0.25)
# A thing is flat if under this area of it, summed over the cameras, shows beyond its lowest layer. Safer: lower.
RAISED_M2 = 0.03
# Clothes on a hook fill at most this volume, and are at least this share of their width high. Safer: lower, higher.
HANGING_L, UPRIGHT_SHARE = 120.0, 0.75
# On a wall, they stand out from it by at most this much. Safer: lower.
HANGING_DEPTH_M = 0.2

# Agreement between the views, and between them and the robots' models

# They are tested this often, on the bodies of at most this many cameras in turn. Safer: lower, higher.
AGREEMENT_PERIOD_S, JUDGED_CAMERAS = 0.19, 5
# Only one test in this many is made while the cameras have long agreed. Safer: lower.
RESTED_TESTS = 5
# This many cameras must show someone, since two may each show a screen. Safer: lower.
SHOWING_CAMERAS = 3
# A body is judged from this area and this length. Safer: neither.
JUDGED_PX, JUDGED_M = 40, 0.5
# Its lowest ray must meet the floor this near the bounds, or it is a picture or stands beyond them. Safer: higher.
FOOT_SLACK_M = 0.3
# It is looked for from this share of that distance to this far beyond, and up to this height.
# Safer: higher, lower, lower.
NEAREST_SHARE, LEANING_M, TALLEST_M = 0.45, 1.0, 2.1
# Over this height it may have merged with another, which is up to this far beyond. Safer: higher, lower.
ONE_BODY_M, BEHIND_M = 1.95, 4.0
# Silhouettes agree up to this miss, and contradict each other from this one. Safer: lower, both.
AGREEING_M, CONTRADICTING_M = 0.035, 0.045
# `miscalibrated` begins after this much contradiction. Wrong cameras agree by chance far more often than right ones
# contradict, so agreement makes up for it at this weight, and in advance for at most this much. Safer: lower, all.
CONTRADICTION_S, AGREEMENT_WEIGHT, CREDIT_S = 0.9, 0.4, 1.0
# A camera has shown agreement after this much of it, on a walk of this length. Safer: higher, both.
SHOWN_S, SHOWN_WALK_M = 0.9, 1.0
# A robot is judged on this many points of its surface. Safer: neither.
ROBOT_POINTS = 200
# It is not where its model says if most cameras deny this share of those that are judged, and at least this many, for
# this long. Safer: lower, all.
DENIED_SHARE, DENIED_POINTS, MISMATCH_S = 0.15, 6, 0.5
# While no unknown thing is in the room, it takes this share. Safer: lower.
PLAINLY_DENIED_SHARE = 0.2
# Points that stir count only while something that may be a person is this near. Safer: higher.
BESIDE_ROBOT_M = 0.3
# A camera contradicts the others if they show this share of a robot's points in its view, and it denies this share of
# those. Safer: lower, both.
BACKED_SHARE, LONE_DENIAL_SHARE = 0.1, 0.8
