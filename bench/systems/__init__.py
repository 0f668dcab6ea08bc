"""Seeded sparse linear systems for the benchmarks."""
