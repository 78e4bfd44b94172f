"""Publications, webhooks and schedules."""
