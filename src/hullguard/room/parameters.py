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

# Cameras

# Encoders round sizes, so that 1088 rows become 1080. A larger share is another crop of the sensor. Safer: lower.
ASPECT_TOLERANCE = 0.01
# The usual size of a mask, at which the networks were trained. Safer: higher, at the cost of time.
USUAL_MASK_PIXELS = 256 * 144
# In a coarser mask, the person network starts to miss whole people. Safer: higher.
MIN_MASK_PX_PER_M = 15.0
# In a finer mask, it finds near people only in part. Safer: lower.
MAX_MASK_PX_PER_M = 55.0
