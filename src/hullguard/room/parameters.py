"""Every threshold by which robots and cameras are modelled. What a site must state is in `safety_settings`."""

# Robots

# A joint value that is older than this is stale, and stops the robot. Safer: lower.
MAX_JOINT_AGE_S = 0.25
# A value may pass a joint's limit by this much, in radians or metres, plus this share of its travel, since the limits
# in a URDF are often softer than the machine's. Beyond that it counts as not reported. Safer: lower.
JOINT_LIMIT_SLACK = 0.1
# How far a link's simplified mesh may lie from the maker's. It is taken off every distance. Safer: neither.
MESH_TOLERANCE_M = 0.02
# The spacing of the points on a robot's surface. Its error is taken off every distance. Safer: neither.
SURFACE_SPACING_M = 0.04
# The inside of a link is found on a lattice of this spacing. No hiding place holds such a point. Safer: higher.
INSIDE_SPACING_M = 0.05
# The rounding error of single precision, which is taken off every distance too. Safer: higher.
ROUNDING_M = 1e-4

# What a robot's files may state. Beyond these, a unit is taken to be wrong, and the room is refused.

# The longest side of a link, and the surface of a whole robot. A large gantry has 100 square metres. Safer: lower.
MAX_LINK_M = 20.0
MAX_SURFACE_M2 = 300.0
# The longest side of a mesh, and of a whole robot. A mesh of 2 m with a needless scale of 0.001 measures the first.
# Safer: higher.
MIN_MESH_M = 0.002
MIN_ROBOT_M = 0.03
# The same for a mesh that is shrunk by a scale which no other mesh of the robot has. Safer: higher.
MIN_ODD_MESH_M = 0.005
# A robot at rest is at most this much larger than its links laid end to end, and at most this many times as large.
# Safer: lower.
MAX_GAPS_M = 10.0
MAX_SPREAD = 25.0
# An angle in a URDF between these two is in degrees. Wrists make up to two turns each way; more stands for no limit.
# Safer: lower.
MAX_TURN_RAD = 16.0
MAX_TURN_DEG = 800.0
# A limit of this size stands for none. Safer: higher.
ENDLESS = 1e6
# A joint slides a part by at most this many times the part's size. Safer: lower.
MAX_STROKES = 300.0
# A robot may stay this far above the bounds, where a hand still gets to it, and have its base this far under the floor.
# Safer: lower.
OVERHEAD_M = 1.0
MAX_PIT_M = 1.0
# A log brings its robot at least this near to the bounds. Safer: lower.
AWAY_M = 20.0
# The speed that one joint gives to a point of the robot. The fastest pickers reach 10 m/s. Safer: lower.
MAX_SPEED_M_PER_S = 15.0
# How fast a vehicle turns on the spot. Safer: lower.
MAX_YAW_RAD_PER_S = 7.0
# A log in which no joint moves the robot farther is that of a parked robot, whose times don't matter. Safer: lower.
PARKED_M = 0.01

# Cameras

# Encoders round sizes, so that 1088 rows become 1080. A larger share is another crop of the sensor. Safer: lower.
ASPECT_TOLERANCE = 0.01
# The usual size of a mask, at which the networks were trained. Safer: higher, at the cost of time.
USUAL_MASK_PIXELS = 256 * 144
# In a coarser mask, the person network starts to miss whole people. Safer: higher.
MIN_MASK_PX_PER_M = 15.0
# In a finer mask, it finds near people only in part. Safer: lower.
MAX_MASK_PX_PER_M = 55.0
