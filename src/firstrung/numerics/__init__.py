"""Compiling, threads, vector maths, quadrature and the sphere."""
