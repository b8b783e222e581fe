"""The launcher of an installed exportfuzz. The program itself is the binary in `bin`."""
