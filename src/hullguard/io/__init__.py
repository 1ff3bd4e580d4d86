"""Everything that joins the guard to the world: sources, ROS 2, Modbus, recordings, video and the viewer."""
