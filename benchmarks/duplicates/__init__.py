"""How well duplicates are found, and visitors' photos matched. See docs/verification.md."""
