//! Connects a game to a Throng server.
