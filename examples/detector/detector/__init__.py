"""Finds objects in the pictures of a folder or a camera, with Arm NN below LiteRT."""
