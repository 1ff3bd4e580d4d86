"""Every threshold between a picture and an observation. Levels are those of a mask or a grey picture, 0 to 255."""

# Masks

# From this level a pixel is not clear, which begins well before it surely shows somebody. Safer: lower.
FAINT_LEVEL = 40
# From this level a pixel surely shows somebody. Safer: lower.
SURE_LEVEL = 128

# A body is placed where this many cameras see it. With fewer, nothing is free. Safer: higher.
MIN_CAMERAS = 2

# The change witness

# The change network's answers up to this level read as 0, which frees the lowest levels for other uses. Safer: lower.
MIN_CHANGE_LEVEL = 7
# A picture whose colours differ by fewer levels in the mean, and by a smaller share of its brightness, is infrared, and
# is compared in grey. Safer: lower, both.
MONOCHROME_LEVELS, MONOCHROME_SHARE = 1.0, 0.01
# A pixel that a robot's edge crosses shows some of it, so this many round it prove nothing either. Safer: higher.
ROBOT_EDGE_PX = 1
# A change that stays within this many pixels of a robot may be the robot, if its pose or the calibration is a little
# off. It proves nothing, and is not learnt. Safer: neither, since such pixels clear nothing.
ROBOT_MARGIN_PX = 3
# A camera is blind while a smaller share of its empty view is known. Safer: higher.
MIN_KNOWN_SHARE = 0.25

# Learning the empty view

# In a live room, a confirmation waits this long for a map that can be believed, and then lapses. Cameras that have
# just started need most of a second. Safer: lower.
CONFIRMATION_WAIT_S = 1.5
# A confirmation holds for pictures that were taken this near to it, beyond the camera's delay. Safer: lower.
CONFIRMATION_S = 0.5
# A picture is learnt only where the room has stayed free for this long after it was taken. Safer: higher.
LEARNING_WAIT_S = 0.35
# Nothing is learnt within this many pixels of a person, a change or occupied space. Safer: higher.
LEARNING_MARGIN_PX = 2
# Each time, an unchanged pixel moves this share of the way to the picture, and so follows the daylight. Safer: lower.
DRIFT_SHARE = 0.15
# A change beyond the bounds is learnt once it has stayed within these levels for this long. Safer: lower, higher.
STEADY_LEVELS, STEADY_S = 12, 60.0
# A gap between two pictures counts towards that for at most this long. Safer: lower.
MAX_STEADY_STEP_S = 1.0
# A live view is written this often, which spares the disk, and sooner once gaps were filled in. Safer: neither.
SAVING_S, FILLED_SAVING_S = 300.0, 1.0

# Lightings

# A camera remembers this many. Each costs a little time for every picture. Safer: neither.
MAX_LIGHTINGS = 6
# A picture is in a view's light while it is under this many times brighter or darker, and, apart from that, under this
# many times in this share of its tiles. The rest may show people. Safer: lower, lower, higher.
SAME_LIGHT_GAIN, SAME_LIGHT_UNEVENNESS, SAME_LIGHT_SHARE = 1.5, 1.25, 0.8
# This share of those limits is a step in the light. Another view must fit better by as much, before it takes over from
# the one in use. Safer: higher.
LIGHT_STEP = 0.25
# A camera has `unfamiliar_light` when views of other lightings leave this share of its picture marked. Safer: lower.
MAX_UNMATCHED_SHARE = 0.4
# Another lighting's view can miss an arm, so a new one is not learnt this near to a body. Safer: higher.
BODY_REACH_M = 0.8
# Where a new lighting differs from the old on a free ray, it is learnt once it has stayed for this long. Safer: higher.
NEW_LIGHT_STEADY_S = 1.0
# A marked area of this share of the picture is learnt only on an operator's word. Safer: lower.
MAX_LEARNT_SHARE = 0.08
# In a light in which no map can be made, that word needs pictures in which nothing has moved for this long.
# Safer: higher.
STILL_S = 1.0
# Marks that appear within this time of a change of light are put down to it. Safer: lower.
LIGHT_CHANGE_S = 0.45
# They prove nothing either way, unless they are within the second distance of a sure mark as thick as the first.
# Safer: lower, higher.
SOLID_PX, SOLID_REACH_PX = 3, 10
# At a confirmation, the other lightings forget each pixel that has changed by this many levels. Safer: lower.
UNLIKE_LEVELS = 25
# A part of the picture that has gone black proves nothing, from this many pixels across. Safer: lower.
BLACK_PATCH_PX = 15

