"""The exception that every refusal raises."""


class CritscaleError(Exception):
    """Bad input or an unusable environment. The message gives the cause and the remedy."""
