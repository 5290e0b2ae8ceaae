"""The one compile driver that every recipe uses: batching, caching, fallback and progress."""
