"""3x3 convolutions on a CPU, with a third to a quarter of the multiplications.

The method is Lavin and Gray's (2016), "Fast algorithms for convolutional neural networks".
"""
