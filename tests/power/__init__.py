"""Tools and models for the tests of POWER code."""
