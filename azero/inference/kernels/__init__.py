"""azero's own 3x3 convolutions. They stand in for single layers, and know no network."""
