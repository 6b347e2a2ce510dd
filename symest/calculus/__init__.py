"""The five operations on a log-density: joint, maximise, marginalise, condition and expect."""
