"""The parts of `lift_formula` that need SymPy, which is optional. They are imported when it is first called."""