# The person network runs only where the picture has changed, and may skip one.

# It agrees with the change network if it marks at most this many pixels, this far from any change. Safer: lower, both.
MAX_ADDED_PX, AGREEMENT_MARGIN_PX = 12, 2
# It may then skip a picture that comes within this time, which is a frame at 5 a second. Safer: lower.
SKIP_S = 0.201
# The changes within this many pixels of its last mask then count as people. It gives names alone. Safer: neither.
SKIP_STEP_PX = 10
# It runs on the whole picture after this many runs, which bounds how long a wrong answer lasts. Safer: lower.
WHOLE_PICTURE_FRAMES = 12
# A cell has changed from this many grey levels, plus a share of the picture's mean, up to a most. A person in a dim
# room differs from the wall by only a few. Safer: lower, all three.
DIRTY_LEVELS, DIRTY_SHARE, MAX_DIRTY_LEVELS = 2, 0.04, 7
# A lone cell counts from this many times that limit. Less is noise, or the edge of a shadow. Safer: lower.
DIRTY_CELL_FACTOR = 3
# A silhouette of this level is segmented again whole when a change touches it. Safer: lower.
DIRTY_PERSON_LEVEL = 60

# Timing

# A live camera that states no rate is taken to have this one. Safer: higher.
USUAL_FPS = 10.0
# A live camera's next frame may take its period and this much more, before it is `silent`. Safer: lower.
FRAME_GRACE_S = 0.08
# A live stamp may be this far ahead of the clock, since computers' clocks differ a little. Safer: lower.
STAMP_SLACK_S = 0.02
# A recording's picture may be this far from its frame set, before it is `late`. Safer: lower.
RECORDED_SKEW_S = 0.25
# A live camera must be well for this long, and for this many frames, before it is believed. Safer: higher, both.
PROBATION_S, PROBATION_FRAMES = 0.5, 3
# A fault lasts this long after its cause. If it returns within the last time after that, it lasts twice as long, up to
# the second. Safer: higher, all three.
FAULT_HOLD_S, MAX_FAULT_HOLD_S, RELAPSE_S = 1.0, 4.0, 2.0
# Robots stop when two cameras see less than this share of what two see when all are well. Safer: higher.
MIN_COVERAGE_SHARE = 0.5

# Exposure

# A picture is `dark` when a person would show in a smaller share of it. Safer: higher.
MIN_LIT_SHARE = 1 / 3
# They would show wherever it has this level, and this many times its noise more. Safer: higher, both.
DIM_LEVEL, BRIGHT_NOISE_FACTOR = 30, 4
# No noise hides them at this level. Safer: higher.
BRIGHT_LEVEL = 90
# In a dimmer part they would show if its own detail exceeds its noise by this many levels. Safer: higher.
MIN_DETAIL_LEVELS = 1.5
# Under this level nobody shows. benchmarks/dimming.py shows where cover falls. Safer: higher.
BLACK_LEVEL = 10
# Someone of this many pixels of a thumbnail, who is DIM_LEVEL brighter than their backdrop, does show. Safer: higher.
MIN_LIT_PERSON_PX = 30
# From this level a pixel is burnt out. Safer: lower.
WHITE_LEVEL = 250
# A picture is `dazzled` when this share is burnt out, or this share more than in its baseline. Safer: lower, both.
DAZZLED_SHARE, DAZZLED_RISE_SHARE = 0.7, 0.25

# The baseline, which is compared tile by tile

