"""Counts what a server executes under QEMU. See docs/contention.md."""
