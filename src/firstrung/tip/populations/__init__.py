"""The field giants as a thick disc and a halo, each with its own colours."""
