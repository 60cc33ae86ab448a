"""Compares kopt's results with those of ISPC, for a gang of 32."""
