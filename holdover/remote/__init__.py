"""Memory over HTTP: the server that several people share, and the client's side of it."""
