"""Testing whether the judge can be trusted."""
