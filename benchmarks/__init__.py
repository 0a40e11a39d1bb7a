"""Long runs that measure accuracy and speed."""
