//! Bot swarms and benchmarks for Throng.
