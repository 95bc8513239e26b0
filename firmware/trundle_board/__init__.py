"""The firmware: drivers, the control loop, the link and storage."""
