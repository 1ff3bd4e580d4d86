"""ROS 2 without a ROS install: rosbags makes the bytes, and Cyclone DDS carries them."""
