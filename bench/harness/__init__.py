"""Scaling studies: from a study file to results, plots and projections. See docs/studies.md."""
