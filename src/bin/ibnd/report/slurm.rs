//! Slurm's `topology.conf`.
