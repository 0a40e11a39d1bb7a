"""Reading files, training and evaluation."""
