//! Runs each example and holds its output to theory or to published figures.
