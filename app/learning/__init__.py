"""Learning with no gradient step, as training, live memory and `segue refresh` all do."""
