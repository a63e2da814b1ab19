"""The physical scene fit, which `joint`, editing and `InverseRenderer` share."""
