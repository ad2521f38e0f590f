"""The command: arguments, progress and exit status."""
