"""Choosing where clips start and end. It sees only numbers, and writes nothing."""
