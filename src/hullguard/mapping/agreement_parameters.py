# Agreement between the views, and between them and the robots' models

# They are tested this often, on the bodies of at most this many cameras in turn. Safer: lower, higher.
AGREEMENT_PERIOD_S, JUDGED_CAMERAS = 0.19, 5
# Only one test in this many is made while the cameras have long agreed. Safer: lower.
RESTED_TESTS = 5
# This many cameras must show someone, since two may each show a screen. Safer: lower.
SHOWING_CAMERAS = 3
# A body is judged from this area and this length. Safer: neither.
OUTLINE_PX, OUTLINE_M = 40, 0.5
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
SURE_SHARE, LONE_DENIAL_SHARE = 0.1, 0.8
