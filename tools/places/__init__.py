"""Towns and regions, and choosing among namesakes."""
