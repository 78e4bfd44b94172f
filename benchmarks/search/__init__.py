"""Search at scale: recall, speed, memory and restarts, alone and beside other engines."""
