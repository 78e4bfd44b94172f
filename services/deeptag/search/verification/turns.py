def rotation_back(rotation: float, mirrored: bool) -> float:
    """The degrees that turn `b` into `a`. A mirroring with a turn is its own inverse."""
    return rotation if mirrored or rotation in (0, 180) else -rotation
