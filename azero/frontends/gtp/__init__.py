"""azero as an engine, over the Go Text Protocol."""
