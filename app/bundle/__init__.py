"""The model format: what a version holds, and how it is published and opened."""
