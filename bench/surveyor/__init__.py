"""The parts of bench/survey."""
