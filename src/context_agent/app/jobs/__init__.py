"""Each kind of work that a user can ask for, as data that is stored with its run."""
