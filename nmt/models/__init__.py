"""The architectures, behind one interface."""
