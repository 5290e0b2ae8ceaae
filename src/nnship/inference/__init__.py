"""Running models on a device, and judging what comes back."""
