"""Has other compilers emit the same ten programs, and compares kopt's PTX of their kernels with their own.

Each `from_NAME` module runs in that producer's virtual environment, and has one function, `emit`.
"""
