"""What a simulation decides for itself."""
