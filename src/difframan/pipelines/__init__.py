"""The diffusers pipelines, their loading and their schedulers."""
