"""Runs one script on two servers, and compares all that a client or a monitor can see."""
