"""From a profile to everything that a build needs. Pure: no process, no network, no writing."""