# A tile is a landmark from this slope in levels a pixel, and this share of its brightness. Less is noise and
# compression. Safer: neither.
MIN_SLOPE_LEVELS, MIN_SLOPE_SHARE = 1.0, 0.02
# Fewer landmarks than this say nothing about a view. Safer: higher.
MIN_LANDMARKS = 8
# From this correlation of slopes a landmark is in its place. Safer: higher.
SAME_CORRELATION = 0.8
# From this correlation it is still recognisable. Safer: higher.
SIMILAR_CORRELATION = 0.5
# Where people and robots hide under this share of a view, its landmarks count however few are left. Safer: lower.
MAX_HIDDEN_SHARE = 0.4
# A view in which a smaller share of the landmarks is recognisable is `covered`. Safer: higher.
MIN_CORRELATED_SHARE = 0.6
# From this share, the landmarks among recognisable ones count too. Fewer may agree by chance. Safer: higher.
MIN_SCATTERED_SHARE = 0.45
# The tests for a knock, blur and cover run when under this share of the usual landmarks is in place. Safer: higher.
IN_PLACE_SHARE = 0.9
# A view that has under this share of its baseline's sharpness is `blurred`. Safer: higher.
MIN_SHARPNESS_SHARE = 0.75
# A view that has turned this far has `moved`. It is well under the 2 degrees that must be found. Safer: lower.
MOVED_DEG = 1.3
# Tiles within this many pixels of a robot are left out, since its pose is a moment off the picture's. Safer: lower.
THUMBNAIL_ROBOT_MARGIN_PX = 2
# A landmark agrees with a rotation to within this many pixels of a thumbnail. Safer: higher.
ROTATION_INLIER_PX = 0.6
# A live view must hold steady for this long before it becomes the baseline. Safer: higher.
BASELINE_SETTLING_S = 0.3
# Tiles that were hidden are added to the baseline this often. Safer: lower.
BASELINE_FILLING_S = 2.0

# Frozen pictures

# A camera has shown its noise after this long, and this many frames, with noise in this share of its tiles. From then
# on a repeated picture means something. Safer: lower, all three.
NOISY_S, NOISY_FRAMES, NOISY_SHARE = 1.0, 8, 0.7
# Such noise is a sign of life from this many frames in a row. A key frame gives one. Safer: higher.
LIVING_NOISE_FRAMES = 3
# A noisy camera is `frozen` after repeating for this long. A stream padded to a higher rate repeats less.
# Safer: lower.
REPEATING_S = 0.12
# A key frame may change a thumbnail by this many levels in a picture that stands still. Safer: higher.
KEY_FRAME_LEVELS = 10
# Someone walks from this speed. A still body's hull drifts more slowly. Safer: lower.
SLOWEST_WALK_M_PER_S = 0.4
# A walker must also stir this share of their pixels in some camera, within this time. Safer: lower, higher.
STIRRED_SHARE, STIRRING_S = 0.1, 0.4
# A pixel has stirred from this many levels, plus this share of its own, up to KEY_FRAME_LEVELS. Safer: lower, both.
STIRRED_LEVELS, STIRRED_LEVEL_SHARE = 2, 0.1
# A picture that stands still is `frozen` once someone has walked this far, of whom it could see this share, and its
# mask shows under this share of them. Safer: lower, lower, higher.
WALKED_M, WALKER_VISIBLE_SHARE, WALKER_SHOWN_SHARE = 0.15, 0.6, 0.6
# It is also `frozen` once a robot has moved this far, and over this many pixels of a thumbnail. Safer: lower, both.
ROBOT_MOVED_M, ROBOT_MOVED_PX = 0.1, 60
# Clocks, counters and icons change at most this share of a picture. More is a sign of life. Safer: higher.
OVERLAY_SHARE = 0.04
# A picture that differs by less repeats the last, if this many in a row do. Safer: lower.
NEAR_REPEATS = 3
# As shares of the picture's shorter side, a line of text is lower than this, and an icon shorter. Safer: neither.
TEXT_HEIGHT_SHARE, ICON_SHARE = 0.08, 0.14
# A silhouette gives a sign of life when this many pixels of a thumbnail stir in it. Safer: higher.
MIN_STIRRED_PX = 6
# They must spread over this share of its width and of its height, or over more rows than an icon. Safer: higher.
SPREAD_SHARE = 0.3

# Agreement between the cameras

# A camera is judged on a walker of whom it could see this share. Safer: lower.
JUDGED_VISIBLE_SHARE = 0.8
# It misses a walker with under the first share of them in its mask, and shows one from the second. Safer: higher, both.
MISSED_SHARE, SHOWN_SHARE = 0.1, 0.4
# It `disagrees` after missing walkers for this long. Safer: lower.
DISAGREEING_S = 1.5
# One frame counts for at most this long, so that a gap in time is no evidence. Safer: higher.
MAX_FRAME_WEIGHT_S = 0.25
# The seconds of doubt that lapse in each second without a walker in view. Safer: lower.
DOUBT_LAPSE_SHARE = 0.1
