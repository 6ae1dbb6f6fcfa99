"""On a CPU: trace the module to a graph, rewrite that, and run it with ONNX Runtime."""
