"""What runs a network: torch itself, or ONNX Runtime on a graph that is traced from the module."""
