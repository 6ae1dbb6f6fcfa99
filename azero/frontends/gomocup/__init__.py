"""azero as an engine that speaks the Gomocup protocol."""
