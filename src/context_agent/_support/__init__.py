"""What every other package needs: errors, frozen models, keys, child processes, jobs at once."""
