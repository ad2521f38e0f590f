"""Random problems whose critical point is known, for the calibration study."""
