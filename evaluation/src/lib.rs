//! Metrics and statistics for music structure analysis.
