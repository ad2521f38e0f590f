"""Users' files: one step that detects a layout, and one strict reader."""
