"""RUEL, ISSR and the blend's head, as torch modules."""
